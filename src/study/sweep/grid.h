// The cells of a sweep: every combination of the values on its axes. The last axis turns fastest.
#pragma once

#include "settings/settings.h"

constexpr int RGD_MAX_CELLS = 100000;

typedef struct {
    char *text;
    double number;          // NaN for a word; "2d" counts as 2
    rgd_settings *settings; // with just this value set
} rgd_axis_value;

typedef struct {
    const rgd_option_row *row;
    rgd_axis_value *values;
    int64_t count;
    bool numeric, per_dim; // true of every value
} rgd_axis;

typedef struct {
    const rgd_settings *base;
    rgd_axis axes[RGD_MAX_TEXTS];
    int axis_count;
    int64_t cells;
} rgd_grid;

// Must be released, whatever it returns.
rgd_status rgd_grid_parse(rgd_grid *grid, const rgd_settings *base, rgd_error *error);
void rgd_grid_release(rgd_grid *grid);

// Where on an axis a cell lies.
int64_t rgd_grid_place(const rgd_grid *grid, int64_t cell, int axis);

static inline const rgd_axis_value *rgd_grid_value(const rgd_grid *grid, int64_t cell, int axis) {
    return &grid->axes[axis].values[rgd_grid_place(grid, cell, axis)];
}

// What `train` would be given to replay the trial. It borrows from the grid.
rgd_settings rgd_trial_settings(const rgd_grid *grid, int64_t cell, int64_t trial);

typedef struct {
    char text[160];
} rgd_cell_name;

// Such as "dim=50 samples=2d", leaving out one axis, or none if that is -1.
rgd_cell_name rgd_name_cell(const rgd_grid *grid, int64_t cell, int omitted_axis);
