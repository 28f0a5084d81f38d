#include "backend/threads.h"

#include <omp.h>

// OpenMP keeps a team for each caller, and this is what is known of it. No result depends on it.
static thread_local struct {
    int64_t patience; // entries
    int size;
} team = {.patience = 1 << 26};

// A new team can take several of the scheduler's ticks to spread over the cores, which is longer
// than a small job. So a caller does about that much work alone first.
static bool is_worth_a_team(int64_t work) {
    team.patience = rgd_max(0, team.patience - work);
    return team.patience == 0;
}

void rgd_share_out(const rgd_backend *backend, int64_t items, int64_t work, rgd_parallel_task *task,
                   const void *context) {
    if (rgd_backend_failed(backend))
        return;
    const int allowed = backend->engine.threads;
    const int wanted = (int)rgd_min(rgd_min(allowed, items), work / RGD_WORTH_A_THREAD);
    // Even a team of one costs OpenMP a tenth of a small problem's step.
    if (wanted <= 1 || !is_worth_a_team(work)) {
        task(context, (rgd_range){0, items}, 0);
        return;
    }
    // Idle threads stay in it: GCC's OpenMP would end them, and start new ones for the next task.
    team.size = (int)rgd_clamp(team.size, wanted, allowed);
#pragma omp parallel num_threads(team.size)
    {
        const int shares = (int)rgd_min(wanted, omp_get_num_threads()),
                  thread = omp_get_thread_num();
        if (thread < shares)
            task(context, rgd_part(items, shares, thread), thread);
    }
}
