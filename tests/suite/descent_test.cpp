#include "support.h"

#include <algorithm>
#include <set>

namespace {

ON_EVERY_DEVICE(Descent);

TEST_P(Descent, RecoversTheTeacherByDefault) {
    for (const char *problem : {"", "teacher-bias=0.7", "inputs=ball teacher-bias=-0.3",
                                "inputs=ball radius=0.01 teacher-bias=0.005", "route=general"}) {
        const Outcome trained(rgd_train, on(problem) + " samples=300 teacher=3,0,-4,1,2");
        EXPECT_NEAR(trained.array("weights")[0], 3, 1e-4) << problem;
        EXPECT_NEAR(trained.array("weights")[2], -4, 1e-4) << problem;
        EXPECT_EQ(trained.run().stop, RGD_STOP_FITTED) << problem;
        EXPECT_TRUE(trained.run().recovered) << problem;
        EXPECT_LT(trained.run().steps, 1000) << problem;
        EXPECT_TRUE(mentions(trained.text(), "Recovered the teacher"));
    }
}

TEST_P(Descent, ReachesTwelveDigitsInDoublePrecision) {
    const Outcome trained(rgd_train, on("dim=10 samples=200 precision=f64"));
    EXPECT_EQ(trained.run().stop, RGD_STOP_FITTED);
    EXPECT_LT(trained.run().error, 1e-11);
}

TEST_P(Descent, TakesTextbookStepsAndReportsTheLossOfItsWeights) {
    const std::string problem = on("samples=80 precision=f64 teacher-bias=0.5");
    Vector w = {0.2, -0.4, 0.1};
    double b = -0.1;
    const Outcome trained(
        rgd_train, Settings(problem + " lr=0.3 tol=0 steps=3 init-bias=-0.1").with("init", w));
    const auto estimate = [&] {
        return Outcome(rgd_grad, Settings(problem + " init-bias=" + exact(b)).with("init", w));
    };
    for (int step = 0; step < 3; step++) {
        const Outcome here = estimate();
        for (size_t t = 0; t < w.size(); t++)
            w[t] -= 0.3 * here.array("grad_w")[t];
        b -= 0.3 * here.number("grad_b");
    }
    EXPECT_EQ(trained.run().stop, RGD_STOP_COMPLETED);
    EXPECT_EQ(trained.run().steps, 3);
    for (size_t t = 0; t < w.size(); t++)
        EXPECT_NEAR(trained.array("weights")[t], w[t], 1e-14);
    EXPECT_NEAR(trained.array("bias")[0], b, 1e-14);
    EXPECT_NEAR(trained.run().loss, estimate().number("loss"), 1e-14);
}

TEST_P(Descent, SaysWhyItStoppedAndWhatToDo) {
    const struct {
        const char *options, *stop, *advice;
    } cases[] = {
        {"teacher-bias=-50", "no_signal", "Every label is zero"},
        {"teacher-bias=-50 tol=0 steps=2", "completed", "0 positive labels"},
        {"lr=1e6", "diverged", "lower --lr"},
        {"lr=1e30 tol=0", "diverged", "lower --lr"},
        {"init-bias=-9", "dead", "No sample is active"},
        {"steps=4", "max_steps", "raise --steps"},
        {"steps=0", "max_steps", "raise --steps"},
        {"lr=4", "stalled", "oscillating"},
        {"lr=1e-12", "stalled", "too small"},
        {"dim=40 samples=20 teacher-bias=4 init-bias=4", "fitted",
         "cannot determine 41 parameters: raise --samples"},
    };
    for (const auto &[options, stop, advice] : cases) {
        const Outcome trained(rgd_train, on("dim=6 samples=100 ") + " " + options);
        EXPECT_EQ(trained.status, RGD_OK) << options;
        EXPECT_EQ(trained.string("runs.0.stop"), stop) << options;
        EXPECT_FALSE(trained.run().recovered) << options;
        EXPECT_TRUE(mentions(trained.text(), advice)) << options;
    }
}

TEST_P(Descent, ACancelledRunKeepsItsResults) {
    const rgd_observer cancel = {
        nullptr, [](void *, const rgd_progress *at) { return std::isnan(at->loss); }, nullptr};
    const Outcome cut(rgd_train, on("dim=6 samples=100 tol=0 steps=1e9"), &cancel);
    EXPECT_EQ(cut.status, RGD_INTERRUPTED);
    EXPECT_EQ(cut.run().stop, RGD_STOP_INTERRUPTED);
    const Outcome whole(rgd_train,
                        on("dim=6 samples=100 tol=0 steps=" + std::to_string(cut.run().steps)));
    EXPECT_EQ(cut.array("weights"), whole.array("weights"));
    EXPECT_EQ(cut.run().loss, whole.run().loss);
}

TEST_P(Descent, TracingChangesNothing) {
    const Folder folder;
    const Outcome traced(rgd_train, on("dim=7 samples=100 out=" + folder.path));
    const Outcome plain(rgd_train, on("dim=7 samples=100"));
    EXPECT_EQ(traced.array("weights"), plain.array("weights"));
    EXPECT_EQ(traced.run().steps, plain.run().steps);
}

TEST_P(Descent, RunsThatShareAPassEndAsTheyWouldAlone) {
    const std::string problem = on("dim=4 samples=60 precision=f64 tol=1e-2 init=sphere:1");
    const Outcome alone(rgd_train, problem);
    const Outcome three(rgd_train, problem + "  runs=3");
    const Outcome seven(rgd_train, problem + "  runs=7");
    const auto expect_alike = [](const Outcome &a, const Outcome &b, size_t run) {
        EXPECT_EQ(a.run(run).stop, b.run(run).stop);
        EXPECT_EQ(a.run(run).steps, b.run(run).steps);
        EXPECT_NEAR(a.array("weights")[4 * run], b.array("weights")[4 * run], 1e-12);
    };
    expect_alike(alone, seven, 0);
    for (size_t run = 0; run < 3; run++)
        expect_alike(three, seven, run);
    EXPECT_NE(three.run(0).steps, three.run(1).steps); // so some dropped out before others
}

ON_DEVICES(Repeatable, "cuda", "cpu");

TEST_P(Repeatable, ARunGivesTheSameBitsAgain) {
    for (const char *problem : EVERY_KERNEL) {
        const std::string options = on(problem) + " tol=0 steps=1";
        EXPECT_EQ(Outcome(rgd_train, options).array("weights"),
                  Outcome(rgd_train, options).array("weights"))
            << problem;
    }
}

TEST(Threads, DoNotChangeABit) {
    // Enough work to start the team.
    ASSERT_EQ(Outcome(rgd_grad, "device=cpu dim=3000 samples=3000 threads=2").status, RGD_OK);
    for (const char *problem :
         {"dim=3 samples=100000", "dim=130 samples=4000 inputs=ball bias",
          "dim=1500 samples=2100 route=general", "dim=1500 samples=2100",
          "dim=60 samples=3000 runs=5", "dim=8 patches=30 stride=3 samples=4000"}) {
        const std::string options = std::string(problem) + " device=cpu tol=0 steps=3 threads=";
        const Outcome one(rgd_train, options + "1");
        for (const char *threads : {"2", "3", "7"}) {
            const Outcome many(rgd_train, options + threads);
            EXPECT_EQ(many.array("weights"), one.array("weights")) << problem;
            EXPECT_EQ(many.run().loss, one.run().loss) << problem;
        }
    }
}

// A step's tasks are worth different numbers of threads, and starting threads is slow.
TEST(Threads, LastForTheWholeRun) {
    using Names = std::set<std::filesystem::path>;
    std::vector<Names> seen;
    const auto list_threads = [](void *context, const rgd_progress *progress) {
        if (!std::isnan(progress->loss))
            static_cast<std::vector<Names> *>(context)->emplace_back(
                std::filesystem::directory_iterator("/proc/self/task"),
                std::filesystem::directory_iterator());
        return true;
    };
    const rgd_observer observer = {nullptr, list_threads, &seen};
    const Outcome outcome(rgd_train, "device=cpu dim=100 samples=2e5 tol=0 steps=9 threads=7",
                          &observer);
    ASSERT_EQ(seen.size(), 10);
    const Names &earlier = seen[6], &last = seen[9];
    EXPECT_GE(last.size(), 7);
    EXPECT_TRUE(std::ranges::includes(earlier, last));
}

// The labels and the pass add up in different orders, and must still agree within the tolerance.
TEST(Precision, LongRowsStillFitInSinglePrecision) {
    const Vector v(1000000, 1e-3);
    const Outcome trained(
        rgd_train, Settings("samples=24 steps=0 device=cpu").with("teacher", v).with("init", v));
    EXPECT_EQ(trained.run().stop, RGD_STOP_FITTED);
    EXPECT_GT(trained.run().loss, 0);
}

// Equal terms all round the same way, which is the worst case for a long sum.
TEST(Precision, EqualSamplesDoNotPileUpRounding) {
    for (const auto &[rows, dim, sleep] :
         {std::tuple(500000, 1, "off"), {30000, 8, "off"}, {200000, 20, "on"}}) {
        const std::vector<float> x(static_cast<size_t>(rows) * dim, 0.7f), y(rows, 0.1f);
        const Outcome step(
            rgd_train, Settings(std::string("device=cpu bias lr=1 tol=0 steps=1 sleep=") + sleep)
                           .lent("x", {x.data(), RGD_FLOAT, 4, rows, dim, 4L * dim, 4})
                           .lent("y", {y.data(), RGD_FLOAT, 4, rows, 1, 4, 4})
                           .with("init", Vector(dim, 1.0 / dim)));
        const double error = double{0.7f} - 0.1f;
        EXPECT_NEAR(step.array("bias")[0], -error, 1e-5 * error) << dim;
        EXPECT_NEAR(step.array("weights")[0], 1.0 / dim - 0.7f * error, 1e-5 * 0.7 * error) << dim;
    }
}

ON_DEVICES(SharedRuns, "cuda", "cpu");

TEST_P(SharedRuns, ManyRunsOnLongRowsStillFitInSinglePrecision) {
    const Outcome trained(rgd_train, on("dim=12000 samples=60 runs=5 steps=0") +
                                         " teacher=uniform:0.01:0.01 init=uniform:0.01:0.01");
    EXPECT_EQ(trained.run(4).stop, RGD_STOP_FITTED);
}

TEST(Precision, ATolerancePastRoundingIsExplained) {
    const Outcome trained(rgd_train, "dim=50 tol=1e-12 device=cpu");
    EXPECT_EQ(trained.run().stop, RGD_STOP_STALLED);
    EXPECT_TRUE(mentions(trained.text(), "--precision f64"));
}

} // namespace
