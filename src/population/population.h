// The exact loss and gradient of a teacher-student problem, at a cost that does not grow with the
// number of patches. Noise on the labels plays no part.
#pragma once

#include "population/rectifiers.h"

typedef struct {
    const rgd_data_set *data;
    bool smooth;
    rgd_rectifiers rectifiers;    // unless it is
    rgd_expectation teacher_part; // if it is
    double label_energy;          // E y^2
    double *workspaces;
} rgd_population;

// Why there is no formula for the problem, and what is nearest to it that has one; or null.
const char *rgd_population_obstacle(const rgd_data_set *data);

// `workers` threads may then evaluate at once. `data` must outlive it. Must be closed, whatever it
// returns.
rgd_status rgd_population_open(rgd_population *population, const rgd_data_set *data, int workers,
                               rgd_error *error);
void rgd_population_close(rgd_population *population);

// What rgd_population_open allocates.
double rgd_population_bytes(const rgd_data_set *data, int workers);

// The time of one evaluation, roughly, in the multiply-adds of a pass over samples.
double rgd_population_work(const rgd_data_set *data);

// Replaces a point of means: the gradient, and the first RGD_PASS_SLOTS slots.
void rgd_population_evaluate(const rgd_population *population, int worker, const double *point,
                             double *means);

// The loss alone, as worker 0.
double rgd_population_loss(const rgd_population *population, const double *point);
