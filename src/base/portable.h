// Spellings for code that both the C host and the CUDA kernels include.
#pragma once

#include <stdint.h>

#ifdef __CUDACC__
#define RGD_SHARED static inline __host__ __device__
#else
#define RGD_SHARED static inline
#endif

// A function of the working precision: a template in C++; in C, the includer defines `real`.
#ifdef __cplusplus
#define RGD_SHARED_OVER_REAL                                                                       \
    template <typename real>                                                                       \
    RGD_SHARED
#else
#define RGD_SHARED_OVER_REAL RGD_SHARED
#endif

// Unrolls a loop of constant length, so that the arrays it indexes can live in registers.
#if defined(__CUDACC__) || defined(__clang__)
#define UNROLL _Pragma("unroll")
#elif defined(__cplusplus)
#define UNROLL
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif

// Builds a function a second time with an x86 extension, and lets the loader choose. It must be
// static, since a cloned function is exported whatever its visibility.
#ifdef __x86_64__
#define RGD_CLONED_FOR(extension) __attribute__((target_clones(extension, "default")))
#else
#define RGD_CLONED_FOR(extension)
#endif

#define RGD_LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

RGD_SHARED int64_t rgd_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

RGD_SHARED int64_t rgd_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

RGD_SHARED int64_t rgd_clamp(int64_t value, int64_t low, int64_t high) {
    return rgd_max(low, rgd_min(value, high));
}

RGD_SHARED int64_t rgd_ceil_div(int64_t value, int64_t divisor) {
    return (value + divisor - 1) / divisor;
}

RGD_SHARED int64_t rgd_round_up(int64_t value, int64_t multiple) {
    return rgd_ceil_div(value, multiple) * multiple;
}
