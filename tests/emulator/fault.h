// How the emulator exposes undefined behaviour.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace emulator {

// Fills whatever CUDA leaves undefined: repeated, it is a NaN in every floating-point format.
constexpr unsigned char undefined_byte = 0xff;

[[noreturn]] inline void fault(const char *what) {
    std::fprintf(stderr, "CUDA emulator: %s\n", what);
    std::abort();
}

} // namespace emulator
