// One step of descent, entry by entry, so that a host loop and a block of threads can share it.
//
// A run keeps the point that it last evaluated beside the one that it will evaluate next. Whenever
// the host looks, `point` and the run's loss therefore belong together.
#pragma once

#include "model/pass.h"

typedef struct {
    rgd_model model;
    rgd_stop_rule rule;
    double step, bias_step;
    double sample_weight; // turns sums into means
    int64_t columns;
    const double *sums; // taken at `next`
    double *point, *next;
    void *weights; // `next` in the working precision, which is what a pass reads
    rgd_run_state *runs;
} rgd_update;

// All that it takes to step a problem whose samples are in memory.
typedef struct {
    rgd_pass pass;
    rgd_update update;
} rgd_stepping;

// Judges a column, given the squared length of the first `dim` entries of its sums.
RGD_SHARED void rgd_judge_column(const rgd_update *update, int64_t column, double squared_sums) {
    const rgd_model *model = &update->model;
    const double *sums = update->sums + column * rgd_column_length(model);
    const double bias_sum = model->bias ? sums[rgd_slot(model, RGD_BIAS)] : 0;
    const double weight = update->sample_weight;
    rgd_judge(&update->rule, &update->runs[column],
              0.5 * weight * sums[rgd_slot(model, RGD_SQUARED_ERRORS)],
              weight * weight * (squared_sums + bias_sum * bias_sum),
              sums[rgd_slot(model, RGD_ACTIVE)] > 0);
}

// Moves one entry on, and returns its new value.
RGD_SHARED double rgd_step_entry(const rgd_update *update, int64_t entry, double step) {
    const double point = update->next[entry];
    update->point[entry] = point;
    return update->next[entry] = point - step * update->sample_weight * update->sums[entry];
}
