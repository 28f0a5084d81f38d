#include "support.h"

namespace {

ON_EVERY_DEVICE(Gradient);

Outcome grad_at(const std::string &options, const Vector &w, double b) {
    return {rgd_grad, Settings(options + " precision=f64 init-bias=" + exact(b)).with("init", w)};
}

TEST_P(Gradient, MatchesFiniteDifferences) {
    for (const char *problem : {"inputs=gaussian", "inputs=ball", "patches=4 stride=2"}) {
        const std::string options = on(problem) + " samples=60 teacher-bias=-0.2";
        const Vector w = {0.3, -0.8, 0.5};
        const double b = 0.1, h = 1e-6;
        const Outcome centre = grad_at(options, w, b);
        for (size_t t = 0; t <= w.size(); t++) {
            const auto loss = [&](double shift) {
                Vector moved = w;
                if (t < w.size())
                    moved[t] += shift;
                return grad_at(options, moved, t < w.size() ? b : b + shift).number("loss");
            };
            const double entry = t < w.size() ? centre.array("grad_w")[t] : centre.number("grad_b");
            EXPECT_GT(std::abs(entry), 1e-4) << problem;
            EXPECT_NEAR(entry, (loss(h) - loss(-h)) / (2 * h), 1e-8) << problem << ", entry " << t;
        }
    }
}

double variance_of_mean(const Vector &values) {
    const auto n = static_cast<double>(values.size());
    double mean = 0, squares = 0;
    for (const double value : values)
        mean += value / n;
    for (const double value : values)
        squares += (value - mean) * (value - mean);
    return squares / (n - 1) / n;
}

TEST_P(Gradient, StandardErrorsAreThoseOfTheSamples) {
    const size_t n = 200;
    const Samples<double> s(on("dim=2 bias"), 2, n);
    Vector losses(n), entries[3] = {Vector(n), Vector(n), Vector(n)};
    for (size_t i = 0; i < n; i++) {
        const double z = 0.5 * s.x[2 * i] - s.x[2 * i + 1] + 0.3, error = std::max(z, 0.0) - s.y[i];
        losses[i] = error * error / 2;
        for (size_t t = 0; t < 3; t++)
            entries[t][i] = z > 0 ? error * (t < 2 ? s.x[2 * i + t] : 1) : 0;
    }
    const Outcome estimate = grad_at(on("samples=200"), {0.5, -1}, 0.3);
    EXPECT_EQ(rgd_report_number(estimate.report.get(), "loss_se"), estimate.number("loss_se"));
    EXPECT_TRUE(std::isnan(rgd_report_number(estimate.report.get(), "device")));
    EXPECT_NEAR(estimate.number("loss_se"), std::sqrt(variance_of_mean(losses)), 1e-13);
    EXPECT_NEAR(estimate.number("grad_se"),
                std::sqrt(variance_of_mean(entries[0]) + variance_of_mean(entries[1]) +
                          variance_of_mean(entries[2])),
                1e-13);
}

TEST_P(Gradient, OneSampleHasNoStandardErrorAndNoBiasNoGradient) {
    const Outcome estimate(rgd_grad, on("dim=3 samples=1"));
    EXPECT_TRUE(json_is_null(estimate.at("loss_se")));
    EXPECT_TRUE(json_is_null(estimate.at("grad_se")));
    EXPECT_TRUE(json_is_null(estimate.at("grad_b")));
}

TEST_P(Gradient, IsZeroAtTheKink) {
    const Outcome estimate = grad_at(on("samples=50"), {0, 0, 0}, 0);
    EXPECT_EQ(estimate.array("grad_w"), Vector(3, 0));
    EXPECT_EQ(estimate.number("grad_b"), 0);
    EXPECT_GT(estimate.number("loss"), 0.01);
}

ON_DEVICES(LargeData, "cuda", "cpu");

// The sums over 2^31 + 2^22 entries must contain those of the last rows, which are known exactly.
// Needs 9 GB, so it runs only on request.
TEST_P(LargeData, DISABLED_RowsPastTwoToThe31Count) {
    const int64_t d = 4096, before = 1 << 19, tail = 1 << 10;
    const Samples<float> last(on("dim=4096"), d, tail, before);
    Vector w(d, 0);
    w[0] = 1;
    double squares = 0, entry = 0;
    for (int64_t i = 0; i < tail; i++) {
        const double z = last.x[i * d], error = std::max(z, 0.0) - last.y[i];
        squares += error * error / 2;
        entry += z > 0 ? error * z : 0;
    }
    for (const char *route : {" route=fused", " route=general"}) {
        const auto sums = [&](int64_t n) {
            const Outcome mean(
                rgd_grad, Settings(on("samples=" + std::to_string(n) + route)).with("init", w));
            return std::pair(mean.number("loss") * static_cast<double>(n),
                             mean.array("grad_w")[0] * static_cast<double>(n));
        };
        const auto [all_squares, all_entry] = sums(before + tail);
        const auto [first_squares, first_entry] = sums(before);
        // The difference of two sums 512 times its size, each good to 1e-5.
        EXPECT_NEAR(all_squares - first_squares, squares, 0.01 * squares) << route;
        EXPECT_NEAR(all_entry - first_entry, entry, 0.01 * entry) << route;
    }
}

} // namespace
