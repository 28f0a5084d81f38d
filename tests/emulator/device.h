// The CUDA language, as far as the kernels use it, for a host compiler.
#pragma once

#include "emulator/fault.h"
#include "emulator/grid.h"

#include <cuda_runtime.h>
// Declares a threadIdx and a blockDim of its own, so it must precede the macros below.
#include <curand_kernel.h>

#include <cstdint>
#include <cstring>
#include <functional>
#include <tuple>
#include <type_traits>

// NVIDIA's headers already define __global__, __device__, __host__ and __forceinline__.
#define __launch_bounds__(...)

// One block runs at a time, so a static serves them all. The tag goes into the symbol's name,
// where static_shared.ld finds it: gcc ignores a section attribute inside a template.
#undef __shared__
#define __shared__ __attribute__((abi_tag("emulated_shared"))) static

// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot be parenthesised.
#define DYNAMIC_SHARED(type, name)                                                                 \
    type *const name = static_cast<type *>(::emulator::this_thread().dynamic_shared)
// NOLINTEND(bugprone-macro-parentheses)

#define threadIdx (::emulator::this_thread().thread_index)
#define blockIdx (::emulator::this_thread().block_index)
#define blockDim (::emulator::this_thread().block_size)
#define gridDim (::emulator::this_thread().grid_size)

namespace emulator {

cudaError_t submit(const void *kernel, dim3 grid, dim3 block, size_t shared_bytes, bool together,
                   std::function<void()> call);

template <typename... Parameters, typename... Arguments>
cudaError_t submit_call(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t shared_bytes,
                        bool together, Arguments... arguments) {
    static_assert((std::is_trivially_copyable_v<Parameters> && ...), "parameters travel as bytes");
    const std::tuple<Parameters...> parameters(arguments...);
    return submit(reinterpret_cast<const void *>(kernel), grid, block, shared_bytes, together,
                  [kernel, parameters] { std::apply(kernel, parameters); });
}

} // namespace emulator

template <typename... Parameters, typename... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t shared_bytes,
                   cudaStream_t /*stream*/, Arguments... arguments) {
    return emulator::submit_call(kernel, grid, block, shared_bytes, false, arguments...);
}

template <typename... Parameters, typename... Arguments>
cudaError_t launch_together(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                            size_t shared_bytes, cudaStream_t /*stream*/, Arguments... arguments) {
    return emulator::submit_call(kernel, grid, block, shared_bytes, true, arguments...);
}

inline void __nanosleep(unsigned /*nanoseconds*/) {
    emulator::wait_for_other_blocks();
}

template <typename... Parameters>
cudaError_t cudaFuncSetAttribute(void (*kernel)(Parameters...), cudaFuncAttribute attribute,
                                 int value) {
    return cudaFuncSetAttribute(reinterpret_cast<const void *>(kernel), attribute, value);
}

inline void __syncthreads(int line = __builtin_LINE()) {
    emulator::wait_for_block(line);
}

inline void __syncwarp(unsigned mask = ~0U) {
    emulator::exchange_in_warp(mask, 0, 0);
}

template <typename T>
T __shfl_sync(unsigned mask, T value, unsigned source, unsigned width = emulator::warp_size) {
    static_assert(sizeof(T) == 4 || sizeof(T) == 8);
    const unsigned segment = emulator::this_thread().lane / width * width;
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    bits = emulator::exchange_in_warp(mask, bits, segment + source % width);
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, unsigned flip, unsigned width = emulator::warp_size) {
    // A lane whose partner lies in a later segment keeps its own value.
    const unsigned lane = emulator::this_thread().lane;
    const unsigned partner = lane ^ flip;
    return __shfl_sync(mask, value, partner / width > lane / width ? lane : partner);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    const std::uint64_t bytes = std::uint64_t{high} << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; ++i)
        result |= static_cast<unsigned>(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

template <typename T>
T __ldg(const T *address) {
    // Volatile, or the compiler would take the alignment for granted.
    const volatile auto bits = reinterpret_cast<std::uintptr_t>(address);
    if (bits % alignof(T) != 0)
        emulator::fault("misaligned load");
    return *address;
}

template <typename T>
T __ldcs(const T *address) {
    return __ldg(address);
}
