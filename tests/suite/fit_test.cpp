// `fit`, and the momentum that it rests on.
#include "support.h"

namespace {

ON_EVERY_DEVICE(Fit);

TEST_P(Fit, WeightsComeBackInTheTablesOwnUnits) {
    const Samples<double> normals("dim=3 device=cpu", 3, 120);
    const char *const names[] = {"tiny", "far", "seven", "huge", "twin"};
    Vector x, y;
    for (size_t i = 0; i < normals.y.size(); i++) {
        const double *z = &normals.x[3 * i];
        x.insert(x.end(), {1e-6 * z[0], 1000 + z[1], 7, 1e9 * z[2], 3 - 2e9 * z[2]});
        y.push_back(std::max(0.0, 2 * z[0] - z[1] + z[2] + 0.5));
    }
    rgd_array table = matrix(x, 5);
    table.names = names;
    const Outcome fit(rgd_fit, Settings(on("runs=2")).lent("x", table).lent("y", matrix(y, 1)));
    ASSERT_EQ(fit.status, RGD_OK) << fit.message;
    EXPECT_NEAR(fit.number("r2"), 1, 1e-12);
    EXPECT_NEAR(fit.number("coefficients.tiny"), 2e6, 1e-2);
    EXPECT_NEAR(fit.number("coefficients.far"), -1, 1e-9);
    EXPECT_EQ(fit.number("coefficients.seven"), 0);
    EXPECT_NEAR(fit.number("coefficients.huge") - 2 * fit.number("coefficients.twin"), 1e-9, 1e-18);
    EXPECT_NEAR(fit.number("intercept"), 1000.5, 1e-5);
    EXPECT_EQ(fit.string("constant_columns.0"), "seven");
    EXPECT_EQ(fit.string("collinear_columns.0"), "twin");
    EXPECT_EQ(json_array_size(fit.at("collinear_columns")), 1);
    EXPECT_EQ(fit.number("spread.agreeing"), 2);
}

TEST(Fitting, ReachesLeastSquaresWhereEverySampleIsActive) {
    // y = 10 + 2 x, with residuals of 1 that are orthogonal to both.
    const Vector x = {-3, -1, 1, 3}, y = {5, 7, 11, 17};
    const Outcome fit(rgd_fit, Settings("").lent("x", matrix(x, 1)).lent("y", matrix(y, 1)));
    EXPECT_NEAR(fit.number("loss"), 0.5, 1e-9);
    EXPECT_NEAR(fit.number("r2"), 20.0 / 21, 1e-9);
    EXPECT_NEAR(fit.number("coefficients.x1"), 2, 1e-6);
    EXPECT_EQ(fit.array("bias").size(), 8);
}

double r2_of(const Vector &x, int64_t columns, const Vector &y) {
    return Outcome(rgd_fit, Settings("").lent("x", matrix(x, columns)).lent("y", matrix(y, 1)))
        .number("r2");
}

TEST(Fitting, AwkwardColumnsAreFittedExactly) {
    const Samples<double> normals("dim=40 device=cpu", 40, 60);
    Vector one_hot(180), levels, times, durations, powers, cubic, positive;
    for (size_t i = 0; i < 60; i++) {
        one_hot[3 * i + i % 3] = 1, levels.push_back(100 + 5 * static_cast<double>(i % 3));
        const double start = 1.7e9 + 1e8 * normals.x[i], end = start + 100 * normals.y[i];
        times.insert(times.end(), {start, end}), durations.push_back(5 + (end - start) / 30);
        const double year = 1990 + static_cast<double>(i) / 2;
        powers.insert(powers.end(), {year, year * year, std::pow(year, 3), std::pow(year, 4)});
        cubic.push_back(200 + std::pow(year - 2005, 2) + std::pow(year - 2005, 3) / 30);
        positive.push_back(5 + normals.y[i]);
    }
    EXPECT_NEAR(r2_of(one_hot, 3, levels), 1, 1e-12);
    EXPECT_NEAR(r2_of(times, 2, durations), 1, 1e-12);
    EXPECT_NEAR(r2_of(powers, 4, cubic), 1, 1e-9);
    EXPECT_NEAR(r2_of(normals.x, 80, {positive.begin(), positive.begin() + 30}), 1, 1e-12);
    EXPECT_NEAR(r2_of(Vector(60, 7), 1, levels), 0, 1e-12);
}

TEST(Fitting, ALargeOffsetNeitherHidesNorFeignsCollinearity) {
    const Samples<double> normals("dim=2 device=cpu", 2, 27);
    std::vector<float> dates;
    Vector times, y;
    for (size_t i = 0; i < 27; i++) {
        dates.push_back(static_cast<float>(20240102 + 2 * i)), y.push_back(static_cast<double>(i));
        times.insert(times.end(), {1.7e9 + normals.x[i], normals.x[i]});
    }
    const auto fit = [&](const rgd_array &x) {
        return Outcome(rgd_fit, Settings("").lent("x", x).lent("y", matrix(y, 1)));
    };
    EXPECT_NEAR(fit(matrix(dates, 1)).number("r2"), 1, 1e-12);
    EXPECT_EQ(fit(matrix(times, 2)).string("collinear_columns.0"), "x2");
}

TEST(Fitting, SaysWhenNoLabelIsPositive) {
    const Vector x = {1, 2, 3}, y = {-1, -2, -4};
    const Outcome fit(rgd_fit, Settings("").lent("x", matrix(x, 1)).lent("y", matrix(y, 1)));
    EXPECT_TRUE(mentions(fit.text(), "No label is positive"));
}

TEST_P(Fit, MomentumIsNesterovs) {
    // One active sample makes the loss (w - 1)^2 / 2.
    const Vector one = {1};
    double w = 3, landing = w;
    int downhill = 0, restarts = 0;
    for (int step = 0; step < 30; step++) {
        const double gradient = w - 1, way = w - 0.1 * gradient - landing;
        landing += way;
        w = landing + downhill / (downhill + 3.0) * way;
        downhill = gradient * way < 0 ? downhill + 1 : 0;
        restarts += downhill == 0;
    }
    ASSERT_GT(restarts, 0);
    const Outcome outcome(rgd_train, Settings(on("init=3 lr=0.1 momentum tol=0 steps=30"))
                                         .lent("x", matrix(one, 1))
                                         .lent("y", matrix(one, 1)));
    EXPECT_TRUE(are_near(outcome.array("weights"), {w}, 1e-14));
}

TEST(Fitting, ATraceChangesNoBit) {
    const Settings traced(
        "dim=7 samples=9d teacher_bias=-0.25 runs=2 seed=4611686018427387905 device=cpu");
    const Vector untraced = Outcome(rgd_train, traced).array("weights");
    rgd_keep_output(traced.get());
    EXPECT_EQ(Outcome(rgd_train, traced).array("weights"), untraced);
}

TEST(Fitting, MomentumSavesStepsOnASlowProblem) {
    const std::string problem = "device=cpu dim=8 patches=40 samples=300";
    const Outcome plain(rgd_train, problem), fast(rgd_train, problem + " momentum");
    EXPECT_TRUE(plain.run().recovered && fast.run().recovered);
    EXPECT_LT(4 * fast.run().steps, plain.run().steps);
}

} // namespace
