// The history of a training, at log-spaced steps, and its plot.
#pragma once

#include "descent/training.h"
#include "io/table.h"
#include "population/population.h"

enum { RGD_TRACE_COLUMNS = 9 };

typedef struct {
    const rgd_problem *problem;
    rgd_table table;
    rgd_population population; // of a sampled problem, for the test error
    double spare_work;         // that it may still take
} rgd_trace;

// The watcher that fills the trace. The problem's teacher must have been drawn.
rgd_watcher rgd_trace_begin(rgd_trace *trace, const rgd_problem *problem);

// Puts the rows in order of run, then step.
rgd_status rgd_trace_end(rgd_trace *trace, rgd_error *error);

rgd_status rgd_trace_plot(const rgd_trace *trace, const char *title, const char *folder,
                          const char *name, rgd_error *error);

void rgd_trace_release(rgd_trace *trace);
