// Training on a caller's arrays and files.
#include "support.h"

#if RGD_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace {

ON_EVERY_DEVICE(OwnData);
ON_DEVICES(Conversion, "cuda", "cpu");

struct Said {
    std::string notes, warnings;
    rgd_observer observer = {
        [](void *to, const char *line) { static_cast<Said *>(to)->notes += line; }, nullptr, this,
        [](void *to, const char *line) { static_cast<Said *>(to)->warnings += line; }};
};

TEST_P(OwnData, TheSamplesOfASeedTrainAsTheSeedDoes) {
    for (const std::string method : {"", " batch=50", " runs=2 momentum", " source=regenerated"}) {
        const std::string problem = on("dim=5 patches=3 stride=2 bias"),
                          descent = " init=sphere:1 lr=0.5 tol=0 steps=12" + method;
        const Samples<double> samples(problem, 9, 300);
        const Outcome drawn(rgd_train, problem + " samples=300 precision=f64" + descent);
        const Outcome own(rgd_train, Settings(on("patches=3 stride=2 bias") + descent)
                                         .lent("x", matrix(samples.x, 9))
                                         .lent("y", matrix(samples.y, 1)));
        EXPECT_TRUE(are_near(own.array("weights"), drawn.array("weights"), 1e-13)) << method;
        EXPECT_EQ(own.string("settings.precision"), "f64");
        EXPECT_EQ(own.number("runs.0.positive_labels"), drawn.number("runs.0.positive_labels"));
        EXPECT_TRUE(json_is_null(own.at("runs.0.error")) &&
                    json_is_null(own.at("runs.0.recovered")));
    }
}

TEST_P(OwnData, TheDefaultsFollowTheScaleOfTheData) {
    const Vector teacher = {1, -2, 0.5, 1};
    const Samples<double> samples("dim=4 device=cpu", 4, 400);
    for (const std::string method : {"", " batch=8"}) {
        int64_t steps = 0;
        for (const double scale : {1.0, 0x1p-30, 0x1p30}) {
            Vector x = samples.x, v = teacher;
            for (double &entry : x)
                entry = (entry + 0.5) * scale;
            for (double &entry : v)
                entry /= scale;
            const Outcome outcome(rgd_train, Settings(on("teacher_bias=0.5 tol=1e-5") + method)
                                                 .lent("x", matrix(x, 4))
                                                 .with("teacher", v));
            EXPECT_TRUE(outcome.run().recovered) << outcome.text();
            EXPECT_EQ(outcome.run().steps, steps ? steps : outcome.run().steps);
            steps = outcome.run().steps;
        }
    }
}

TEST_P(OwnData, TheStepIsTheInverseOfTheTopEigenvalue) {
    // The second moment is [[5, 0], [0, 0.5]], and the mean is (2, 0).
    const Vector x = {1, 1, 1, -1, 3, 0, 3, 0}, y = {1, 1, 2, 2};
    const auto step = [&](const std::string &options) {
        return Outcome(rgd_train,
                       Settings(on(options)).lent("x", matrix(x, 2)).lent("y", matrix(y, 1)))
            .number("settings.lr");
    };
    const double variance = 2.75;
    EXPECT_NEAR(1 / step("steps=0"), 5, 1e-6);
    EXPECT_NEAR(1 / step("steps=0 bias"),
                (5 + variance) / 2 + std::sqrt(std::pow((5 - variance) / 2, 2) + 4 * variance),
                1e-6);
    EXPECT_NEAR(1 / step("steps=0 patches=2"), variance, 1e-6);
    EXPECT_NEAR(1 / step("steps=0 batch=1"), std::pow(std::sqrt(5) + 3, 2), 1e-6);
}

TEST_P(OwnData, ValuesThatAreNotFiniteAreRefusedByIndex) {
    for (const double bad : {double{NAN}, -double{INFINITY}, 1e300})
        for (const std::string precision : {"f64", "bf16"}) {
            Vector x(600, 1), y(200, 1);
            const Settings settings = Settings(on("precision=" + precision))
                                          .lent("x", matrix(x, 3))
                                          .lent("y", matrix(y, 1));
            x[3 * 170 + 2] = bad;
            EXPECT_TRUE(mentions(Outcome(rgd_train, settings).message, "x[170, 2]"));
            EXPECT_TRUE(mentions(Outcome(rgd_fit, settings).message, "x[170, 2]"));
            x[3 * 170 + 2] = 1, y[199] = bad;
            EXPECT_TRUE(mentions(Outcome(rgd_grad, settings).message, "y[199]"));
        }
}

TEST_P(OwnData, WhatDoesNotFitIsStreamed) {
    const Samples<double> samples("dim=1000 device=cpu", 1000, 40);
    Vector transposed(samples.x.size());
    for (size_t i = 0; i < transposed.size(); i++)
        transposed[i % 1000 * 40 + i / 1000] = samples.x[i];
    rgd_array by_columns = matrix(transposed, 1000);
    by_columns.row_stride = 8, by_columns.column_stride = 320;
    const auto train = [&](const std::string &options, const rgd_array &x) {
        return Outcome(rgd_train, Settings(on("tol=0 steps=3 " + options))
                                      .lent("x", x)
                                      .lent("y", matrix(samples.y, 1)))
            .array("weights");
    };
    const Vector expected = train("", matrix(samples.x, 1000));
    EXPECT_TRUE(are_near(train("", by_columns), expected, 1e-15));
    EXPECT_TRUE(are_near(train("source=regenerated", by_columns), expected, 1e-15));
    EXPECT_TRUE(are_near(train("source=regenerated", matrix(samples.x, 1000)), expected, 1e-15));
}

// Enough for several pieces, and on the CPU for a team of threads. Only the last value is rounded.
TEST_P(Conversion, EveryValueOfALargeArrayIsConverted) {
    const int64_t dim = 1001, rows = GetParam() == "cpu" ? 12007 : 4201;
    Vector transposed(rows * dim), labels(rows);
    double mean_of_last_column = 0;
    for (int64_t i = 0; i < rows * dim; i++) {
        transposed[i] = static_cast<double>(i % 7);
        labels[i % rows] += transposed[i];
    }
    for (int64_t row = 0; row < rows; row++) {
        labels[row] -= 1;
        mean_of_last_column += transposed[(dim - 1) * rows + row] / static_cast<double>(rows);
    }
    transposed.back() += 0x1p-40;
    ASSERT_GT(transposed.back(), 1);
    Said said;
    const Outcome outcome(rgd_grad,
                          Settings(on("precision=f32 threads=3"))
                              .with("init", Vector(dim, 1))
                              .lent("x", {transposed.data(), RGD_FLOAT, 8, rows, dim, 8, 8 * rows})
                              .lent("y", matrix(labels, 1)),
                          &said.observer);
    EXPECT_EQ(outcome.number("loss"), 0.5) << outcome.message; // every error is exactly 1
    EXPECT_NEAR(outcome.array("grad_w").back(), mean_of_last_column, 1e-12);
    EXPECT_TRUE(mentions(said.warnings, "rounded to f32"));
}

TEST_P(OwnData, PredictionsAreTheModelsOutputs) {
    const Vector x = {1, 2, 3, -1, 0, -4};
    const Outcome outcome(
        rgd_predict,
        Settings(on("init=1,1 init_bias=0.5 patches=2 stride=1")).lent("x", matrix(x, 3)));
    EXPECT_EQ(outcome.array("predictions"), (Vector{4.5, 0}));
}

// The array is read-only, ends at a page that cannot be read, and is larger than --memory.
TEST(OwnArrays, AreUsedInPlaceAndNeverReadPastTheirEnd) {
    for (const int64_t dim : {1, 3, 101, 2051}) {
        const int64_t rows = 200000 / dim, page = sysconf(_SC_PAGESIZE), bytes = rows * dim * 4;
        const int64_t span = (bytes / page + 1) * page;
        const std::string problem = "device=cpu dim=" + std::to_string(dim);
        const Samples<float> samples(problem, dim, rows);
        char *memory = static_cast<char *>(
            mmap(nullptr, span + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        rgd_array x = matrix(samples.x, dim);
        x.values = std::memcpy(memory + span - bytes, x.values, bytes);
        ASSERT_EQ(mprotect(memory, span, PROT_READ) | mprotect(memory + span, page, PROT_NONE), 0);
        const std::string descent = " init=sphere:1 lr=0.01 tol=0 steps=3";
        const Outcome own(
            rgd_train, Settings("source=stored memory=" + std::to_string(4 * rows + 9000) + descent)
                           .lent("x", x)
                           .lent("y", matrix(samples.y, 1)));
        const Outcome drawn(rgd_train, problem + descent + " samples=" + std::to_string(rows));
        EXPECT_TRUE(are_near(own.array("weights"), drawn.array("weights"), 1e-7)) << dim;
        EXPECT_EQ(Outcome(rgd_train, Settings("teacher=sphere:1 steps=2").lent("x", x)).status,
                  RGD_OK);
        munmap(memory, span + page);
    }
}

TEST(OwnArrays, RoundingIsToldOnlyWhereItHappens) {
    const auto warnings = [](const Vector &x, const std::string &options) {
        Said said;
        const Vector y = {1, 2};
        const Outcome outcome(rgd_grad,
                              Settings(options).lent("x", matrix(x, 1)).lent("y", matrix(y, 1)),
                              &said.observer);
        EXPECT_EQ(outcome.status, RGD_OK);
        return said.warnings;
    };
    EXPECT_EQ(warnings({0.1, 1}, ""), "");
    EXPECT_EQ(warnings({257, 1}, "precision=f32"), "");
    EXPECT_TRUE(mentions(warnings({0.1, 1}, "precision=f32"), "rounded to f32"));
    EXPECT_TRUE(mentions(warnings({257, 1}, "precision=bf16"), "rounded to bf16"));
}

TEST(OwnArrays, ConflictsAreRefused) {
    const Vector x(12, 1), y(4, 1);
    for (const auto &[options, cause] :
         std::vector<std::pair<std::string, std::string>>{{"dim=4", "3 columns, but --dim says 4"},
                                                          {"init=1,2", "--init says 2"},
                                                          {"patches=2", "cannot cover"},
                                                          {"samples=4", "--samples is for"},
                                                          {"source=lazy", "--source lazy is for"},
                                                          {"teacher=sphere:1", "yardstick"},
                                                          {"label=y", "add --data"},
                                                          {"batch=5", "more than the 4 samples"}})
        EXPECT_TRUE(mentions(
            Outcome(rgd_train, Settings(options).lent("x", matrix(x, 3)).lent("y", matrix(y, 1)))
                .message,
            cause));
    EXPECT_TRUE(
        mentions(Outcome(rgd_train, Settings("").lent("x", matrix(x, 3))).message, "add --y"));
}

TEST(OwnArrays, RefusedValuesCostNoEarlierResults) {
    const Folder folder;
    Vector x = {1, 2, 3};
    const Settings settings =
        Settings("force teacher=1 out=" + folder.path).lent("x", matrix(x, 1));
    ASSERT_EQ(Outcome(rgd_train, settings).status, RGD_OK);
    const std::string weights = folder.read("weights.npy"),
                      checkpoint = folder.read("checkpoint.rgd");
    x[1] = NAN;
    EXPECT_EQ(Outcome(rgd_train, settings).status, RGD_BAD_INPUT);
    EXPECT_TRUE(folder.read("weights.npy") == weights &&
                folder.read("checkpoint.rgd") == checkpoint);
}

TEST(OwnArrays, ARunResumesOnTheSameValuesAlone) {
    const Folder folder;
    Samples<double> samples("dim=3 device=cpu", 3, 2000);
    const rgd_observer cancel = {nullptr, [](void *, const rgd_progress *progress) {
                                     return std::string(progress->phase) != "descending";
                                 }};
    const auto fit = [&](const std::string &options, const rgd_observer *observer) {
        return Outcome(
            rgd_fit,
            Settings(options).lent("x", matrix(samples.x, 3)).lent("y", matrix(samples.y, 1)),
            observer);
    };
    const std::string saved = "resume out=" + folder.path;
    ASSERT_EQ(fit(saved, &cancel).status, RGD_INTERRUPTED);
    samples.x[1234] *= 2;
    EXPECT_TRUE(mentions(fit(saved, nullptr).message, "the data are not those"));
    samples.x[1234] /= 2;
    const Vector unbroken = fit("plot=" + folder.path + "/other.svg", nullptr).array("weights");
    EXPECT_EQ(fit(saved, nullptr).array("weights"), unbroken);
    EXPECT_EQ(fit(saved, nullptr).array("weights"), unbroken);
}

#if RGD_HAS_CUDA
ON_DEVICES(GpuArrays, "cuda");

TEST_P(GpuArrays, AreUsedInPlaceOrConverted) {
    const Samples<float> samples("dim=303 device=cpu", 303, 250);
    const size_t bytes = samples.x.size() * 4;
    void *memory = nullptr;
    ASSERT_EQ(cudaMalloc(&memory, bytes), cudaSuccess);
    ASSERT_EQ(cudaMemcpyAsync(memory, samples.x.data(), bytes, cudaMemcpyDefault, nullptr),
              cudaSuccess);
    const auto grad = [&](const std::string &options, rgd_array x, bool on_gpu) {
        if (on_gpu)
            x.gpu = 1, x.values = static_cast<char *>(memory) +
                                  (static_cast<const float *>(x.values) - samples.x.data()) * 4;
        return Outcome(
            rgd_grad,
            Settings("init=sphere:1 " + options).lent("x", x).lent("y", matrix(samples.y, 1)));
    };
    const rgd_array whole = matrix(samples.x, 303);
    rgd_array reversed = whole;
    reversed.values = &samples.x[302], reversed.column_stride = -4;
    const Outcome in_place = grad("source=stored memory=2k", whole, true);
    EXPECT_EQ(in_place.string("device"), "cuda") << in_place.message;
    EXPECT_TRUE(are_near(in_place.array("grad_w"), grad("", whole, false).array("grad_w"), 1e-6));
    EXPECT_EQ(grad("device=cpu", whole, true).array("grad_w"),
              grad("", whole, false).array("grad_w"));
    EXPECT_TRUE(are_near(grad("", reversed, true).array("grad_w"),
                         grad("", reversed, false).array("grad_w"), 1e-6));
    EXPECT_EQ(cudaFree(memory), cudaSuccess);
}

TEST_P(GpuArrays, ARunResumesOnTheSameValuesAlone) {
    Samples<float> samples("dim=303 device=cpu", 303, 250);
    const size_t bytes = samples.x.size() * 4;
    void *memory = nullptr;
    ASSERT_EQ(cudaMalloc(&memory, bytes), cudaSuccess);
    rgd_array x = matrix(samples.x, 303);
    x.gpu = 1, x.values = memory;
    const Folder folder;
    const auto train = [&] {
        EXPECT_EQ(cudaMemcpyAsync(memory, samples.x.data(), bytes, cudaMemcpyDefault, nullptr),
                  cudaSuccess);
        return Outcome(rgd_train, Settings("steps=1 resume out=" + folder.path)
                                      .lent("x", x)
                                      .lent("y", matrix(samples.y, 1)));
    };
    EXPECT_EQ(train().status, RGD_OK);
    EXPECT_EQ(train().status, RGD_OK);
    samples.x.back() *= 2;
    EXPECT_TRUE(mentions(train().message, "the data are not those"));
    EXPECT_EQ(cudaFree(memory), cudaSuccess);
}
#endif

} // namespace
