#include "backend/cpu/threads.h"

#include <omp.h>

// A new team can take several of the scheduler's ticks to spread over the cores, which is longer
// than a small job. So a caller does about that much work alone before it starts its team, which
// OpenMP then keeps for it. No result depends on this.
static _Thread_local int64_t patience = 1 << 26; // entries

bool rgd_cpu_has_team(int64_t work) {
    patience = rgd_max(0, patience - work);
    return patience == 0;
}

void rgd_cpu_share_out(int threads, int64_t count, parallel_task *task, const void *context) {
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int64_t index = 0; index < count; index++)
        task(context, index, omp_get_thread_num());
}
