// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), one counter at a time.
#pragma once

#include "random/law.h"

constexpr int RGD_PHILOX_ROUNDS = 10;
constexpr uint32_t RGD_PHILOX_MULTIPLIER_0 = 0xD2511F53;
constexpr uint32_t RGD_PHILOX_MULTIPLIER_1 = 0xCD9E8D57;
constexpr uint32_t RGD_PHILOX_KEY_STEP_0 = 0x9E3779B9;
constexpr uint32_t RGD_PHILOX_KEY_STEP_1 = 0xBB67AE85;

// The four words behind entries 4 quad to 4 quad + 3 of a row.
void rgd_philox(const rgd_law *law, int64_t row, int64_t quad, uint32_t words[4]);

// One row of the law, in plain scalar code.
void rgd_draw_row(const rgd_law *law, int64_t row, double *values);

// One row of uniforms on (0, 1), from the same words.
void rgd_draw_uniform_row(const rgd_law *law, int64_t row, double *values);

// The order of one epoch over one set of `count` rows.
rgd_shuffle rgd_shuffle_of(uint64_t seed, int64_t count, int64_t set, int64_t epoch);
