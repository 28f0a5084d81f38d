// Which samples each step of a descent takes, and which of them are kept.
#pragma once

#include "base/portable.h"
#include "base/range.h"

// All zeros is plain descent on one fixed set, in one process, with nothing kept.
typedef struct {
    int64_t batch;       // samples a step; 0 for the whole set
    int64_t fresh_every; // steps for which a set lasts; 0 for ever
    int rank, ranks;     // this process's place among those that share each step's samples
    int64_t kept;        // how many of its rows are stored; the rest are drawn again in each pass
    bool sleeps;         // rows may; only for whole passes over one set
} rgd_schedule;

// This process's share of `count` things.
static inline rgd_range rgd_share(const rgd_schedule *schedule, int64_t count) {
    return rgd_part(count, rgd_max(1, schedule->ranks), schedule->rank);
}

// Set e of n samples is rows e n and on.
static inline int64_t rgd_set_at(const rgd_schedule *schedule, int64_t step) {
    return schedule->fresh_every ? step / schedule->fresh_every : 0;
}
