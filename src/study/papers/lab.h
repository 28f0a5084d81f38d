// What an experiment works with: the product's own engine, a list of findings, a table, a figure.
#pragma once

#include "base/error.h"
#include "descent/estimate.h"
#include "descent/training.h"
#include "io/chart.h"

typedef enum { RGD_AT_LEAST, RGD_AT_MOST, RGD_WITHIN } rgd_relation;

// "measured is at least / at most / within `tolerance` of predicted". A NaN never holds.
typedef struct {
    const char *claim; // copied
    rgd_relation relation;
    double predicted, measured, tolerance;
    // The paper's wording, where that is known to be wrong or lucky. It is reported as it comes
    // out, and does not decide the experiment; a corrected finding beside it does.
    bool as_printed;
} rgd_finding;

typedef struct {
    double premise;    // see rgd_experiment
    rgd_device device; // for sampled gradients
    int threads;
    const rgd_observer *observer;
    rgd_error *error;

    json_t *findings, *notes;
    bool holds;
    rgd_table table;   // becomes NAME.csv
    rgd_figure figure; // becomes NAME.svg; its curves come from the table, and its text is static
} rgd_lab;

typedef struct {
    const char *name, *claim;
    // One constant or assumption that the claim rests on. The tests change it to `false_premise`
    // and require the experiment to fail.
    const char *premise_name;
    double premise, false_premise;
    rgd_status (*run)(rgd_lab *lab);
} rgd_experiment;

// Null past the last.
const rgd_experiment *rgd_experiment_at(int index);

rgd_lab rgd_lab_open(double premise, rgd_device device, int threads, const rgd_observer *observer,
                     rgd_error *error);
void rgd_lab_close(rgd_lab *lab);

void rgd_find(rgd_lab *lab, rgd_finding finding);

// Something that the reader must know, such as why samples cannot show the effect.
[[gnu::format(printf, 2, 3)]] void rgd_remark(rgd_lab *lab, const char *format, ...);

// A problem with its back end and its source, as `relugd train` would make them.
typedef struct {
    rgd_settings *settings;
    rgd_problem problem;
    rgd_backend *backend;
    rgd_source *source;
} rgd_setup;

// The options are "name=value" words, such as "source=population inputs=ball radius=%.17g". With
// a `teacher`, its `dim` weights are the teacher's. Must be closed, whatever it returns.
[[gnu::format(printf, 5, 6)]] rgd_status rgd_setup_open(rgd_setup *setup, const rgd_lab *lab,
                                                        const double *teacher, int64_t dim,
                                                        const char *options, ...);
void rgd_setup_close(rgd_setup *setup);
