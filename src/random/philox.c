#include "random/philox.h"

#include "random/normal.h"

void rgd_philox(const rgd_law *law, int64_t row, int64_t quad, uint32_t words[4]) {
    uint32_t c0 = (uint32_t)quad, c1 = law->stream, c2 = (uint32_t)row, c3 = (uint32_t)(row >> 32);
    uint32_t key0 = (uint32_t)law->seed, key1 = (uint32_t)(law->seed >> 32);
    for (int round = 0; round < RGD_PHILOX_ROUNDS; round++) {
        const uint64_t product0 = (uint64_t)c0 * RGD_PHILOX_MULTIPLIER_0;
        const uint64_t product1 = (uint64_t)c2 * RGD_PHILOX_MULTIPLIER_1;
        c0 = (uint32_t)(product1 >> 32) ^ c1 ^ key0;
        c1 = (uint32_t)product1;
        c2 = (uint32_t)(product0 >> 32) ^ c3 ^ key1;
        c3 = (uint32_t)product0;
        key0 += RGD_PHILOX_KEY_STEP_0;
        key1 += RGD_PHILOX_KEY_STEP_1;
    }
    words[0] = c0, words[1] = c1, words[2] = c2, words[3] = c3;
}

// Without the instruction, each fmaf is a call.
RGD_CLONED_FOR("fma") static void to_normals(const uint32_t words[4], float normals[4]) {
    for (int i = 0; i < 4; i += 2)
        rgd_normal_pair(words[i], words[i + 1], &normals[i], &normals[i + 1]);
}

void rgd_draw_row(const rgd_law *law, int64_t row, double *values) {
    const int64_t count = rgd_normals_per_row(law);
    row = rgd_shuffled(&law->order, row);
    int64_t squares = 0;
    float normals[4];
    for (int64_t i = 0; i < count; i++) {
        if (i % 4 == 0) {
            uint32_t words[4];
            rgd_philox(law, row, i / 4, words);
            to_normals(words, normals);
        }
        squares += rgd_fixed_square(normals[i % 4]);
        if (i < law->length)
            values[i] = normals[i % 4];
    }
    if (law->radius > 0) {
        const float scale = rgd_ball_scale(law->radius, (double)squares);
        for (int64_t i = 0; i < law->length; i++)
            values[i] = (float)values[i] * scale;
    }
    for (int64_t i = 0; i < law->length && law->bf16; i++)
        values[i] = rgd_from_bf16(rgd_to_bf16((float)values[i]));
}

void rgd_draw_uniform_row(const rgd_law *law, int64_t row, double *values) {
    uint32_t words[4];
    for (int64_t i = 0; i < law->length; i++) {
        if (i % 4 == 0)
            rgd_philox(law, row, i / 4, words);
        values[i] = (words[i % 4] + 0.5) * 0x1p-32;
    }
}

rgd_shuffle rgd_shuffle_of(uint64_t seed, int64_t count, int64_t set, int64_t epoch) {
    rgd_shuffle shuffle = {
        .count = count, .base = set * count, .half_bits = 4}; // fewer would mix poorly
    while (count > (int64_t)1 << 2 * shuffle.half_bits)
        shuffle.half_bits++;
    rgd_philox(&(rgd_law){.seed = seed, .stream = RGD_SHUFFLE_STREAM}, epoch, set, shuffle.keys);
    return shuffle;
}
