// The exact loss and gradient of a teacher-student problem, at a cost that does not grow with the
// number of patches.
#pragma once

#include "population/lags.h"
#include "source/generator.h"

typedef struct {
    rgd_lags lags;
    double teacher_own;  // its part of the loss, which no step changes
    double label_energy; // E y^2
    double *memory;
    double *workspaces;
    int64_t workspace_length;
} rgd_population;

// `workers` threads may then evaluate at once. Must be closed, whatever it returns.
rgd_status rgd_population_open(rgd_population *population, const rgd_data_set *data, int workers,
                               rgd_error *error);
void rgd_population_close(rgd_population *population);

// What rgd_population_open allocates.
double rgd_population_bytes(const rgd_data_set *data, int workers);

// The time of one evaluation, roughly, in the multiply-adds of a pass over samples.
double rgd_population_work(const rgd_data_set *data);

// Replaces a column of means: the gradient, and the first RGD_PASS_SLOTS slots.
void rgd_population_evaluate(const rgd_population *population, int worker, const double *point,
                             double *means);

// The loss alone, as worker 0.
double rgd_population_loss(const rgd_population *population, const double *point);
