#include "support.h"

namespace {

ON_EVERY_DEVICE(Checkpoint);

// Cancels a descent at its first report of progress.
const rgd_observer CANCEL = {nullptr,
                             [](void *, const rgd_progress *at) { return std::isnan(at->loss); }};

void expect_same_files(const Folder &a, const Folder &b) {
    for (const char *name : {"weights.npy", "bias.npy", "trace.csv", "plot.svg"}) {
        EXPECT_FALSE(a.read(name).empty());
        EXPECT_TRUE(a.read(name) == b.read(name)) << name;
    }
}

TEST_P(Checkpoint, ARunCutAtEveryPollEndsOnTheSameBits) {
    for (const char *problem :
         {"tol=1e-2 runs=3 init=sphere:1 bias", "tol=0 steps=25 batch=7 fresh-every=9",
          "steps=12 source=regenerated",
          GetParam() == "reference" ? "steps=25 bias" : "steps=25 bias sleep=on",
          "steps=12 units=2 runs=2 momentum average noise=0.1 bias"}) {
        const Folder straight, cut;
        const std::string options = on(problem) + " dim=5 samples=60 out=";
        const Outcome whole(rgd_train, options + straight.path);
        int cuts = 0;
        while (Outcome(rgd_train, options + cut.path + " resume", &CANCEL).status ==
               RGD_INTERRUPTED)
            ASSERT_LT(++cuts, 100) << problem;
        EXPECT_GT(cuts, 5) << problem;
        expect_same_files(straight, cut);
    }
}

// A resumed run starts with every row awake.
TEST(Checkpoints, RowsInStripesEndOnTheSameBits) {
    const Folder straight, cut;
    const std::string options = "device=cpu dim=33001 samples=101 sleep=on bias tol=0 steps=30 "
                                "init=sphere:100 lr=1e-4 out=";
    ASSERT_EQ(Outcome(rgd_train, options + straight.path + " threads=1").status, RGD_OK);
    int cuts = 0;
    while (Outcome(rgd_train, options + cut.path + " resume threads=3", &CANCEL).status ==
           RGD_INTERRUPTED)
        ASSERT_LT(++cuts, 100);
    EXPECT_GT(cuts, 5);
    expect_same_files(straight, cut);
}

TEST(Checkpoints, ALazyRunReplays) {
    const Folder straight, cut;
    const std::string options = "device=cpu dim=50 source=lazy out=";
    ASSERT_EQ(Outcome(rgd_train, options + straight.path).status, RGD_OK);
    ASSERT_EQ(Outcome(rgd_train, options + cut.path, &CANCEL).status, RGD_INTERRUPTED);
    ASSERT_EQ(Outcome(rgd_train, options + cut.path + " resume").status, RGD_OK);
    expect_same_files(straight, cut);
}

TEST(Checkpoints, AFinishedRunJustReports) {
    const Folder folder;
    const std::string options = "device=cpu dim=9 runs=2 units=2 noise=0.1 out=" + folder.path;
    const Outcome first(rgd_train, options);
    const rgd_observer forbid = {nullptr, [](void *, const rgd_progress *) { return false; }};
    const Outcome again(rgd_train, options + " resume", &forbid);
    EXPECT_EQ(again.status, RGD_OK);
    EXPECT_TRUE(json_equal(again.at("runs"), first.at("runs")));
    EXPECT_EQ(again.array("weights"), first.array("weights"));
}

TEST(Checkpoints, ChangedSettingsAndDamageAreRefusedByName) {
    const Folder folder;
    const std::string options = "device=cpu dim=4 lr=0.5 resume out=" + folder.path;
    ASSERT_EQ(Outcome(rgd_train, options, &CANCEL).status, RGD_INTERRUPTED);
    EXPECT_TRUE(
        mentions(Outcome(rgd_train, options + " lr=0.25").message, "--lr is not as it was"));
    EXPECT_TRUE(
        mentions(Outcome(rgd_train, options + " seed=1").message, "--seed is not as it was"));

    const std::string sound = folder.read("checkpoint.rgd");
    for (size_t at = 0; at < sound.size(); at += 7)
        for (std::string damaged : {sound.substr(0, at), sound}) {
            if (damaged == sound)
                damaged[at] ^= 4;
            folder.write("checkpoint.rgd", damaged);
            ASSERT_TRUE(mentions(Outcome(rgd_train, options).message, "checkpoint.rgd is damaged"))
                << at;
        }
    folder.write("checkpoint.rgd", sound);
    EXPECT_EQ(Outcome(rgd_train, options + " threads=1 seed=0 isa=baseline").run().stop,
              RGD_STOP_FITTED);
}

TEST(Checkpoints, ResumeReplacesNoOneElsesFiles) {
    const Folder folder;
    folder.write("weights.npy", "precious");
    EXPECT_TRUE(mentions(Outcome(rgd_train, "device=cpu dim=4 resume out=" + folder.path).message,
                         "weights.npy exists"));
    EXPECT_EQ(folder.read("weights.npy"), "precious");
}

// Every later release must go on from this file, which was cut short after a few steps.
TEST(Checkpoints, FormatOneOpens) {
    const Folder folder;
    std::filesystem::copy(RGD_TEST_DATA "/checkpoint-format-1.rgd",
                          folder.path + "/checkpoint.rgd");
    const std::string options =
        "device=reference dim=3 samples=40 runs=2 bias batch=8 tol=0 steps=30";
    std::string notes;
    const rgd_observer listen = {
        [](void *to, const char *line) { *static_cast<std::string *>(to) += line; }, nullptr,
        &notes};
    const Outcome resumed(rgd_train, options + " resume out=" + folder.path, &listen);
    EXPECT_TRUE(mentions(notes, "Resuming after step 4."));
    EXPECT_TRUE(
        are_near(resumed.array("weights"), Outcome(rgd_train, options).array("weights"), 1e-14));
}

} // namespace
