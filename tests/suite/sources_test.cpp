#include "support.h"

extern "C" {
#include "base/bf16.h"
#include "random/philox.h"
}

#include <cstring>
#include <set>

namespace {

ON_EVERY_DEVICE(Sources);

TEST_P(Sources, RegeneratedSamplesAreTheStoredOnes) {
    for (const char *problem :
         {"dim=9 bias", "dim=9 inputs=ball runs=2", "dim=4 patches=5 stride=2", "dim=9 batch=7",
          "dim=9 fresh-every=2", "dim=9 inputs=ball batch=20 fresh-every=3"}) {
        const std::string options = on(problem) + " samples=50 precision=f64 tol=0 steps=9 source=";
        const Outcome regenerated(rgd_train, options + "regenerated");
        EXPECT_EQ(regenerated.string("settings.source"), "regenerated");
        EXPECT_TRUE(are_near(regenerated.array("weights"),
                             Outcome(rgd_train, options + "stored").array("weights"), 1e-14))
            << problem;
    }
}

// More rows than are shuffled at once, from a set that leaves most of the Feistel square unused.
TEST_P(Sources, LargeBatchesTakeTheReferencesRows) {
    for (const char *problem : {"dim=3", "dim=21 precision=bf16", "dim=600"})
        for (const char *source : {"stored", "regenerated"}) {
            const std::string options =
                std::string(problem) +
                " samples=4100 batch=2051 fresh-every=1 lr=0.5 tol=0 steps=2 source=" + source;
            EXPECT_TRUE(are_near(Outcome(rgd_train, on(options)).array("weights"),
                                 Outcome(rgd_train, options + " device=reference").array("weights"),
                                 1e-6))
                << options;
        }
}

TEST(SourcesOnCpu, AutoStoresWhatFitsAndRegeneratesTheRest) {
    const std::string options = "device=cpu dim=500 samples=15000 precision=f64 inputs=ball";
    const Outcome stored(rgd_grad, options);
    EXPECT_EQ(stored.string("settings.source"), "stored");
    for (const auto &[memory, source] :
         {std::pair(" memory=30M", "auto"), {" source=regenerated", "regenerated"}}) {
        const Outcome partly(rgd_grad, options + memory);
        EXPECT_EQ(partly.string("settings.source"), source);
        EXPECT_TRUE(are_near(partly.array("grad_w"), stored.array("grad_w"), 1e-15));
        EXPECT_NEAR(partly.number("grad_se"), stored.number("grad_se"), 1e-14);
    }
}

// Many tiles to a block; more blocks than are summed at once; rows too long for any tile.
TEST(SourcesOnCpu, RegeneratedPassesKeepTheirBitsOnAnyThreads) {
    for (const char *problem : {"dim=1030 samples=3301 sleep=on", "dim=35001 samples=389 sleep=on",
                                "dim=40 patches=30 samples=1001 runs=2", "dim=150001 samples=14"}) {
        const std::string options = std::string("device=cpu tol=0 steps=2 ") + problem;
        const Vector alone =
            Outcome(rgd_train, options + " source=regenerated threads=1").array("weights");
        EXPECT_EQ(Outcome(rgd_train, options + " source=regenerated threads=3").array("weights"),
                  alone)
            << problem;
        EXPECT_TRUE(are_near(alone, Outcome(rgd_train, options).array("weights"), 1e-6)) << problem;
    }
}

TEST_P(Sources, Bf16StillRecoversTheTeacherClosely) {
    const Outcome trained(rgd_train, on("dim=24 samples=300 precision=bf16 teacher-bias=0.2"));
    EXPECT_EQ(trained.run().stop, RGD_STOP_FITTED);
    EXPECT_LT(trained.run().error, 1e-5);
}

TEST(SourcesOnCpu, Bf16IsTheSamplesRoundedToNearestEven) {
    EXPECT_EQ(rgd_from_bf16(rgd_to_bf16(1 + 0x1p-8f)), 1);
    EXPECT_EQ(rgd_from_bf16(rgd_to_bf16(1 + 0x3p-8f)), 1 + 0x1p-6f);
    const std::string options = "device=cpu dim=7 samples=30 inputs=ball";
    const Samples<float> exact(options, 7, 30);
    std::vector<rgd_bf16> halves(210);
    ASSERT_EQ(rgd_draw(Settings(options + " precision=bf16").get(), 0, 30, halves.data(), nullptr,
                       nullptr),
              RGD_OK);
    const Folder folder;
    ASSERT_EQ(Outcome(rgd_sample, options + " precision=bf16 out=" + folder.path).status, RGD_OK);
    std::vector<float> written(210);
    std::memcpy(written.data(), folder.read("x.npy").substr(128, 840).data(), 840);
    for (size_t i = 0; i < 210; i++) {
        EXPECT_NEAR(written[i], exact.x[i], 0x1p-8 * std::abs(exact.x[i]));
        EXPECT_EQ(written[i], rgd_from_bf16(halves[i]));
    }
}

// Textbook descent from (0.5, -0.5), with the given rows at each step.
Vector descend_by_hand(const Samples<double> &s, const std::vector<std::vector<int64_t>> &steps) {
    Vector w = {0.5, -0.5};
    for (const auto &rows : steps) {
        const Vector at = w;
        for (const int64_t i : rows) {
            const double z = at[0] * s.x[2 * i] + at[1] * s.x[2 * i + 1];
            for (int t = 0; t < 2 && z > 0; t++)
                w[t] -= 0.1 * (z - s.y[i]) * s.x[2 * i + t] / static_cast<double>(rows.size());
        }
    }
    return w;
}

TEST_P(Sources, StepsTakeTheDocumentedRows) {
    const std::string common = on("init=0.5,-0.5 lr=0.1 tol=0 precision=f64");
    const Samples<double> samples(on("dim=2"), 2, 30);
    EXPECT_TRUE(are_near(
        Outcome(rgd_train, common + " samples=3 fresh-every=2 steps=5").array("weights"),
        descend_by_hand(samples, {{0, 1, 2}, {0, 1, 2}, {3, 4, 5}, {3, 4, 5}, {6, 7, 8}}), 1e-15));
    std::vector<std::vector<int64_t>> batches(7);
    for (int64_t step = 0; step < 7; step++) {
        const rgd_shuffle order = rgd_shuffle_of(0, 13, 0, step / 3);
        for (int64_t place = 0; place < 4; place++)
            batches[step].push_back(rgd_shuffled(&order, step % 3 * 4 + place));
    }
    EXPECT_TRUE(
        are_near(Outcome(rgd_train, common + " samples=13 batch=4 steps=7").array("weights"),
                 descend_by_hand(samples, batches), 1e-15));
}

TEST(Shuffle, IsAPermutationThatFavoursNoPlace) {
    for (const int64_t n : {1, 2, 5, 256, 257, 5000}) {
        const rgd_shuffle order = rgd_shuffle_of(3, n, 2, 9);
        std::set<int64_t> rows;
        for (int64_t place = 0; place < n; place++)
            rows.insert(rgd_shuffled(&order, place));
        EXPECT_EQ(static_cast<int64_t>(rows.size()), n);
        EXPECT_EQ(*rows.begin(), 2 * n);
        EXPECT_EQ(*rows.rbegin(), 3 * n - 1);
    }
    int counts[6][6] = {};
    for (int epoch = 0; epoch < 9000; epoch++) {
        const rgd_shuffle order = rgd_shuffle_of(1, 6, 0, epoch);
        counts[rgd_shuffled(&order, 0)][rgd_shuffled(&order, 1)]++;
    }
    for (int first = 0; first < 6; first++)
        for (int second = 0; second < 6; second++) // four standard deviations
            EXPECT_NEAR(counts[first][second], first == second ? 0 : 300, 4 * std::sqrt(300));
}

// Users' stored results depend on this order too.
TEST(Shuffle, GoldenOrder) {
    const rgd_shuffle order = rgd_shuffle_of(7, 1000003, 0, 2);
    EXPECT_EQ(rgd_shuffled(&order, 0), 752170);
    EXPECT_EQ(rgd_shuffled(&order, 1000002), 970303);
}

TEST(Stochastic, TheDefaultStepIsStableAtEveryBatchSize) {
    for (const char *problem :
         {"dim=60", "dim=60 inputs=ball radius=0.1 teacher-bias=0.5", "dim=4 patches=4"})
        for (const char *method :
             {"batch=1", "batch=2", "batch=32", "batch=1000", "samples=1 fresh-every=1",
              "samples=16 fresh-every=1", "samples=3 fresh-every=5"}) {
            const Outcome trained(rgd_train, std::string("device=cpu ") + problem + " " + method);
            EXPECT_EQ(trained.run().stop, RGD_STOP_FITTED) << problem << " " << method;
            EXPECT_LT(trained.run().error, 1e-5) << problem << " " << method;
        }
}

TEST(Stochastic, AFewQuietSamplesAreNeitherAFitNorADeath) {
    for (const char *source : {"auto", "stored", "lazy"})
        for (int seed = 0; seed < 4; seed++) {
            const Outcome trained(rgd_train,
                                  "device=cpu dim=5 samples=1 fresh-every=1 teacher-bias=-1 seed=" +
                                      std::to_string(seed) + " source=" + source);
            EXPECT_TRUE(trained.run().recovered) << source << " " << trained.text();
        }
}

} // namespace
