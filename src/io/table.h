// A growing table of numbers, which becomes a CSV file or the curves of a chart.
#pragma once

#include <relugd/relugd.h>

typedef struct {
    const char *header; // the columns' names, with commas between them
    int columns;
    int64_t rows, capacity;
    double *cells; // row-major
    bool out_of_memory;
} rgd_table;

rgd_table rgd_table_with(const char *header);
void rgd_table_append(rgd_table *table, const double *row);
// Sorts the rows from `first_row` on, by their first `keys` columns.
void rgd_table_sort(rgd_table *table, int64_t first_row, int keys);
void rgd_table_release(rgd_table *table);

static inline double *rgd_table_row(const rgd_table *table, int64_t row) {
    return table->cells + row * table->columns;
}

// A NaN is an empty field.
rgd_status rgd_save_csv(const char *folder, const char *name, const rgd_table *table,
                        rgd_error *error);

// Text that reads back as the same double, without needless digits.
typedef struct {
    char text[32];
} rgd_number_text;
rgd_number_text rgd_exact(double value);
