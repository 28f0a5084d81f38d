#include "support.h"

extern "C" {
#include "io/chart.h"
}

#include <cstring>

namespace {

ON_EVERY_DEVICE(Output);

template <typename real>
std::vector<real> npy_values(const std::string &file, const std::string &shape) {
    EXPECT_EQ(file.substr(0, 10), std::string("\x93NUMPY\1\0v\0", 10));
    EXPECT_TRUE(mentions(file.substr(0, 128), "{'descr': '<f" + std::to_string(sizeof(real)) +
                                                  "', 'fortran_order': False, 'shape': " + shape +
                                                  "}"));
    EXPECT_EQ(file.at(127), '\n');
    std::vector<real> values((file.size() - 128) / sizeof(real));
    std::memcpy(values.data(), file.data() + 128, file.size() - 128);
    return values;
}

TEST_P(Output, SampleWritesWhatTrainUses) {
    const Folder folder;
    const std::string problem = on("dim=5 samples=40 precision=f64 seed=3");
    ASSERT_EQ(Outcome(rgd_sample, problem + " out=" + folder.path).status, RGD_OK);
    const Samples<double> drawn(problem, 5, 40);
    EXPECT_EQ(npy_values<double>(folder.read("x.npy"), "(40,5,)"), drawn.x);
    EXPECT_EQ(npy_values<double>(folder.read("y.npy"), "(40,)"), drawn.y);
    EXPECT_EQ(npy_values<double>(folder.read("init.npy"), "(5,)"),
              Outcome(rgd_train, problem + " steps=0").array("weights"));
    EXPECT_NEAR(npy_values<double>(folder.read("teacher.npy"), "(5,)")[4],
                Outcome(rgd_train, problem).array("weights")[4], 1e-9);
    EXPECT_EQ(folder.file_count(), 4);
}

TEST(Files, SampleStreamsInBlocks) {
    const Folder folder;
    ASSERT_EQ(Outcome(rgd_sample, "dim=1000 samples=2500 device=cpu out=" + folder.path).status,
              RGD_OK);
    const auto x = npy_values<float>(folder.read("x.npy"), "(2500,1000,)");
    ASSERT_EQ(x.size(), 2500000U);
    EXPECT_EQ(std::vector<float>(x.end() - 1000, x.end()),
              Samples<float>("dim=1000 device=cpu", 1000, 1, 2499).x);
}

TEST(Files, ACancelledSampleLeavesNone) {
    const Folder folder;
    const rgd_observer cancel = {nullptr, [](void *, const rgd_progress *) { return false; },
                                 nullptr};
    EXPECT_EQ(Outcome(rgd_sample, "device=cpu out=" + folder.path, &cancel).status,
              RGD_INTERRUPTED);
    EXPECT_EQ(folder.file_count(), 0);
}

TEST(Files, TrainWritesItsResults) {
    const Folder folder;
    const Outcome trained(rgd_train,
                          "dim=4 bias runs=2 tol=0 steps=3000 device=cpu out=" + folder.path);
    EXPECT_EQ(folder.file_count(), 6);
    EXPECT_EQ(folder.read("summary.json"),
              rgd_report_json(trained.report.get()) + std::string("\n"));
    EXPECT_EQ(npy_values<double>(folder.read("weights.npy"), "(2,1,4,)"), trained.array("weights"));
    EXPECT_EQ(npy_values<double>(folder.read("bias.npy"), "(2,1,)"), trained.array("bias"));
    const std::string trace = folder.read("trace.csv");
    for (const char *row :
         {"run,step,loss,", "\n0,0,", "\n0,1,", "\n0,3000,", "\n1,0,", "\n1,3000,"})
        EXPECT_TRUE(mentions(trace, row));
    EXPECT_LT(std::count(trace.begin(), trace.end(), '\n'), 150);
    EXPECT_TRUE(mentions(folder.read("plot.svg"), "</svg>"));
}

TEST(Files, EarlierResultsAreReplacedOnlyByForce) {
    const Folder folder;
    folder.write("trace.csv", "precious");
    const Outcome refused(rgd_train, "dim=4 device=cpu out=" + folder.path);
    EXPECT_EQ(refused.status, RGD_BAD_INPUT);
    EXPECT_TRUE(mentions(refused.message, "--force"));
    EXPECT_EQ(folder.read("trace.csv"), "precious");
    EXPECT_EQ(folder.file_count(), 1);
    EXPECT_EQ(Outcome(rgd_train, "dim=4 device=cpu force out=" + folder.path).status, RGD_OK);
    EXPECT_NE(folder.read("trace.csv"), "precious");
}

TEST(Files, AnUnwritableFolderIsRefusedBeforeAnyWork) {
    const Folder folder;
    const rgd_observer forbid = {nullptr,
                                 [](void *, const rgd_progress *) {
                                     ADD_FAILURE() << "work began";
                                     return true;
                                 },
                                 nullptr};
    for (const std::string &path : {folder.write("file", ""), std::string("/proc/none")})
        EXPECT_EQ(Outcome(rgd_train, "device=cpu out=" + path, &forbid).status, RGD_BAD_INPUT);
}

TEST(Chart, TextStaysTextAndBadPointsAreLeftOut) {
    rgd_table table = rgd_table_with("x,y");
    for (const Vector &row : {Vector{0, 1}, {1, NAN}, {2, INFINITY}, {3, 0}, {4, 1e-300}})
        rgd_table_append(&table, row.data());
    rgd_figure figure = {"<b>&", {{"x", "y", false, true}}};
    rgd_add_curve(&figure.panels[0], {"curve", &table, 0, 1});
    const Folder folder;
    EXPECT_EQ(rgd_save_figure(folder.path.c_str(), "plot.svg", &figure, nullptr), RGD_OK);
    rgd_table_release(&table);
    const std::string svg = folder.read("plot.svg");
    EXPECT_TRUE(mentions(svg, ">&#60;b&#62;&#38;<"));
    EXPECT_FALSE(mentions(svg, "nan") || mentions(svg, "inf"));
}

ON_DEVICES(Bench, "cuda", "cpu");

TEST_P(Bench, ReportsConsistentFigures) {
    const Outcome bench(rgd_bench, on("dim=20 samples=100"));
    ASSERT_EQ(bench.string("measurements.1.name"), "pass") << bench.message;
    EXPECT_NEAR(bench.number("measurements.1.gb_per_s") * bench.number("measurements.1.seconds"),
                100 * 21 * 4e-9, 1e-15);
    EXPECT_EQ(bench.string("measurements.4.name"), GetParam() == "cuda" ? "curand" : "draw");
}

} // namespace
