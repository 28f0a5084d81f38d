/* relugd: gradient descent on teacher-student ReLU problems, on NVIDIA GPUs and on the CPU.
 *
 * Fill an rgd_settings, hand it to a command, read the rgd_report. The library keeps no global
 * state, never prints, never exits, and ignores the locale. Threads may share a const handle. */
#ifndef RELUGD_RELUGD_H
#define RELUGD_RELUGD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RGD_API __attribute__((visibility("default")))

RGD_API const char *rgd_version(void);

/* ---- Failures ---- */

typedef enum {
    RGD_OK,
    RGD_BAD_INPUT,   /* refused before any long work */
    RGD_FAILURE,     /* the device, the memory or the disk failed */
    RGD_INTERRUPTED, /* the observer cancelled */
} rgd_status;

/* Filled by a call that does not return RGD_OK. Every `error` argument may be NULL. */
typedef struct {
    rgd_status status;
    char message[512]; /* one line: the cause and the mend */
} rgd_error;

/* ---- Settings ---- */

typedef struct rgd_settings rgd_settings;

/* All defaults. NULL when out of memory. */
RGD_API rgd_settings *rgd_settings_create(void);
RGD_API void rgd_settings_destroy(rgd_settings *settings);

/* Sets an option as the command line would: ("samples", "8d"), ("bias", "true"). A name may use
 * '-' or '_'. Each "vary" adds an axis. On failure the settings are unchanged. */
RGD_API rgd_status rgd_set(rgd_settings *settings, const char *name, const char *value,
                           rgd_error *error);

/* Sets "teacher" or "init" to a copy of `count` values. */
RGD_API rgd_status rgd_set_vector(rgd_settings *settings, const char *name, const double *values,
                                  size_t count, rgd_error *error);

typedef enum { RGD_FLOAT, RGD_BFLOAT, RGD_SIGNED, RGD_UNSIGNED } rgd_number_kind;

/* A matrix of numbers in any layout. A vector is one column, and a bool is one unsigned byte. */
typedef struct {
    const void *values; /* the entry in the first row and column */
    rgd_number_kind kind;
    int value_bytes; /* 1, 2, 4 or 8 */
    int64_t rows, columns;
    int64_t row_stride, column_stride; /* in bytes; either may be zero or negative */
    bool big_endian;
    int gpu;                  /* 0 for host memory, else 1 + the number of the CUDA device */
    const char *const *names; /* of the columns, or NULL; a first "Unnamed: 0" is dropped */
} rgd_array;

/* Lends "x" or "y" to the settings: the array and its names must stay as they are until the last
 * command that uses them returns. Row-major f32, f64 or bf16 inputs are used where they lie, once
 * all the work already queued on their GPU is done. "teacher" and "init", with a row for each unit,
 * are copied, and must be in host memory. */
RGD_API rgd_status rgd_set_array(rgd_settings *settings, const char *name, const rgd_array *array,
                                 rgd_error *error);

/* Has the report hold what "out" would write: see rgd_report_file and rgd_report_array. */
RGD_API void rgd_keep_output(rgd_settings *settings);

typedef enum {
    RGD_TRAIN = 1 << 0,
    RGD_GRAD = 1 << 1,
    RGD_SAMPLE = 1 << 2,
    RGD_CHECK = 1 << 3,
    RGD_BENCH = 1 << 4,
    RGD_INFO = 1 << 5,
    RGD_SWEEP = 1 << 6,
    RGD_HARDNESS = 1 << 7,
    RGD_REPRODUCE = 1 << 8,
    RGD_FIT = 1 << 9,
    RGD_PREDICT = 1 << 10,
} rgd_command;

typedef struct {
    const char *name;     /* with underscores */
    const char *argument; /* a placeholder, or the choices as "a|b"; NULL for a flag */
    const char *initial;  /* the default; NULL where it follows from other options */
    const char *group;
    const char *help;
    unsigned commands; /* the rgd_command bits that take it; the others refuse it */
} rgd_option;

/* The table of options, row by row; NULL past its end. */
RGD_API const rgd_option *rgd_option_at(size_t index);

/* ---- Several processes ---- */

/* Processes that run one command together, with equal settings. rgd_train and rgd_grad share out
 * rows, and rgd_sweep trials; rank 0 alone writes files. A failure is not passed on to the others,
 * which the caller must end. */
typedef struct {
    int rank, size;
    int local_rank, local_size; /* among those on this host: they pick the GPU, and split memory */
    /* Replaces the values, in host memory, by their sums over the team: the same bits for all. */
    bool (*reduce)(void *context, double *values, size_t count);
    void *context;
} rgd_team;

RGD_API rgd_status rgd_set_team(rgd_settings *settings, const rgd_team *team, rgd_error *error);

/* ---- Watching and cancelling ---- */

typedef struct {
    const char *phase; /* "drawing", "descending", ... */
    int64_t done;
    int64_t total; /* in a descent, a forecast from the rate at which the loss falls */
    double loss;   /* NaN outside a descent */
} rgd_progress;

/* All are called on the caller's thread. Any of them, or the whole observer, may be NULL. */
typedef struct {
    void (*note)(void *context, const char *line);                 /* the plan */
    bool (*progress)(void *context, const rgd_progress *progress); /* false cancels */
    void *context;
    void (*warn)(void *context, const char *line); /* such as a GPU that cannot be used */
} rgd_observer;

/* ---- Commands ---- */

typedef struct rgd_report rgd_report;

/* Each command stores a report for the caller to destroy. One that fails stores NULL, unless it
 * has results all the same: a descent that was interrupted, or that could not write its files. */
typedef rgd_status rgd_command_function(const rgd_settings *settings, const rgd_observer *observer,
                                        rgd_report **report, rgd_error *error);

RGD_API rgd_command_function rgd_train;  /* gradient descent; arrays "weights", "bias" */
RGD_API rgd_command_function rgd_grad;   /* the estimate at the start; "grad_w", "grad_b" */
RGD_API rgd_command_function rgd_sample; /* writes the data set to the folder "out" */
RGD_API rgd_command_function rgd_check;  /* every back end against the reference */
RGD_API rgd_command_function rgd_bench;  /* throughput, beside the hardware's ceiling */
RGD_API rgd_command_function rgd_info;   /* version, build and devices */

RGD_API rgd_command_function rgd_fit;     /* the best fit to "x" and "y"; arrays as rgd_train */
RGD_API rgd_command_function rgd_predict; /* the outputs of "init" on "x"; array "predictions" */

RGD_API rgd_command_function rgd_sweep;     /* trials over the grid that "vary" names */
RGD_API rgd_command_function rgd_hardness;  /* a 3SAT "formula" as a ConvNet's training set */
RGD_API rgd_command_function rgd_reproduce; /* an "experiment" of the two papers, or "all" */

/* Fills x (rows by input length, row-major) and y (rows) with the samples from `first_row` on, as
 * float or double according to "precision"; in bf16, x is 16-bit and y is float. Either may be
 * NULL. Each is host memory or, when the device is cuda, may be device memory that no other work is
 * using. Returns when they are full. */
RGD_API rgd_status rgd_draw(const rgd_settings *settings, int64_t first_row, int64_t rows, void *x,
                            void *y, rgd_error *error);

/* ---- Reports: every pointer lives as long as its report ---- */

typedef enum {
    RGD_RUNNING,            /* never in a report */
    RGD_STOP_FITTED,        /* rms(f - y) <= tol rms(y) */
    RGD_STOP_COMPLETED,     /* all the steps were taken, as tol = 0 and average ask */
    RGD_STOP_STALLED,       /* the loss stopped falling */
    RGD_STOP_DEAD,          /* no sample is active */
    RGD_STOP_DIVERGED,      /* the loss is not finite, or 1e8 times its start */
    RGD_STOP_NO_SIGNAL,     /* every label is zero */
    RGD_STOP_MAX_STEPS,     /* unfinished */
    RGD_STOP_MEMORY_BUDGET, /* unfinished: the lazy source may grow no further */
    RGD_STOP_INTERRUPTED,   /* unfinished */
} rgd_stop;

RGD_API const char *rgd_stop_name(rgd_stop stop);

typedef struct {
    rgd_stop stop;
    int64_t steps;
    double loss;      /* at the weights reported */
    double error;     /* distance from the teacher, relative to the teacher's length; or NaN */
    bool recovered;   /* error < 1e-3 */
    bool has_verdict; /* false where `recovered` cannot be told, as without a teacher */
    double population_loss; /* NaN on a caller's own data */
} rgd_run;

RGD_API const char *rgd_report_text(const rgd_report *report); /* a summary for people */
RGD_API const char *rgd_report_json(const rgd_report *report);
RGD_API bool rgd_report_holds(const rgd_report *report); /* false if a check or a claim fails */

/* The runs of rgd_train. */
RGD_API const rgd_run *rgd_report_runs(const rgd_report *report, size_t *count);

/* A named array, row-major, or NULL. */
RGD_API const double *rgd_report_array(const rgd_report *report, const char *name, size_t *count);

/* After rgd_keep_output: the text of "plot.svg" and of a sweep's "trials.csv" and "cells.csv".
 * NULL if the report has no such file. */
RGD_API const char *rgd_report_file(const rgd_report *report, const char *name);

/* After rgd_keep_output: "x" or "y" of rgd_sample, or NULL. They are row-major, in host memory, and
 * float or double according to "precision". "teacher" and "init" are with the other arrays. */
RGD_API const rgd_array *rgd_report_samples(const rgd_report *report, const char *name);

/* A number at the top level of the JSON, such as "loss_se", or NaN. */
RGD_API double rgd_report_number(const rgd_report *report, const char *name);

RGD_API void rgd_report_destroy(rgd_report *report);

#ifdef __cplusplus
}
#endif

#endif
