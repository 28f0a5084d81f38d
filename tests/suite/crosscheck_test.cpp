#include "support.h"

extern "C" {
#include "backend/cpu/cpu.h"
#include "study/crosscheck.h"
}

namespace {

ON_DEVICES(Crosscheck, "cuda", "cpu");

TEST_P(Crosscheck, EveryShapeAgreesWithTheReference) {
    const Outcome check(rgd_check, on("memory=512K"));
    EXPECT_TRUE(json_is_true(check.at("holds"))) << check.text();
    EXPECT_EQ(check.string("back_ends.0.device"), GetParam());
    EXPECT_GT(check.number("back_ends.0.errors.gradient"), 0); // f32 cannot be exact
    EXPECT_TRUE(!RGD_HAS_CUDA || json_is_true(check.at("curand.holds")));
}

TEST(Uncached, SetsAgreeWithTheReference) {
    for (const rgd_precision precision : {RGD_F32, RGD_F64, RGD_BF16}) {
        const int64_t largest = (8 << 20) / rgd_sample_bytes(precision) + 1;
        rgd_engine engine = {RGD_DEVICE_CPU};
        engine.precision = precision;
        rgd_candidate candidate = {};
        ASSERT_EQ(rgd_backend_open(engine, nullptr, &candidate.backend, nullptr), RGD_OK);
        rgd_case shape;
        int compared = 0;
        for (int i = 0; rgd_awkward_case(i, largest, &shape); i++)
            if (shape.rows * rgd_input_length(&shape.model) > 2 * largest) {
                shape.bf16 = precision == RGD_BF16;
                EXPECT_EQ(rgd_compare_pass(&shape, &candidate, 1, nullptr), RGD_OK);
                compared++;
            }
        EXPECT_GE(compared, 6);
        EXPECT_GT(candidate.worst[RGD_GRADIENT_ERROR], 0) << precision;
        EXPECT_EQ(candidate.first_failure.rows, 0) << precision;
        rgd_backend_close(candidate.backend);
    }
}

// The CPU back end with one operation replaced.
class Sabotage : public testing::Test {
protected:
    void SetUp() override {
        ASSERT_EQ(rgd_backend_open({RGD_DEVICE_CPU}, nullptr, &candidate.backend, nullptr), RGD_OK);
        honest = candidate.backend->ops;
        faulty = *honest;
        candidate.backend->ops = &faulty;
    }

    void TearDown() override {
        rgd_backend_close(candidate.backend);
    }

    bool is_caught(rgd_error_kind kind) {
        const rgd_case shape = {{9, 1, 9, true, 1}, 500, 1, false, false, true};
        const auto compare = kind == RGD_DESCENT_ERROR ? rgd_compare_descent : rgd_compare_pass;
        EXPECT_EQ(compare(&shape, &candidate, 1, nullptr), RGD_OK);
        return candidate.first_failure.rows == 500 &&
               !(candidate.worst[kind] <= rgd_allowed_error(RGD_F32, kind));
    }

    static inline const rgd_backend_operations *honest;
    rgd_backend_operations faulty = {};
    rgd_candidate candidate = {};
};

TEST_F(Sabotage, RowsThatNeverWakeAreCaught) {
    faulty.raise_heights = [](rgd_backend *, const rgd_sleepers *) {};
    EXPECT_TRUE(is_caught(RGD_GRADIENT_ERROR));
}

TEST_F(Sabotage, NoneIsNotReported) {
    EXPECT_FALSE(is_caught(RGD_GRADIENT_ERROR));
    EXPECT_FALSE(is_caught(RGD_DESCENT_ERROR));
    EXPECT_EQ(candidate.first_failure.rows, 0);
}

TEST_F(Sabotage, ADroppedRowIsCaught) {
    faulty.fused_pass = [](rgd_backend *backend, const rgd_pass *pass) {
        rgd_pass shorter = *pass;
        shorter.rows -= 3;
        return honest->fused_pass(backend, &shorter);
    };
    EXPECT_TRUE(is_caught(RGD_GRADIENT_ERROR));
}

TEST_F(Sabotage, ANaNIsCaught) {
    faulty.fused_pass = [](rgd_backend *backend, const rgd_pass *pass) {
        honest->fused_pass(backend, pass);
        pass->sums[4] = NAN;
        return true;
    };
    EXPECT_TRUE(is_caught(RGD_GRADIENT_ERROR));
}

TEST_F(Sabotage, OneWrongBitInASampleIsCaught) {
    faulty.draw = [](rgd_backend *backend, const rgd_law *law, int64_t first, int64_t rows,
                     const void *heights, void *x) {
        honest->draw(backend, law, first, rows, heights, x);
        static_cast<unsigned char *>(x)[40] ^= 1;
    };
    EXPECT_TRUE(is_caught(RGD_SAMPLE_ERROR));
}

TEST_F(Sabotage, AFrozenBiasIsCaught) {
    faulty.update = [](rgd_backend *backend, const rgd_update *update) {
        rgd_update frozen = *update;
        frozen.bias_step = 0;
        honest->update(backend, &frozen);
    };
    EXPECT_TRUE(is_caught(RGD_DESCENT_ERROR));
}

} // namespace
