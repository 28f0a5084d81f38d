// The pieces of CUDA that a host compiler cannot parse, spelled so that the tests'
// emulator can supply its own and compile every kernel unchanged.
#pragma once

#ifdef __CUDACC__

#include <cuda_runtime.h>

#define DYNAMIC_SHARED(type, name)                                                                 \
    extern __shared__ __align__(16) unsigned char name##_bytes[];                                  \
    type *const name = reinterpret_cast<type *>(name##_bytes)

template <typename... Parameters, typename... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t shared_bytes,
                   cudaStream_t stream, Arguments... arguments) {
    const cudaLaunchConfig_t config = {grid, block, shared_bytes, stream, nullptr, 0};
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

// All the blocks run at once, so they may wait for each other.
template <typename... Parameters, typename... Arguments>
cudaError_t launch_together(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                            size_t shared_bytes, cudaStream_t stream, Arguments... arguments) {
    cudaLaunchAttribute together = {cudaLaunchAttributeCooperative};
    together.val.cooperative = 1;
    const cudaLaunchConfig_t config = {grid, block, shared_bytes, stream, &together, 1};
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

#else
#include "emulator/device.h"
#endif
