// What a source keeps so that rows can sleep; see model/sleep.h.
#pragma once

#include "backend/backend.h"

// Where no row ever sleeps, an rgd_sleepers of zeros will do for all of these.
rgd_sleepers rgd_sleepers_open(rgd_backend *backend, const rgd_model *model, int64_t rows);
void rgd_sleepers_close(rgd_backend *backend, rgd_sleepers *sleepers);

// Takes the norms of some rows, which begin at row `first`.
void rgd_measure_sleepers(rgd_backend *backend, rgd_sleepers *sleepers, int64_t first,
                          const rgd_pass *part);

// Before a pass over all the rows: raises the heights for its weights, which may be any. Returns
// them, or null if the pass is one that reads every row.
void *rgd_rouse(rgd_backend *backend, rgd_sleepers *sleepers, const rgd_pass *query);
