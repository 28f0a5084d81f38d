// The cells against one axis, with a curve for each combination of the others.
#include "study/sweep/summary.h"

#include "base/error.h"
#include "io/chart.h"

enum { X, RATE, RATE_LOW, RATE_HIGH, UNFINISHED, STEPS, ERROR, LOSS, TEST, COLUMNS };
constexpr int MOST_CURVES = RGD_MAX_CURVES / 2;

// The numeric axis with the most values, or else any with the most. -1 without axes.
static int horizontal_axis(const rgd_grid *grid) {
    int best = grid->axis_count > 0 ? 0 : -1;
    for (int i = 1; i < grid->axis_count; i++) {
        const rgd_axis *a = &grid->axes[i], *b = &grid->axes[best];
        if (a->numeric != b->numeric ? a->numeric : a->count >= b->count)
            best = i;
    }
    return best;
}

constexpr int MOST_WORDS = 5; // that fit under a panel

static rgd_panel frame(const rgd_axis *axis, char *label, size_t room, const char **words) {
    const bool named = !axis->numeric && axis->count <= MOST_WORDS;
    snprintf(label, room, "%s%s", axis->row->option.name,
             axis->per_dim            ? " / dim"
             : axis->numeric || named ? ""
                                      : ", by place in its list");
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < axis->count; i++) {
        low = fmin(low, axis->values[i].number), high = fmax(high, axis->values[i].number);
        if (named)
            words[i] = axis->values[i].text;
    }
    // A list that spans decades, and is not evenly spaced.
    const double middle = axis->values[axis->count / 2].number;
    return (rgd_panel){.x_label = label,
                       .x_words = named ? words : nullptr,
                       .x_word_count = (int)axis->count,
                       .log_x = axis->numeric && low > 0 && high >= 30 * low &&
                                middle < (low + high) / 3};
}

static void append_cell(rgd_table *table, double x, const rgd_cell_summary *s) {
    const double row[COLUMNS] = {x,
                                 s->rate.rate,
                                 s->rate.low,
                                 s->rate.high,
                                 (double)s->unfinished / (double)s->runs,
                                 s->median_steps,
                                 s->median_error,
                                 s->median_loss,
                                 s->median_population_loss};
    rgd_table_append(table, row);
}

rgd_status rgd_plot_cells(FILE *svg, const rgd_sweep_state *sweep, const rgd_cell_summary *cells,
                          rgd_error *error) {
    const rgd_grid *grid = &sweep->grid;
    const int across = horizontal_axis(grid);
    const int64_t points = across < 0 ? 1 : grid->axes[across].count, curves = grid->cells / points;
    int64_t cell_step = 1;
    for (int later = across + 1; later < grid->axis_count; later++)
        cell_step *= grid->axes[later].count;

    char x_label[72] = "", title[100];
    const char *words[MOST_WORDS];
    const rgd_panel blank = across < 0 ? (rgd_panel){.x_label = x_label}
                                       : frame(&grid->axes[across], x_label, sizeof x_label, words);
    snprintf(title, sizeof title, "%ld trials a cell%s", sweep->trials,
             curves > MOST_CURVES ? " (only the first curves are shown)" : "");
    rgd_figure figure = {title, {blank, blank, blank}};
    const bool rates = rgd_has_rates(sweep, cells);
    figure.panels[0].y_label = rates              ? "recovery rate, with its 95% interval"
                               : sweep->has_tests ? "median loss on the population"
                                                  : "median loss";
    figure.panels[0].share_y = rates, figure.panels[0].log_y = !rates;
    figure.panels[1].y_label = "median steps";
    figure.panels[2].y_label = sweep->has_errors ? "median error"
                               : rates           ? "median loss on the population"
                                                 : nullptr;
    figure.panels[1].log_y = figure.panels[2].log_y = true;

    rgd_table table = rgd_table_with("x,rate,low,high,unfinished,steps,error,loss,test");
    rgd_cell_name names[MOST_CURVES];
    bool unfinished_named = false;
    for (int i = 0; i < rgd_min(curves, MOST_CURVES); i++) {
        const int64_t first_cell = i / cell_step * cell_step * points + i % cell_step;
        const bool numeric = across >= 0 && grid->axes[across].numeric;
        int64_t unfinished = 0;
        for (int64_t p = 0, cell = first_cell; p < points; p++, cell += cell_step) {
            append_cell(&table, numeric ? grid->axes[across].values[p].number : (double)p + 1,
                        &cells[cell]);
            unfinished += cells[cell].unfinished;
        }
        if (!table.out_of_memory) // a list may be in any order
            rgd_table_sort(&table, i * points, 1);
        names[i] = rgd_name_cell(grid, first_cell, across);
        rgd_curve curve = {curves > 1 ? names[i].text : nullptr,          &table,     X,
                           rates ? RATE : sweep->has_tests ? TEST : LOSS, i * points, points,
                           numeric ? RGD_LINE_AND_DOTS : RGD_DOTS,        i,          rates};
        rgd_add_curve(&figure.panels[0], curve);
        curve.label = nullptr, curve.band = false, curve.y = STEPS;
        rgd_add_curve(&figure.panels[1], curve);
        curve.y = sweep->has_errors ? ERROR : TEST;
        rgd_add_curve(&figure.panels[2], curve);
        curve.label = unfinished_named ? nullptr : "unfinished", curve.y = UNFINISHED,
        curve.stroke = RGD_DASHED;
        if (unfinished > 0 && rates)
            rgd_add_curve(&figure.panels[0], curve), unfinished_named = true;
    }
    const rgd_status status = table.out_of_memory ? RGD_NO_MEMORY(error) : RGD_OK;
    if (status == RGD_OK)
        rgd_write_figure(svg, &figure);
    rgd_table_release(&table);
    return status;
}
