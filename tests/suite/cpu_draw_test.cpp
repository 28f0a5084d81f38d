// The CPU's vector sampler, against plain scalar code, at each edge of its layouts.
#include "support.h"

extern "C" {
#include "backend/cpu/cpu.h"
#include "base/bf16.h"
#include "random/philox.h"
}

#include <algorithm>

namespace {

const int64_t CARRY = 1LL << 32; // the row at which the counter's fourth word changes

template <typename sample>
double value_of(sample kept) {
    if constexpr (sizeof(sample) == sizeof(rgd_bf16))
        return rgd_from_bf16(kept);
    else
        return kept;
}

template <typename sample>
void expect_scalar_rows(rgd_backend *backend, const rgd_law &law, int64_t first, int64_t rows) {
    const sample guard = 77;
    std::vector<sample> x(rows * law.length + 16, guard);
    backend->ops->draw(backend, &law, first, rows, nullptr, x.data());
    Vector expected(x.size(), value_of(guard)), drawn(x.size());
    for (int64_t i = 0; i < rows; i++)
        rgd_draw_row(&law, first + i, &expected[i * law.length]);
    std::transform(x.begin(), x.end(), drawn.begin(), value_of<sample>);
    EXPECT_TRUE(are_near(drawn, expected, 0))
        << backend->description << ": " << rows << " rows of " << law.length << " from " << first
        << ", radius " << law.radius << ", shuffled among " << law.order.count;
}

template <typename sample>
void expect_scalar_samples(rgd_isa isa, rgd_precision precision) {
    rgd_backend *backend = nullptr;
    ASSERT_EQ(rgd_cpu_open({RGD_DEVICE_CPU, precision, RGD_ROUTE_FUSED, isa, 1}, &backend, nullptr),
              RGD_OK);
    // Vectors across rows end at 192, 384 or 768 normals, a tile at 3072, and kept openings at
    // 15360.
    for (const int64_t length :
         {1, 2, 3, 4, 5, 6, 7, 191, 193, 382, 385, 767, 769, 3070, 3071, 3072, 3073, 15359, 15363})
        for (const double radius : {0.0, 2.5}) {
            rgd_law law = {0xfeedfacecafebeef, RGD_INPUT_STREAM, length, radius,
                           precision == RGD_BF16};
            const int64_t rows = length < 8 ? 1600 : length < 1000 ? 33 : 2;
            expect_scalar_rows<sample>(backend, law, 0, length < 8 ? 16 : 1);
            expect_scalar_rows<sample>(backend, law, CARRY - rows / 2, rows);
            for (const int64_t set :
                 {int64_t{3}, CARRY / (rows + 1)}) { // the second straddles the carry
                law.order = rgd_shuffle_of(law.seed, rows + 1, set, 0);
                expect_scalar_rows<sample>(backend, law, 1, rows);
            }
        }
    rgd_backend_close(backend);
}

TEST(CpuSampler, GivesTheScalarSamplesAndWritesNothingElse) {
    for (const rgd_isa isa : {RGD_ISA_AVX512, RGD_ISA_AVX2, RGD_ISA_BASELINE}) {
        if (!rgd_cpu_supports(isa))
            continue;
        expect_scalar_samples<float>(isa, RGD_F32);
        expect_scalar_samples<double>(isa, RGD_F64);
        expect_scalar_samples<rgd_bf16>(isa, RGD_BF16);
    }
}

} // namespace
