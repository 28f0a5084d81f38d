// The history of a training, at log-spaced steps, and its plot.
#pragma once

#include "descent/training.h"
#include "io/chart.h"
#include "population/population.h"

// The columns before the overlaps.
constexpr int RGD_TRACE_BASICS = 9;

typedef struct {
    const rgd_problem *problem;
    char *header;
    rgd_table table;
    double *row;
    rgd_population population; // for the test error, if there is a formula
    double spare_work;         // that it may still take
    double *in_own_units;      // room for a point, if the data are a user's
} rgd_trace;

// Makes the watcher that fills the trace. The problem's teacher must have been drawn.
rgd_status rgd_trace_begin(rgd_trace *trace, const rgd_problem *problem, rgd_watcher *watcher,
                           rgd_error *error);

// Adds a row that was saved, with so many columns.
void rgd_trace_restore(rgd_trace *trace, const double *values, int64_t columns);

// Puts the rows in order of run, then step.
rgd_status rgd_trace_end(rgd_trace *trace, rgd_error *error);

typedef struct {
    char title[480];
    rgd_figure figure;
} rgd_titled_figure;

// The figure points into the trace.
void rgd_trace_figure(const rgd_trace *trace, const char *title, rgd_titled_figure *titled);

void rgd_trace_release(rgd_trace *trace);
