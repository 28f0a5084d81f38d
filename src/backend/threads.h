// Shares the host's work among a back end's threads.
#pragma once

#include "backend/backend.h"
#include "base/range.h"

constexpr int RGD_WORTH_A_THREAD = 1 << 15; // entries

typedef void rgd_parallel_task(const void *context, rgd_range share, int thread);

// Gives a share of the items to each of as many threads as `work`, the entries of them all, is
// worth. There are no more threads than items, and none after a failure.
void rgd_share_out(const rgd_backend *backend, int64_t items, int64_t work, rgd_parallel_task *task,
                   const void *context);
