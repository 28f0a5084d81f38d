// The data set that a seed names or a user supplies: stored, fetched again inside each pass, or
// some of each.
#pragma once

#include "source/generator.h"
#include "source/schedule.h"
#include "source/sleepers.h"
#include "source/source.h"

typedef struct {
    rgd_source source;
    rgd_schedule schedule;
    rgd_generator generator; // unused after rgd_stored_copy
    rgd_range rows;          // of a set: this process's
    int64_t set;             // the one that x and y hold
    void *x;                 // the rows that are kept
    void *y;                 // their labels, and those of the rest if every pass needs them
    void *packed;            // x again, where the back end finds that worth it
    int64_t labelled;
    bool borrowed;    // x is the user's own memory
    int64_t passable; // of the rows that are kept, those with enough slack behind them for a pass
    rgd_supply_totals supplied;
    rgd_sleepers sleepers;
    rgd_scratch block_x, block_y; // rows on their way through a pass
    rgd_scratch scratch;
} rgd_sampled;

// The bytes of a whole set, with labels. In a double, since it may be far more than any machine
// has.
double rgd_set_bytes(const rgd_data_set *data, rgd_precision precision);

// What the source will hold.
double rgd_sampled_bytes(const rgd_data_set *data, const rgd_schedule *schedule,
                         const rgd_backend *backend);

// The sources that these make are the first member of an rgd_sampled. `data` must outlive them.
// Label statistics are of this process's rows, and are left to the caller for fresh sets.
rgd_status rgd_sampled_open(rgd_backend *backend, const rgd_data_set *data,
                            const rgd_schedule *schedule, const rgd_observer *observer,
                            rgd_source **source, rgd_error *error);

static inline rgd_status rgd_stored_draw(rgd_backend *backend, const rgd_data_set *data,
                                         const rgd_observer *observer, rgd_source **source,
                                         rgd_error *error) {
    const rgd_schedule all_kept = {0, 0, 0, 1, data->samples};
    return rgd_sampled_open(backend, data, &all_kept, observer, source, error);
}

// Copies samples from host memory, in f32 or f64.
rgd_status rgd_stored_copy(rgd_backend *backend, const rgd_model *model, int64_t rows,
                           const double *x, const double *y, rgd_source **source, rgd_error *error);

// sampled_pass.c
void rgd_sampled_evaluate(rgd_source *source, rgd_pass query);
void rgd_sampled_spread(rgd_source *source, rgd_pass query);
void rgd_sampled_moment(rgd_source *source, rgd_pass query);
rgd_pass rgd_kept_rows(const rgd_source *source, rgd_pass query);
// The rows that are drawn or gathered at a time.
int64_t rgd_block_rows(const rgd_backend *backend, int64_t row_length, int64_t rows);
// Draws and labels rows `first` and on of this process's, of the set in hand: as many as suit one
// go. Returns them as a pass without weights.
rgd_pass rgd_sampled_fill(rgd_sampled *sampled, int64_t first);
