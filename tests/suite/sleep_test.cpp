// Rows that provably add nothing are not read.
#include "support.h"

extern "C" {
#include "descent/own_data.h"
#include "descent/training.h"
#include "source/sampled.h"
}

#include <algorithm>
#include <numeric>
#include <random>

namespace {

ON_DEVICES(Sleep, "cuda", "cpu");

// Stands between the CPU's or the GPU's operations, and checks each row that they put to sleep
// against its z in long double.
struct Warden {
    static void raise_heights(rgd_backend *backend, const rgd_sleepers *sleepers) {
        honest->raise_heights(backend, sleepers);
        const int64_t dim = sleepers->model.dim;
        Vector heights(sleepers->rows), w(rgd_column_length(&sleepers->model));
        rgd_download_reals(backend, heights.data(), sleepers->heights, sleepers->rows);
        rgd_download_reals(backend, w.data(), sleepers->weights, static_cast<int64_t>(w.size()));
        for (int64_t i = 0; i < sleepers->rows; i++, seen++) {
            if (!(heights[i] < 0))
                continue;
            const long double bias = w[rgd_slot(&sleepers->model, RGD_BIAS)];
            slept++;
            missed += !(std::inner_product(&x[i * dim], &x[i * dim] + dim, w.begin(), bias) < 0);
        }
    }

    static inline const rgd_backend_operations *honest;
    static inline Vector x;
    static inline int64_t seen, slept, missed;
};

void descend_under_watch(const Settings &settings, const Vector &inputs) {
    rgd_settings own = *settings.get();
    rgd_supply supply;
    rgd_problem problem;
    rgd_backend *backend;
    rgd_source *source;
    rgd_training training;
    ASSERT_EQ(rgd_load_own_data(&supply, &own, false, nullptr, nullptr), RGD_OK);
    ASSERT_EQ(rgd_problem_resolve(&problem, &own, nullptr), RGD_OK);
    ASSERT_EQ(rgd_backend_open(rgd_engine_of(&own), nullptr, &backend, nullptr), RGD_OK);
    Warden::honest = backend->ops;
    rgd_backend_operations watched = *backend->ops;
    watched.raise_heights = Warden::raise_heights;
    backend->ops = &watched;
    ASSERT_EQ(rgd_problem_adopt_engine(&problem, &backend->engine, nullptr), RGD_OK);
    ASSERT_EQ(rgd_open_source(&problem, backend, nullptr, &source, nullptr), RGD_OK);
    // A source may reorder the rows that it stores.
    const rgd_sampled &sampled = *reinterpret_cast<rgd_sampled *>(source);
    Warden::x = inputs;
    if (sampled.passable > 0)
        rgd_download_samples(backend, Warden::x.data(), sampled.x,
                             sampled.passable * problem.settings.dim);
    EXPECT_EQ(rgd_train_runs(&problem, source, nullptr, nullptr, &training, nullptr), RGD_OK);
    rgd_training_release(&training);
    rgd_source_destroy(source);
    rgd_backend_close(backend);
    rgd_problem_release(&problem);
    rgd_supply_release(&supply);
}

TEST_P(Sleep, NoSleepingRowIsEverActive) {
    const char *const methods[] = {"",
                                   "lr=1.9 momentum",
                                   "lr=1e3",
                                   "momentum bias",
                                   "lr=1e-7 init=sphere:1",
                                   "lr=0.1 bias_lr=30 init_bias=-1",
                                   "init=sphere:1e6 init_bias=1e5",
                                   "init=sphere:1e-30 lr=1e-25",
                                   "source=regenerated spherical",
                                   "precision=f64 momentum bias"};
    std::mt19937 random(7);
    std::normal_distribution<float> normal;
    Warden::seen = Warden::slept = Warden::missed = 0;
    for (int trial = 0; trial < (GetParam() == "cpu" ? 120 : 10); trial++) {
        const auto below = [&](uint32_t bound) { return int64_t(random() % bound); };
        const bool wide = trial % 11 == 10; // enough to be taken in stripes
        const int64_t dim = wide        ? 4100
                            : trial % 4 ? 1 + below(40)
                                        : 300,
                      rows = wide ? 30 : 30 + below(70);
        const int decades = trial % 3 * 6;
        Vector x(rows * dim), y(rows);
        for (int64_t i = 0; i < rows; i++) {
            // Some rows are far longer than others, and some lie along the line that the weights
            // take.
            const auto scale = static_cast<float>(
                std::pow(10, decades * (static_cast<double>(random() % 100) / 100 - 0.7)));
            const float along = i % 2 ? 0 : normal(random);
            for (int64_t t = 0; t < dim; t++)
                x[i * dim + t] = scale * (i % 2 ? normal(random) : along);
            y[i] = std::max(0.0, x[i * dim] + scale * along);
        }
        descend_under_watch(
            Settings(on("sleep=on precision=f32 tol=0 steps=25 ") + " " + methods[trial % 10])
                .lent("x", matrix(x, dim))
                .lent("y", matrix(y, 1)),
            x);
        ASSERT_EQ(Warden::missed, 0) << "trial " << trial;
    }
    EXPECT_GT(Warden::slept, Warden::seen / 8);
}

TEST_P(Sleep, TheTrajectoryIsTheSameToRounding) {
    for (const std::string problem :
         {"dim=130 samples=300 teacher_bias=-0.5", "dim=3 samples=700 momentum",
          "dim=2101 samples=40 inputs=ball source=regenerated",
          "dim=200 samples=150 source=regenerated",
          "dim=8200 samples=14 source=regenerated lr=1e-4 init=sphere:30 bias",
          GetParam() == "cpu" ? "dim=2100 samples=1500 memory=20M" : "dim=520 samples=120",
          "dim=64 samples=150 runs=2 init=sphere:1 tol=0.2"}) {
        const std::string options = on("precision=f64 tol=0 steps=20 " + problem);
        const Outcome awake(rgd_train, options + " sleep=off"),
            asleep(rgd_train, options + " sleep=on");
        EXPECT_TRUE(are_near(asleep.array("weights"), awake.array("weights"), 1e-13)) << problem;
        EXPECT_NEAR(asleep.run().loss, awake.run().loss, 1e-13) << problem;
    }
    for (const std::string precision : {"f32", "bf16"}) {
        const std::string options =
            on("dim=136 samples=500 tol=0 steps=20 bias precision=" + precision);
        EXPECT_TRUE(are_near(Outcome(rgd_train, options + " sleep=on").array("weights"),
                             Outcome(rgd_train, options + " sleep=off").array("weights"), 1e-6));
    }
}

// A row that is spoilt while it sleeps would show in the loss if it were read.
void spoil_sleeping_rows(const std::string &device, int64_t dim, int64_t rows) {
    const Settings settings(device + " precision=f64 sleep=on init=sphere:1 dim=" +
                            std::to_string(dim) + " samples=" + std::to_string(rows));
    rgd_problem problem;
    rgd_backend *backend;
    rgd_source *source;
    ASSERT_EQ(rgd_problem_resolve(&problem, settings.get(), nullptr), RGD_OK);
    ASSERT_EQ(rgd_backend_open(rgd_engine_of(settings.get()), nullptr, &backend, nullptr), RGD_OK);
    ASSERT_EQ(rgd_problem_adopt_engine(&problem, &backend->engine, nullptr), RGD_OK);
    ASSERT_EQ(rgd_open_source(&problem, backend, nullptr, &source, nullptr), RGD_OK);
    const rgd_sampled &stored = *reinterpret_cast<rgd_sampled *>(source);
    Vector point(rgd_column_length(&source->model)), before = point, after = point, heights(rows);
    const Vector spoilt(dim, NAN);
    point[0] = 1;
    ASSERT_EQ(
        rgd_evaluate_on_host(source, source->evaluate, point.data(), 1, before.data(), nullptr),
        RGD_OK);
    rgd_download_reals(backend, heights.data(), stored.sleepers.heights, rows);
    int64_t spoilt_rows = 0;
    for (int64_t i = 0; i < rows; i++)
        if (heights[i] < -1e-6)
            rgd_upload_reals(backend, static_cast<double *>(stored.x) + dim * i, spoilt.data(),
                             dim),
                spoilt_rows++;
    EXPECT_GT(spoilt_rows, rows * 3 / 8);
    ASSERT_EQ(
        rgd_evaluate_on_host(source, source->evaluate, point.data(), 1, after.data(), nullptr),
        RGD_OK);
    EXPECT_EQ(after, before);
    rgd_source_destroy(source);
    rgd_backend_close(backend);
    rgd_problem_release(&problem);
}

TEST_P(Sleep, ASleepingRowIsNotRead) {
    spoil_sleeping_rows(on(""), 32, 800);
    spoil_sleeping_rows(on(""), 8208, 96);  // a crew of blocks shares each row
    spoil_sleeping_rows(on(""), 41008, 24); // too long for all the emulator's blocks to hold
}

TEST(Sleeping, IsTheDefaultWhereItPays) {
    const auto resolved = [](const std::string &options) {
        return Outcome(rgd_train, "device=cpu samples=20 " + options).string("settings.sleep");
    };
    EXPECT_EQ(resolved("dim=500"), "on");
    EXPECT_EQ(resolved("dim=500 source=regenerated"), "on");
    EXPECT_EQ(resolved("dim=3"), "off");
    EXPECT_EQ(resolved("dim=500 activation=leaky:0.1"), "off");
    EXPECT_TRUE(mentions(Outcome(rgd_train, "sleep=on units=2").message, "one ReLU"));
}

} // namespace
