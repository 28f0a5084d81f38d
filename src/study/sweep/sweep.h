// A grid, its trials, and what has come of them so far.
#pragma once

#include "backend/backend.h"
#include "study/sweep/grid.h"

#include <stdio.h>

typedef struct {
    int64_t runs;      // in each trial
    int64_t first_run; // its place among the sweep's
    int64_t samples;   // as resolved; 0 where there are none
    rgd_engine engine; // as asked for
    int64_t abreast;   // how many of its trials may be in memory at once
    bool on_gpu;
    bool has_errors; // its weights can be compared with a teacher's
    bool has_tests;  // no verdict can rest on them, so its population losses are worked out
    int64_t kept, lazy_directions; // as the memory allowed
} rgd_cell;

typedef struct {
    rgd_grid grid;
    int64_t trials; // in each cell
    rgd_cell *cells;
    rgd_run *runs; // RGD_RUNNING until their trial is done
    int64_t run_count, trials_done;
    bool has_errors, has_tests; // some cell has
    FILE *journal;              // trials.csv, while the sweep runs; null without --out
} rgd_sweep_state;

static inline rgd_run *rgd_trial_runs(const rgd_sweep_state *sweep, int64_t cell, int64_t trial) {
    return sweep->runs + sweep->cells[cell].first_run + trial * sweep->cells[cell].runs;
}

static inline bool rgd_trial_is_done(const rgd_sweep_state *sweep, int64_t cell, int64_t trial) {
    return rgd_trial_runs(sweep, cell, trial)->stop != RGD_RUNNING;
}

// plan.c: refuses a malformed grid or an impossible cell. Must be closed, whatever it returns.
rgd_status rgd_sweep_open(rgd_sweep_state *sweep, const rgd_settings *settings,
                          const rgd_observer *observer, rgd_error *error);
void rgd_sweep_close(rgd_sweep_state *sweep);

bool rgd_same_engine(const rgd_engine *a, const rgd_engine *b);

// Keeps a back end if it was opened for the same engine, and otherwise replaces it.
typedef struct {
    rgd_backend *backend;
    rgd_engine asked;
} rgd_backend_slot;
rgd_status rgd_backend_for(rgd_backend_slot *slot, rgd_engine engine, const rgd_observer *observer,
                           rgd_error *error);

// runner.c: runs those that are not yet done of the trials `first`, `first + step`, and so on below
// `end`. Trials are counted through the cells.
rgd_status rgd_run_trials(rgd_sweep_state *sweep, int64_t first, int64_t step, int64_t end,
                          const rgd_observer *observer, rgd_error *error);

// rounds.c: runs all that are not yet done, shared out among the settings' team.
rgd_status rgd_sweep_run(rgd_sweep_state *sweep, const rgd_observer *observer, rgd_error *error);

// journal.c: trials.csv, and sweep.json, which says what it belongs to.
// Under --resume, first takes over the trials that the folder holds.
rgd_status rgd_journal_open(rgd_sweep_state *sweep, rgd_error *error);
rgd_status rgd_journal_append(rgd_sweep_state *sweep, int64_t cell, int64_t trial,
                              rgd_error *error);
// Puts the rows in order.
rgd_status rgd_journal_close(rgd_sweep_state *sweep, rgd_error *error);
// The whole of trials.csv, in that order.
void rgd_write_trials(FILE *csv, const rgd_sweep_state *sweep);

// The columns that say which cell a row is of: their names, and one cell's values. Each ends with
// a comma. An axis of multiples of --dim has two: the count, and the multiple.
void rgd_write_axis_names(FILE *csv, const rgd_grid *grid);
void rgd_write_axis_values(FILE *csv, const rgd_sweep_state *sweep, int64_t cell);
