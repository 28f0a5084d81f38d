#include "support.h"

extern "C" {
#include "random/normal.h"
#include "random/philox.h"
}

#if RGD_HAS_CUDA
#include <cuda_runtime_api.h>
#include <curand.h>
#endif

#include <algorithm>
#include <random>

namespace {

ON_EVERY_DEVICE(Sampler);

// FNV-1a over the values as floats, which they are in every precision.
uint64_t hash(const Vector &values) {
    uint64_t state = 0xcbf29ce484222325;
    for (const double value : values) {
        EXPECT_EQ(value, static_cast<float>(value));
        for (int shift = 0; shift < 32; shift += 8)
            state = (state ^ (rgd_float_bits(static_cast<float>(value)) >> shift & 0xff)) *
                    0x100000001b3;
    }
    return state;
}

double mean_power(const Vector &values, int power) {
    double sum = 0;
    for (const double value : values)
        sum += std::pow(value, power);
    return sum / static_cast<double>(values.size());
}

// Users' stored results depend on these. They never change.
TEST_P(Sampler, GoldenHashes) {
    EXPECT_EQ(hash(Samples<double>(on("dim=101 seed=7"), 101, 300).x), 0x48eb452ea7281520U);
    EXPECT_EQ(hash(Samples<double>(on("dim=37 inputs=ball seed=9007199254740993"), 37, 300).x),
              0x48a7f300c1376d4dU);
    EXPECT_EQ(hash(Samples<double>(on("dim=5000 inputs=ball radius=0.5"), 5000, 3).x),
              0x1323bedfea60c86cU);
    // Across the row at which the counter carries into its fourth word.
    EXPECT_EQ(hash(Samples<double>(on("dim=6"), 6, 100, (1LL << 32) - 50).x), 0xa5f689235777906dU);
}

TEST_P(Sampler, RowsDoNotDependOnWhichOthersAreDrawn) {
    const Samples<double> all(on("dim=9 inputs=ball"), 9, 40),
        some(on("dim=9 inputs=ball"), 9, 7, 30);
    EXPECT_EQ(some.x, Vector(all.x.begin() + 270, all.x.begin() + 333));
}

TEST_P(Sampler, GaussianMoments) {
    const Vector x = Samples<double>(on("dim=50 seed=1"), 50, 4000).x;
    const double root_n = std::sqrt(200000.0);
    // Four standard errors, from the variances of z, z^2, z^3 and z^4.
    EXPECT_NEAR(mean_power(x, 1), 0, 4 / root_n);
    EXPECT_NEAR(mean_power(x, 2), 1, 4 * std::sqrt(2) / root_n);
    EXPECT_NEAR(mean_power(x, 3), 0, 4 * std::sqrt(15) / root_n);
    EXPECT_NEAR(mean_power(x, 4), 3, 4 * std::sqrt(96) / root_n);
    for (const size_t lag : {1, 2, 4, 50}) {
        Vector products(x.size());
        for (size_t i = 0; i < x.size(); i++)
            products[i] = x[i] * x[(i + lag) % x.size()];
        EXPECT_NEAR(mean_power(products, 1), 0, 4 / root_n) << "lag " << lag;
    }
}

// In a uniform ball, (|x| / r)^d is uniform on [0, 1].
TEST_P(Sampler, BallIsUniformInItsRadius) {
    const int64_t n = 4000;
    for (const int64_t d : {1, 2, 7, 40}) {
        const Vector x =
            Samples<double>(on("inputs=ball radius=3 dim=" + std::to_string(d)), d, n).x;
        Vector volumes(n);
        for (int64_t i = 0; i < n; i++) {
            const double squared =
                mean_power({&x[i * d], &x[i * d] + d}, 2) * static_cast<double>(d);
            ASSERT_LE(std::sqrt(squared), 3 * (1 + 2e-7));
            volumes[i] = std::pow(squared / 9, static_cast<double>(d) / 2);
        }
        std::ranges::sort(volumes);
        for (int64_t i = 0; i < n; i++) // Kolmogorov-Smirnov at the 0.1% level
            ASSERT_NEAR(volumes[i], (static_cast<double>(i) + 0.5) / n, 1.95 / std::sqrt(n)) << d;
    }
}

TEST_P(Sampler, DefaultRadiusGivesUnitVariance) {
    EXPECT_NEAR(mean_power(Samples<double>(on("dim=3 inputs=ball"), 3, 20000).x, 2), 1, 0.015);
}

TEST_P(Sampler, LabelsAreTheTeachersOutputs) {
    const Samples<double> s(on("teacher=1,-2,0.5 teacher-bias=0.25"), 3, 50);
    for (size_t i = 0; i < 50; i++)
        EXPECT_NEAR(s.y[i],
                    std::max(0.0, s.x[3 * i] - 2 * s.x[3 * i + 1] + 0.5 * s.x[3 * i + 2] + 0.25),
                    1e-14);
}

TEST_P(Sampler, InputsAloneFillTheBufferAndNoMore) {
    Vector x(5 * 33 + 1, -7);
    ASSERT_EQ(
        rgd_draw(Settings(on("dim=5 precision=f64")).get(), 0, 33, x.data(), nullptr, nullptr),
        RGD_OK);
    EXPECT_EQ(x.back(), -7);
    x.pop_back();
    EXPECT_EQ(x, Samples<double>(on("dim=5"), 5, 33).x);
}

TEST(Normals, AreWithinAMillionthOfTheExactTransform) {
    std::mt19937 random(1);
    std::vector<uint32_t> words = {0,          1,          0x3fffffff, 0x40000000, 0x7fffffff,
                                   0x80000000, 0xbfffffff, 0xc0000000, 0xffffff00, 0xffffffff};
    for (int i = 0; i < 600; i++)
        words.push_back(random() >> (i % 4 ? 0 : i % 31));
    for (const uint32_t a : words)
        for (const uint32_t b : words) {
            float first, second;
            rgd_normal_pair(a, b, &first, &second);
            const double u = static_cast<float>(a) * 0x1p-32f + 0x1p-33f;
            const double length = std::sqrt(-2 * std::log(u)), t = 2 * M_PI * (b + 0.5) * 0x1p-32;
            ASSERT_LE(std::hypot(first - length * std::sin(t), second - length * std::cos(t)),
                      4e-7 * length)
                << a << " " << b;
        }
}

#if RGD_HAS_CUDA

TEST(Philox, GivesTheWordsOfTheCurandLibrary) {
    const uint64_t seed = 0xfeedfacecafebeef;
    const int64_t rows = 65536, quads = 3; // the library deals quads out to that many subsequences
    std::vector<uint32_t> theirs(rows * quads * 4);
    curandGenerator_t generator;
    ASSERT_EQ(curandCreateGeneratorHost(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10), 0);
    ASSERT_EQ(curandSetPseudoRandomGeneratorSeed(generator, seed), 0);
    ASSERT_EQ(curandGenerate(generator, theirs.data(), theirs.size()), 0);
    ASSERT_EQ(curandDestroyGenerator(generator), 0);

    const rgd_law law = {seed, RGD_INPUT_STREAM, 4 * quads, 0};
    std::vector<uint32_t> ours(theirs.size());
    for (int64_t i = 0; i < rows * quads; i++)
        rgd_philox(&law, i % rows, i / rows, &ours[4 * i]);
    EXPECT_TRUE(ours == theirs);
}

ON_DEVICES(DeviceBuffer, "cuda");

TEST_P(DeviceBuffer, IsFilledLikeAHostBuffer) {
    const Samples<float> expected(on("dim=12"), 12, 50);
    for (const bool labelled : {false, true}) {
        float *memory; // x starts one float in, off the 16-byte boundary
        ASSERT_EQ(cudaMalloc(reinterpret_cast<void **>(&memory), 651 * sizeof *memory), 0);
        ASSERT_EQ(rgd_draw(Settings(on("dim=12")).get(), 0, 50, memory + 1,
                           labelled ? memory + 601 : nullptr, nullptr),
                  RGD_OK);
        std::vector<float> x(600), y(50);
        cudaStream_t stream;
        ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), 0);
        ASSERT_EQ(cudaMemcpyAsync(x.data(), memory + 1, 2400, cudaMemcpyDefault, stream), 0);
        ASSERT_EQ(cudaMemcpyAsync(y.data(), memory + 601, 200, cudaMemcpyDefault, stream), 0);
        ASSERT_EQ(cudaStreamSynchronize(stream), 0);
        ASSERT_EQ(cudaStreamDestroy(stream), 0);
        ASSERT_EQ(cudaFree(memory), 0);
        EXPECT_EQ(x, expected.x);
        EXPECT_TRUE(!labelled || y == expected.y);
    }
}

#endif

} // namespace
