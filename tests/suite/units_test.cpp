// Several units, the activations, and how a student is held against its teacher.
#include "support.h"

extern "C" {
#include "descent/assignment.h"
}

#include <algorithm>
#include <numbers>
#include <numeric>
#include <random>

namespace {

ON_EVERY_DEVICE(Units);

TEST_P(Units, TheGradientFollowsTheFormulas) {
    const Vector x = {1, 2, -1, 0.5}, y = {0.25, 3}, w = {0.5, 0.25, -1, 0.75}, b = {-0.5, 0.125};
    using Function = double (*)(double);
    const std::tuple<std::string, Function, Function> activations[] = {
        {"relu", [](double z) { return std::max(z, 0.0); },
         [](double z) { return z > 0 ? 1.0 : 0; }},
        {"leaky:0.25", [](double z) { return z > 0 ? z : z / 4; },
         [](double z) { return z > 0 ? 1 : 0.25; }},
        {"erf", [](double z) { return std::erf(z / std::numbers::sqrt2); },
         [](double z) { return std::sqrt(2 / M_PI) * std::exp(-z * z / 2); }},
        {"square", [](double z) { return z * z; }, [](double z) { return 2 * z; }}};
    for (const auto &[name, output, slope] : activations) {
        Vector grad_w(4), grad_b(2);
        for (size_t i = 0; i < 2; i++) {
            const auto z = [&](size_t u) {
                return w[2 * u] * x[2 * i] + w[2 * u + 1] * x[2 * i + 1] + b[u];
            };
            for (size_t u = 0; u < 2; u++) {
                const double residual = (output(z(0)) + output(z(1)) - y[i]) * slope(z(u)) / 2;
                grad_b[u] += residual;
                grad_w[2 * u] += residual * x[2 * i], grad_w[2 * u + 1] += residual * x[2 * i + 1];
            }
        }
        const Outcome outcome(rgd_grad, Settings(on("init_bias=-0.5,0.125 activation=" + name))
                                            .lent("init", matrix(w, 2))
                                            .lent("x", matrix(x, 2))
                                            .lent("y", matrix(y, 1)));
        EXPECT_TRUE(are_near(outcome.array("grad_w"), grad_w, 1e-14)) << name;
        EXPECT_TRUE(are_near(outcome.array("grad_b"), grad_b, 1e-14)) << name;
        EXPECT_NEAR(outcome.number("grad_w.1.0"), grad_w[2], 1e-14);
    }
}

TEST(Networks, EachActivationConvergesByDefault) {
    for (const std::string activation : {"relu", "leaky:0.2", "erf", "square"})
        for (const std::string form :
             {"", "units=2", "teacher_bias=0.3", "patches=3", "batch=4",
              "units=2 source=population", "units=2 source=lazy", "inputs=ball radius=0.1"}) {
            const Outcome outcome(rgd_train,
                                  "dim=6 device=cpu activation=" + activation + " " + form);
            EXPECT_EQ(outcome.run().stop, RGD_STOP_FITTED) << activation << " " << form;
            EXPECT_TRUE(outcome.run().recovered) << activation << " " << form;
        }
}

TEST(Networks, TheAssignmentIsTheBestOfAllPermutations) {
    std::mt19937 random(6);
    for (int trial = 0; trial < 200; trial++) {
        const int n = 1 + trial % 6;
        Vector costs(static_cast<size_t>(n) * n);
        for (double &cost : costs)
            cost = static_cast<double>(random() % (trial % 2 ? 4 : 1000)); // with ties, and without
        std::vector<int> partner(n);
        std::ranges::iota(partner, 0);
        double best = INFINITY;
        do {
            double total = 0;
            for (int i = 0; i < n; i++)
                total += costs[i * n + partner[i]];
            best = std::min(best, total);
        } while (std::ranges::next_permutation(partner).found);
        EXPECT_EQ(rgd_least_assignment(costs.data(), n), best);
    }
}

rgd_run judged(const std::string &options, const Vector &student, const Vector &teacher) {
    return Outcome(rgd_train, Settings("source=population steps=0 " + options)
                                  .lent("init", matrix(student, 2))
                                  .lent("teacher", matrix(teacher, 2)))
        .run();
}

TEST(Networks, WeightsAreComparedOnlyWhereTheyAreDetermined) {
    const Vector teacher = {1, 0, 0, 1}, rotated = {0.6, 0.8, -0.8, 0.6};
    EXPECT_NEAR(judged("", {0, 1, 1, 0.5}, teacher).error, 0.5 / std::sqrt(2), 1e-15);
    EXPECT_EQ(judged("activation=square", {-1, -2}, {1, 2}).error, 0);
    EXPECT_EQ(judged("activation=erf", {-1, -2}, {1, 2}).error, 2);
    for (const auto &[run, recovered] :
         {std::pair(judged("activation=square", rotated, teacher), true),
          {judged("activation=square", {0.6, 0.8, 0.8, 0.6}, teacher), false},
          {judged("activation=leaky:1", {0.5, 0.5, 0.5, 0.5}, teacher), true},
          {judged("", {0.25, 0, 0, 1, 0.75, 0}, teacher), true},
          {judged("", {1.5, 0, 1.5, 0}, {1, 0, 2, 0}), true},
          {judged("", {0.25, 0, 0, 1, 0.76, 0}, teacher), false},
          {judged("teacher_activation=erf", teacher, teacher), false}}) {
        EXPECT_TRUE(std::isnan(run.error) && run.has_verdict);
        EXPECT_EQ(run.recovered, recovered);
    }
}

TEST(Networks, TheTraceHoldsTheOverlaps) {
    const Settings settings("source=population dim=5 units=3 teacher_units=2 teacher=orthonormal "
                            "init=sphere:2 init_overlap=0.3 steps=0");
    rgd_keep_output(settings.get());
    const Outcome outcome(rgd_train, settings);
    const Vector trace = outcome.array("trace"), w = outcome.array("weights");
    const auto column = [&](const std::string &name) {
        for (size_t i = 0; i < trace.size(); i++)
            if (outcome.string("trace_columns." + std::to_string(i)) == name)
                return trace[i];
        return double{NAN};
    };
    EXPECT_EQ(trace.size(), 9 + 6 + 6);
    EXPECT_NEAR(column("Q_2_2"), 4, 1e-14);
    EXPECT_NEAR(column("Q_0_2"), std::inner_product(&w[0], &w[5], &w[10], 0.0), 1e-14);
    for (const char *name : {"R_0_0", "R_1_1", "R_2_0"})
        EXPECT_NEAR(column(name), 0.6, 1e-14) << name;
}

TEST(Networks, OrthonormalUnitsAreThat) {
    const Vector w = Outcome(rgd_train, "source=population dim=9 units=9 init=orthonormal steps=0")
                         .array("weights");
    for (size_t i = 0; i < 81; i++)
        EXPECT_NEAR(std::inner_product(&w[i / 9 * 9], &w[i / 9 * 9] + 9, &w[i % 9 * 9], 0.0),
                    i / 9 == i % 9, 1e-15);
}

TEST(Networks, ConflictsAreRefused) {
    for (const auto &[options, cause] : std::vector<std::pair<std::string, std::string>>{
             {"units=2 init=1,2", "a row for each unit"},
             {"units=3 dim=2 teacher=orthonormal", "raise --dim"},
             {"units=3 teacher_bias=1,2", "2 values for 3 units"},
             {"activation=leaky", "leaky:A"},
             {"activation=leaky:2", "from 0 to 1"},
             {"units=1000 runs=100", "lower --runs"},
             {"init=1,2 init_overlap=0.5", "as a law"},
             {"teacher=0,0 init_overlap=0.5", "not zero"},
             {"spherical momentum", "without it"},
             {"noise=1 source=population", "--noise has no effect"},
             {"activation=erf bias source=population", "leave the bias out"}})
        EXPECT_TRUE(mentions(Outcome(rgd_train, options).message, cause));
}

} // namespace
