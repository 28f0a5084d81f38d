// Memory that is kept from one problem for the next, since faulting pages in costs as much as
// drawing samples into them.
#include "backend/cpu/context.h"
#include "backend/host_memory.h"

#include <malloc.h>
#include <stdlib.h>

constexpr int WORTH_KEEPING = 1 << 17; // bytes

void rgd_cpu_free_spares(cpu_backend *cpu) {
    for (int i = 0; i < RGD_LENGTH(cpu->spares); i++)
        free(cpu->spares[i]), cpu->spares[i] = nullptr;
}

// A size that no spare has means another kind of problem, so they go before more is taken.
void *rgd_cpu_allocate(rgd_backend *backend, int64_t bytes) {
    cpu_backend *cpu = (cpu_backend *)backend;
    if (!backend->recycles || bytes < WORTH_KEEPING || rgd_backend_failed(backend))
        return rgd_host_allocate(backend, bytes);
    for (int i = 0; i < RGD_LENGTH(cpu->spares); i++) {
        void *spare = cpu->spares[i];
        const int64_t excess = (int64_t)malloc_usable_size(spare) - bytes;
        if (excess >= 0 && excess <= bytes / 8) {
            cpu->spares[i] = nullptr;
            return spare;
        }
    }
    rgd_cpu_free_spares(cpu);
    return rgd_host_allocate(backend, bytes);
}

void rgd_cpu_release(rgd_backend *backend, void *memory) {
    cpu_backend *cpu = (cpu_backend *)backend;
    for (int i = 0; i < RGD_LENGTH(cpu->spares) && backend->recycles &&
                    malloc_usable_size(memory) >= WORTH_KEEPING;
         i++)
        if (!cpu->spares[i]) {
            cpu->spares[i] = memory;
            return;
        }
    free(memory);
}
