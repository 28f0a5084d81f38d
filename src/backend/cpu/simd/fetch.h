// Prefetching. The first-level cache can wait for only a few lines at once, too few to keep memory
// busy during arithmetic. So rows from memory are also fetched much earlier, into the second.
#pragma once

#include "backend/cpu/simd/vector.h"
#include "model/pass.h"

// Entries: a cache line, and how far ahead of a stream the first and second level are filled.
constexpr int LINE_SAMPLES = 64 / sizeof(sample);
constexpr int NEAR = 4 * LINE_SAMPLES;
constexpr int FAR = 32 * LINE_SAMPLES;

typedef enum { SECOND_LEVEL = 2, FIRST_LEVEL = 3 } cache_level; // as the builtin numbers them

// Fetching far is known to pay only on Zen 4, so the builds for older processors go without.
#ifdef __AVX512F__
constexpr bool FAR_PAYS = true;
#else
constexpr bool FAR_PAYS = false;
#endif

static inline bool is_from_memory(const rgd_pass *pass) {
    return pass->rows * rgd_input_length(&pass->model) > (16 << 20) / (int)sizeof(sample);
}

static inline bool should_fetch_far(const rgd_pass *pass) {
    return FAR_PAYS && is_from_memory(pass);
}

SPECIALISED void fetch(const cache_level level, const sample *line) {
    if (level == FIRST_LEVEL) // the builtin wants a literal, even unoptimised
        __builtin_prefetch(line, 0, FIRST_LEVEL);
    else
        __builtin_prefetch(line, 0, SECOND_LEVEL);
}

SPECIALISED void fetch_span(const cache_level level, const sample *start, const int count) {
    UNROLL
    for (int t = 0; t < count; t += LINE_SAMPLES)
        fetch(level, start + t);
}

// The lines that start at entries `from` to `to` of LANES rows.
SPECIALISED void fetch_rows(const cache_level level, const sample *x, const int64_t *offsets,
                            int64_t from, int64_t to) {
    for (int64_t t = rgd_round_up(from, LINE_SAMPLES); t < to; t += LINE_SAMPLES) {
        UNROLL
        for (int i = 0; i < LANES; i++)
            fetch(level, x + offsets[i] + t);
    }
}
