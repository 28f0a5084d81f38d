// Figures in SVG: panels side by side, each with curves taken from tables.
#pragma once

#include "io/table.h"

#include <relugd/relugd.h>

#include <stdio.h>

typedef enum { RGD_LINE, RGD_DASHED, RGD_DOTS, RGD_LINE_AND_DOTS } rgd_stroke;

// Column y against column x, over some rows. Points that an axis cannot show are left out.
typedef struct {
    const char *label; // for the legend; may be null
    const rgd_table *table;
    int x, y;
    int64_t first_row, rows; // 0 rows: to the table's end
    rgd_stroke stroke;
    int colour;
    bool band; // columns y + 1 and y + 2 hold an interval
} rgd_curve;

constexpr int RGD_MAX_CURVES = 48;
constexpr int RGD_MAX_PANELS = 3;

typedef struct {
    const char *x_label, *y_label;
    bool log_x, log_y;
    rgd_curve curves[RGD_MAX_CURVES]; // up to the first without a table
    bool share_y;                     // the y axis runs from 0 to 1
    const char *const *x_words;       // if given, the names of x = 1 to x_word_count
    int x_word_count;
} rgd_panel;

typedef struct {
    const char *title;
    rgd_panel panels[RGD_MAX_PANELS]; // up to the first without a y label
} rgd_figure;

// Does nothing once the panel is full.
void rgd_add_curve(rgd_panel *panel, rgd_curve curve);

void rgd_write_figure(FILE *svg, const rgd_figure *figure);

rgd_status rgd_save_figure(const char *folder, const char *name, const rgd_figure *figure,
                           rgd_error *error);
