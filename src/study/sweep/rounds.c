// A team takes a sweep a round of trials at a time. After each round every process has all the
// results, and the one that writes files adds them to its journal.
#include "study/sweep/sweep.h"

#include "base/error.h"
#include "source/shared.h"

#include <math.h>
#include <stdlib.h>

enum { STOP, STEPS, LOSS, ERROR, RECOVERED, HAS_VERDICT, POPULATION_LOSS, FIELDS };
// Trials for each process.
constexpr int ROUND_ON_CPU = 32;
constexpr int ROUND_ON_GPU = 256;

static rgd_run *runs_at(const rgd_sweep_state *sweep, int64_t trial) {
    return trial < sweep->grid.cells * sweep->trials
               ? rgd_trial_runs(sweep, trial / sweep->trials, trial % sweep->trials)
               : sweep->runs + sweep->run_count;
}

static void pack(const rgd_sweep_state *sweep, int64_t trial, double *values) {
    for (const rgd_run *run = runs_at(sweep, trial); run < runs_at(sweep, trial + 1);
         run++, values += FIELDS) {
        values[STOP] = run->stop, values[STEPS] = (double)run->steps,
        values[RECOVERED] = run->recovered, values[HAS_VERDICT] = run->has_verdict;
        values[LOSS] = run->loss, values[ERROR] = run->error,
        values[POPULATION_LOSS] = run->population_loss;
    }
}

static rgd_status adopt(rgd_sweep_state *sweep, int64_t trial, const double *values,
                        rgd_error *error) {
    if (runs_at(sweep, trial)->stop != RGD_RUNNING || values[STOP] == RGD_RUNNING)
        return RGD_OK;
    for (rgd_run *run = runs_at(sweep, trial); run < runs_at(sweep, trial + 1);
         run++, values += FIELDS)
        *run = (rgd_run){(rgd_stop)values[STOP], (int64_t)values[STEPS], values[LOSS],
                         values[ERROR],          values[RECOVERED] != 0, values[HAS_VERDICT] != 0,
                         values[POPULATION_LOSS]};
    sweep->trials_done++;
    return sweep->journal
               ? rgd_journal_append(sweep, trial / sweep->trials, trial % sweep->trials, error)
               : RGD_OK;
}

// Spreads the results of a round's trials from the process that ran each, or else from the leader.
// *cancelled becomes true for all if it is for any.
static rgd_status exchange(rgd_sweep_state *sweep, int64_t first, int64_t end, bool from_leader,
                           bool *cancelled, rgd_error *error) {
    const rgd_team *team = &sweep->grid.base->team;
    const rgd_run *base = runs_at(sweep, first);
    const int64_t count = (runs_at(sweep, end) - base) * FIELDS;
    double *values = calloc((size_t)count + 1, sizeof *values);
    if (!values)
        return RGD_NO_MEMORY(error);
    for (int64_t trial = first; trial < end; trial++)
        if (team->rank == (from_leader ? 0 : trial % team->size))
            pack(sweep, trial, values + (runs_at(sweep, trial) - base) * FIELDS);
    values[count] = *cancelled;
    rgd_status status = rgd_team_sum(team, values, count + 1, error);
    *cancelled = values[count] > 0;
    for (int64_t trial = first; trial < end && status == RGD_OK; trial++)
        status = adopt(sweep, trial, values + (runs_at(sweep, trial) - base) * FIELDS, error);
    free(values);
    return status;
}

rgd_status rgd_sweep_run(rgd_sweep_state *sweep, const rgd_observer *observer, rgd_error *error) {
    const rgd_team *team = &sweep->grid.base->team;
    const int64_t trials = sweep->grid.cells * sweep->trials;
    if (team->size <= 1)
        return rgd_run_trials(sweep, 0, 1, trials, observer, error);

    double round = sweep->cells[0].on_gpu ? ROUND_ON_GPU : ROUND_ON_CPU;
    RGD_TRY(rgd_team_sum(team, &round, 1, error));
    const int64_t length = rgd_round_up((int64_t)round, team->size);
    bool cancelled = false;
    for (int64_t first = 0; first < trials && !cancelled; first += length) {
        const int64_t end = rgd_min(first + length, trials);
        if (sweep->grid.base->resume) // only the leader has read the journal
            RGD_TRY(exchange(sweep, first, end, true, &cancelled, error));
        const rgd_status status =
            rgd_run_trials(sweep, first + team->rank, team->size, end, observer, error);
        if (status != RGD_OK && status != RGD_INTERRUPTED)
            return status;
        cancelled = status == RGD_INTERRUPTED;
        RGD_TRY(exchange(sweep, first, end, false, &cancelled, error));
    }
    return cancelled ? RGD_FAIL(error, RGD_INTERRUPTED, "interrupted while sweeping") : RGD_OK;
}
