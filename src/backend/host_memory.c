#include "backend/host_memory.h"

#include "base/error.h"
#include "base/machine.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

constexpr int CACHE_LINE = 64;
constexpr int HUGE_PAGE = 2 << 20;

double rgd_host_free_bytes(rgd_backend *) {
    return rgd_host_memory();
}

void *rgd_host_allocate(rgd_backend *backend, int64_t bytes) {
    if (rgd_backend_failed(backend))
        return nullptr;
    const bool huge = bytes >= 2L * HUGE_PAGE;
    void *memory;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : CACHE_LINE, (size_t)bytes) != 0) {
        rgd_describe(&backend->failure, RGD_FAILURE, "out of memory: could not allocate %s",
                     rgd_size((double)bytes).text);
        return nullptr;
    }
    if (huge) // fewer page faults and TLB misses; only a hint
        madvise(memory, (size_t)bytes, MADV_HUGEPAGE);
    return memory;
}

void rgd_host_release(rgd_backend *, void *memory) {
    free(memory);
}

void rgd_host_clear(rgd_backend *backend, void *memory, int64_t bytes) {
    if (!rgd_backend_failed(backend))
        memset(memory, 0, (size_t)bytes);
}

void rgd_host_copy(rgd_backend *backend, void *to, const void *from, int64_t bytes) {
    if (!rgd_backend_failed(backend))
        memcpy(to, from, (size_t)bytes);
}
