#include "emulator/gpu.h"

namespace emulator {
namespace {

std::mutex gpu_mutex;

} // namespace

LockedGpu::LockedGpu() : lock_(gpu_mutex) {}

Gpu *LockedGpu::operator->() const {
    // Never destroyed, because other static objects may own device memory.
    static Gpu *const gpu = new Gpu;
    return gpu;
}

void Gpu::finish_queue() {
    if (queue.empty())
        return;
    memory.set_accessible(true);
    for (const auto &work : queue)
        work();
    memory.set_accessible(false);
    queue.clear();
}

bool Gpu::call_fails() {
    if (++calls != failing_call)
        return false;
    // The caller may now abandon the host buffer of a queued copy. That is safe with CUDA, which
    // is done with pageable memory by this time.
    finish_queue();
    return true;
}

void set_thread_order(Order order) {
    const LockedGpu gpu;
    gpu->order = order;
    gpu->shuffle_seed = 0;
}

void fail_call(std::size_t n) {
    const LockedGpu gpu;
    gpu->failing_call = gpu->calls + n;
}

std::size_t call_count() {
    return LockedGpu()->calls;
}

std::size_t synchronisation_count() {
    return LockedGpu()->synchronisations;
}

std::size_t launch_count() {
    return LockedGpu()->launches;
}

std::size_t live_allocations() {
    return LockedGpu()->memory.allocation_count();
}

} // namespace emulator
