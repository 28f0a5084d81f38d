#include "backend/cpu/threads.h"

#include "base/machine.h"

#include <omp.h>

// A new team can take several of the scheduler's ticks to spread over the cores, which is longer
// than a small job. So a caller works alone for about as long before it starts its team, which
// OpenMP then keeps for it. No result depends on this.
static _Thread_local double patience = 8e-3; // seconds

void rgd_cpu_share_out(int threads, int64_t count, parallel_task *task, const void *context) {
    int64_t first = 0;
    for (; first < count && patience > 0; first++) {
        const double start = rgd_seconds();
        task(context, first, 0);
        patience -= rgd_seconds() - start;
    }
    if (first == count)
        return;
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int64_t index = first; index < count; index++)
        task(context, index, omp_get_thread_num());
}
