// Finds the rows of totals and means that people put under a table, which are no samples.
#pragma once

#include "io/array.h"
#include "io/text_records.h"

// Starts as all zeros.
typedef struct {
    int64_t rows, numbered_rows; // the second, of those whose index is a number
    int64_t last_line;
} rgd_totals_watch;

// Of each row in turn, which is the last record. Refuses a word in an index of numbers.
rgd_status rgd_watch_row(rgd_totals_watch *watch, const rgd_records *records, bool has_index,
                         rgd_error *error);

// At the end of the table: refuses a last row that is the sum of the others.
rgd_status rgd_check_last_row(const rgd_totals_watch *watch, const double *values, int64_t columns,
                              rgd_error *error);
