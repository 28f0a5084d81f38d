#include "support.h"

extern "C" {
#include "base/norm.h"
#include "descent/training.h"
#include "source/lazy.h"
#include "source/sampled.h"
}

#include <algorithm>
#include <numeric>
#include <random>

namespace {

ON_EVERY_DEVICE(Lazy);

using Matrix = std::vector<Vector>;

Matrix download(const rgd_basis &basis) {
    Matrix vectors(basis.count, Vector(basis.entries));
    for (int64_t i = 0; i < basis.count; i++)
        rgd_download_reals(basis.backend, vectors[i].data(), rgd_basis_vector(&basis, i),
                           basis.entries);
    return vectors;
}

// Changes G as little as it takes for G v = a to hold, for each direction v with its image a.
void impose(Vector &g, const rgd_lazy_side &side, int64_t image_step, int64_t direction_step) {
    const Matrix directions = download(side.directions), images = download(side.images);
    for (size_t t = 0; t < directions.size(); t++)
        for (int64_t i = 0; i < side.images.entries; i++) {
            double miss = images[t][i];
            for (int64_t j = 0; j < side.directions.entries; j++)
                miss -= g[i * image_step + j * direction_step] * directions[t][j];
            for (int64_t j = 0; j < side.directions.entries; j++)
                g[i * image_step + j * direction_step] += miss * directions[t][j];
        }
}

// A lazy run, and then a dense one on a matrix that agrees with all that the lazy one drew.
void expect_dense_repeat(const std::string &options) {
    const Settings settings(options + " source=lazy precision=f64 tol=0");
    rgd_problem problem;
    rgd_backend *backend;
    rgd_source *source, *dense;
    rgd_training lazily, densely;
    ASSERT_EQ(rgd_problem_resolve(&problem, settings.get(), nullptr), RGD_OK);
    ASSERT_EQ(rgd_backend_open(rgd_engine_of(settings.get()), nullptr, &backend, nullptr), RGD_OK);
    ASSERT_EQ(rgd_open_source(&problem, backend, nullptr, &source, nullptr), RGD_OK);
    ASSERT_EQ(rgd_train_runs(&problem, source, nullptr, nullptr, &lazily, nullptr), RGD_OK);

    const rgd_lazy &lazy = *reinterpret_cast<rgd_lazy *>(source);
    const rgd_model &model = problem.data.model;
    const int64_t n = problem.data.samples, k = model.patches, d = model.dim;
    Vector g(n * k * d), x(g.size()), y(n);
    std::mt19937 random(5);
    std::ranges::generate(g, [&] { return std::normal_distribution<>()(random); });
    impose(g, lazy.of_patches, 1, d);
    impose(g, lazy.of_weights, d, 1);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < k; j++) {
            // Each back end has its own order of patches.
            const double *patch =
                &g[(backend->engine.device == RGD_DEVICE_CUDA ? j * n + i : i * k + j) * d];
            std::copy(patch, patch + d, &x[(i * k + j) * d]);
            for (int64_t unit = 0; unit < problem.data.teacher_model.units; unit++) {
                const double *v = problem.data.teacher + unit * rgd_column_length(&model);
                const double z =
                    std::inner_product(patch, patch + d, v, v[rgd_slot(&model, RGD_BIAS)]);
                y[i] += std::max(z, 0.0) / static_cast<double>(k);
            }
        }
    ASSERT_EQ(rgd_stored_copy(backend, &model, n, x.data(), y.data(), &dense, nullptr), RGD_OK);
    ASSERT_EQ(rgd_train_runs(&problem, dense, nullptr, nullptr, &densely, nullptr), RGD_OK);

    EXPECT_GT(rgd_norm(lazily.points, d), 0.1) << options;
    const int64_t count = lazily.count * rgd_point_length(&model);
    EXPECT_TRUE(are_near({lazily.points, lazily.points + count},
                         {densely.points, densely.points + count}, 1e-13))
        << options;
    rgd_training_release(&lazily);
    rgd_training_release(&densely);
    rgd_source_destroy(source);
    rgd_source_destroy(dense);
    rgd_backend_close(backend);
    rgd_problem_release(&problem);
}

TEST_P(Lazy, IsDenseDescentOnSomeMatrix) {
    expect_dense_repeat(on("dim=40 samples=90 steps=8 teacher-bias=0.3"));
    expect_dense_repeat(on("dim=6 samples=30 steps=20")); // more steps than dimensions
    expect_dense_repeat(on("dim=30 samples=7 steps=12")); // and than samples
    expect_dense_repeat(on("dim=20 samples=25 patches=3 runs=2 steps=5 init=sphere:1"));
    expect_dense_repeat(
        on("dim=30 samples=25 patches=2 units=2 teacher-units=3 runs=2 bias steps=4"));
}

TEST(LazyOnCpu, IsDenseDescentAcrossSlabsAndStripes) {
    expect_dense_repeat("device=cpu dim=90 samples=2100 steps=70 lr=0.1");
}

TEST(LazyOnCpu, StaysSoundLongPastConvergenceInSinglePrecision) {
    const Outcome trained(rgd_train, "device=cpu source=lazy dim=150 samples=8d tol=0 steps=600");
    EXPECT_EQ(trained.run().stop, RGD_STOP_COMPLETED);
    EXPECT_LT(trained.run().error, 3e-6);
    EXPECT_EQ(Outcome(rgd_train, "device=cpu source=lazy dim=3000").run().stop, RGD_STOP_FITTED);
}

TEST(LazyOnCpu, DoesNotMindTheScale) {
    for (const char *scale : {"teacher=sphere:1e-25", "teacher=sphere:1e12", "init=sphere:1e-25"})
        EXPECT_EQ(
            Outcome(rgd_train, std::string("device=cpu source=lazy dim=300 ") + scale).run().stop,
            RGD_STOP_FITTED)
            << scale;
}

// The Kolmogorov-Smirnov distance between the errors that two kinds of run leave, over 300 seeds.
double distance_between(const std::string &first, const std::string &second) {
    std::vector<std::pair<double, int>> errors;
    for (int seed = 0; seed < 600; seed++) {
        const std::string options =
            (seed % 2 ? first : second) + " device=cpu dim=20 tol=0 steps=6 seed=";
        errors.emplace_back(Outcome(rgd_train, options + std::to_string(seed)).run().error,
                            seed % 2 ? 1 : -1);
        EXPECT_GT(errors.back().first, 0);
    }
    std::ranges::sort(errors);
    int lead = 0, most = 0;
    for (const auto &[error, side] : errors)
        most = std::max(most, std::abs(lead += side));
    return most / 300.0;
}

TEST(LazyOnCpu, HasTheLawOfStoredRuns) {
    const double critical = 1.95 * std::sqrt(2 / 300.0); // at the 0.1% level
    EXPECT_LT(distance_between("samples=60 source=lazy", "samples=60"), critical);
    EXPECT_LT(distance_between("samples=30 fresh-every=2 source=lazy", "samples=30 fresh-every=2"),
              critical);
    // Forgetting the matrix between steps would be noticed.
    EXPECT_GT(distance_between("samples=60 source=lazy fresh-every=1", "samples=60"), critical);
}

TEST_P(Lazy, StopsUnfinishedAtItsBudget) {
    const Outcome trained(rgd_train, on("source=lazy dim=100 samples=400 memory=80K"));
    EXPECT_EQ(trained.status, RGD_OK);
    EXPECT_EQ(trained.string("runs.0.stop"), "memory_budget");
    EXPECT_TRUE(mentions(trained.text(), "has reached --memory"));
    const Outcome capped(rgd_train, on("source=lazy dim=100 samples=400 steps=" +
                                       std::to_string(trained.run().steps)));
    EXPECT_GT(trained.run().steps, 3);
    EXPECT_EQ(trained.array("weights"), capped.array("weights"));
}

TEST(LazyOnCpu, IsSuggestedButNeverChosen) {
    std::string notes;
    const rgd_observer listen = {
        [](void *to, const char *line) { *static_cast<std::string *>(to) += line; },
        [](void *, const rgd_progress *) { return false; }, &notes};
    EXPECT_EQ(Outcome(rgd_train, "device=cpu dim=1e5 memory=100M", &listen).status,
              RGD_INTERRUPTED);
    EXPECT_TRUE(mentions(notes, "the rest regenerated at each step"));
    EXPECT_TRUE(mentions(notes, "--source lazy would be much faster"));
    notes.clear();
    EXPECT_EQ(Outcome(rgd_train, "device=cpu dim=1e5 memory=100M inputs=ball", &listen).status,
              RGD_INTERRUPTED);
    EXPECT_FALSE(mentions(notes, "lazy"));
}

} // namespace
