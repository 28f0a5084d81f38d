// Stand-ins for the CUDA runtime.
#include "emulator/device.h"
#include "emulator/gpu.h"

#include <climits>
#include <cstring>
#include <utility>
#include <vector>

using emulator::LockedGpu;

struct CUstream_st {};

namespace {

constexpr size_t default_shared_bytes = 48 << 10;
constexpr size_t opt_in_shared_bytes = 99 << 10;
constexpr int multiprocessors = 5; // Two crews of two, and one left over.
constexpr dim3 max_grid(INT_MAX, 65535, 65535);
constexpr dim3 max_block(1024, 1024, 64);

thread_local cudaError_t last_error = cudaSuccess;

cudaError_t fail(cudaError_t error = cudaErrorUnknown) {
    return last_error = error;
}

bool fits(dim3 size, dim3 limit) {
    return size.x >= 1 && size.y >= 1 && size.z >= 1 && size.x <= limit.x && size.y <= limit.y &&
           size.z <= limit.z;
}

} // namespace

cudaError_t cudaGetLastError() {
    return std::exchange(last_error, cudaSuccess);
}

const char *cudaGetErrorString(cudaError_t error) {
    switch (error) {
    case cudaSuccess:
        return "no error";
    case cudaErrorInvalidValue:
        return "invalid argument";
    case cudaErrorMemoryAllocation:
        return "out of memory";
    case cudaErrorInvalidConfiguration:
        return "invalid configuration argument";
    case cudaErrorInvalidDevice:
        return "invalid device ordinal";
    default:
        return "unknown error";
    }
}

cudaError_t cudaGetDeviceCount(int *count) {
    if (LockedGpu()->call_fails())
        return fail();
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device) {
    if (LockedGpu()->call_fails())
        return fail();
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    if (LockedGpu()->call_fails())
        return fail();
    return device == 0 ? cudaSuccess : fail(cudaErrorInvalidDevice);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    if (LockedGpu()->call_fails())
        return fail();
    if (device != 0)
        return fail(cudaErrorInvalidDevice);
    *properties = {};
    std::snprintf(properties->name, sizeof properties->name, "emulator");
    properties->major = 9;
    properties->minor = 0;
    properties->multiProcessorCount = multiprocessors;
    properties->warpSize = emulator::warp_size;
    properties->maxThreadsPerBlock = emulator::max_block_threads;
    properties->maxThreadsPerMultiProcessor = 2 * emulator::max_block_threads;
    properties->totalGlobalMem = emulator::Memory::capacity;
    properties->sharedMemPerBlock = default_shared_bytes;
    properties->sharedMemPerBlockOptin = opt_in_shared_bytes;
    properties->sharedMemPerMultiprocessor = opt_in_shared_bytes + 1024;
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    const LockedGpu gpu;
    if (gpu->call_fails())
        return fail();
    *free = gpu->memory.free_bytes();
    *total = emulator::Memory::capacity;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **address, size_t bytes) {
    const LockedGpu gpu;
    if (gpu->call_fails())
        return fail(cudaErrorMemoryAllocation);
    *address = bytes == 0 ? nullptr : gpu->memory.allocate(bytes);
    return *address || bytes == 0 ? cudaSuccess : fail(cudaErrorMemoryAllocation);
}

cudaError_t cudaFree(void *address) {
    const LockedGpu gpu;
    if (address) {
        gpu->finish_queue();
        // Not an error code, because nobody checks what cudaFree returns.
        if (!gpu->memory.release(address))
            emulator::fault("cudaFree of an address that is not allocated");
    }
    return gpu->call_fails() ? fail() : cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *address) {
    const LockedGpu gpu;
    if (gpu->call_fails())
        return fail();
    *attributes = {};
    if (gpu->memory.holds(address)) {
        attributes->type = cudaMemoryTypeDevice;
        attributes->devicePointer = const_cast<void *>(address);
    } else {
        attributes->type = cudaMemoryTypeUnregistered;
        attributes->device = cudaInvalidDeviceId;
        attributes->hostPointer = const_cast<void *>(address);
    }
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t /*stream*/) {
    const LockedGpu gpu;
    if (gpu->call_fails())
        return fail();
    if (bytes == 0)
        return cudaSuccess;
    const bool to_device = gpu->memory.holds(to);
    const bool from_device = gpu->memory.holds(from);
    const cudaMemcpyKind direction =
        from_device ? (to_device ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost)
                    : (to_device ? cudaMemcpyHostToDevice : cudaMemcpyHostToHost);
    if (!to || !from || (kind != cudaMemcpyDefault && kind != direction) ||
        (to_device && !gpu->memory.holds(to, bytes)) ||
        (from_device && !gpu->memory.holds(from, bytes)))
        return fail(cudaErrorInvalidValue);

    if (from_device) {
        gpu->queue.emplace_back([=] { std::memcpy(to, from, bytes); });
    } else if (to_device) {
        const char *const first = static_cast<const char *>(from);
        gpu->queue.emplace_back([to, staged = std::vector<char>(first, first + bytes)] {
            std::memcpy(to, staged.data(), staged.size());
        });
    } else {
        gpu->finish_queue();
        std::memcpy(to, from, bytes);
    }
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *address, int value, size_t bytes, cudaStream_t /*stream*/) {
    const LockedGpu gpu;
    if (gpu->call_fails())
        return fail();
    if (bytes == 0)
        return cudaSuccess;
    if (!gpu->memory.holds(address, bytes))
        return fail(cudaErrorInvalidValue);
    gpu->queue.emplace_back([=] { std::memset(address, value, bytes); });
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned /*flags*/) {
    if (LockedGpu()->call_fails())
        return fail();
    *stream = new CUstream_st;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    if (!stream)
        emulator::fault("cudaStreamDestroy of the default stream");
    delete stream;
    return LockedGpu()->call_fails() ? fail() : cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
    const LockedGpu gpu;
    ++gpu->synchronisations;
    gpu->finish_queue();
    return gpu->call_fails() ? fail() : cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
    return cudaStreamSynchronize(nullptr);
}

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value) {
    const LockedGpu gpu;
    if (gpu->call_fails())
        return fail();
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
        emulator::fault("this function attribute is not emulated");
    if (value < 0 || static_cast<size_t>(value) > opt_in_shared_bytes)
        return fail(cudaErrorInvalidValue);
    gpu->dynamic_shared_opt_ins[kernel] = static_cast<size_t>(value);
    return cudaSuccess;
}

cudaError_t emulator::submit(const void *kernel, dim3 grid, dim3 block, size_t shared_bytes,
                             bool together, std::function<void()> call) {
    const LockedGpu gpu;
    if (gpu->call_fails())
        return fail();
    if (!fits(grid, max_grid) || !fits(block, max_block) ||
        block.x * block.y * block.z > max_block_threads)
        return fail(cudaErrorInvalidConfiguration);
    if (together && grid.x * grid.y * grid.z > multiprocessors)
        return fail(cudaErrorCooperativeLaunchTooLarge);
    const auto opt_in = gpu->dynamic_shared_opt_ins.find(kernel);
    const bool opted_in = opt_in != gpu->dynamic_shared_opt_ins.end();
    if (shared_bytes > (opted_in ? opt_in->second : default_shared_bytes))
        return fail(cudaErrorInvalidValue);

    const size_t shared_limit = opted_in ? opt_in_shared_bytes : default_shared_bytes;
    Grid work{grid,     block,      shared_bytes,        shared_limit,
              together, gpu->order, ++gpu->shuffle_seed, std::move(call)};
    gpu->queue.emplace_back([work = std::move(work)] { run(work); });
    ++gpu->launches;
    return cudaSuccess;
}
