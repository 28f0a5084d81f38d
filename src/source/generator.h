// Labelled samples: inputs from a law, and labels from a teacher on the inputs as stored. A user
// may supply the inputs, or both.
#pragma once

#include "source/noise.h"
#include "source/supply.h"

typedef struct {
    rgd_model model;
    rgd_law law;
    int64_t samples;
    double *teacher;          // a point, in host memory; null if none is known
    rgd_model teacher_model;  // differs at most in its activation, and its units: none if unknown
    double noise;             // its standard deviation
    const rgd_supply *supply; // optional; of the law, only the length and the rounding then count
} rgd_data_set;

static inline bool rgd_teacher_labels(const rgd_data_set *data) {
    return !data->supply || !rgd_has_labels(data->supply);
}

typedef struct {
    rgd_backend *backend;
    const rgd_data_set *data;
    void *teacher;
    double *sums;
    rgd_scratch scratch;
    rgd_noise noise;
    rgd_courier courier;
} rgd_generator;

rgd_generator rgd_generator_open(rgd_backend *backend, const rgd_data_set *data);
void rgd_generator_close(rgd_generator *generator);

// Queues some rows. x and y are the back end's memory, and x has RGD_INPUT_SLACK bytes to spare.
// Without an order they come in their own, and without y they get no labels. If x is where supplied
// rows already lie, it is not written to. With heights, the rows that sleep may be left out.
void rgd_generate(rgd_generator *generator, const rgd_shuffle *order, int64_t first_row,
                  int64_t rows, const void *heights, void *x, void *y);

typedef struct {
    double energy;    // the sum of y^2
    int64_t positive; // before any noise
    double noise_energy;
} rgd_label_totals;

// From the sums of the passes that made the labels. Waits.
rgd_status rgd_fetch_label_totals(const rgd_noise *noise, const rgd_model *model,
                                  const double *sums, rgd_label_totals *totals, rgd_error *error);

// Over all that was generated.
rgd_status rgd_generator_totals(rgd_generator *generator, rgd_label_totals *totals,
                                rgd_error *error);

// Takes a block of rows. x and y are the back end's memory, and are reused for the next block.
typedef rgd_status rgd_block_sink(void *context, int64_t rows_before, int64_t rows, const void *x,
                                  const void *y, rgd_error *error);

// The rows that rgd_stream_samples holds at a time.
int64_t rgd_stream_block_rows(const rgd_data_set *data);

// Hands over data->samples rows from `first_row` on, without ever holding them all.
rgd_status rgd_stream_samples(rgd_backend *backend, const rgd_data_set *data, int64_t first_row,
                              rgd_block_sink *sink, void *context, rgd_label_totals *totals,
                              rgd_error *error);
