// Finds the rows of totals and means that people put under a table, which are no samples.
#pragma once

#include "io/text_records.h"

constexpr int RGD_FOOT_ROWS = 4; // totals may have a few other summaries after them

// Starts as all zeros.
typedef struct {
    int64_t rows;
    int64_t lines[RGD_FOOT_ROWS]; // of the latest rows, in a ring
} rgd_totals_watch;

// Of each row in turn, which is the last record. Refuses one whose index calls it a summary.
rgd_status rgd_watch_row(rgd_totals_watch *watch, const rgd_records *records, int64_t index_fields,
                         rgd_error *error);

// At the end of the table: refuses a row near its foot that is the sum of those before it.
rgd_status rgd_check_foot(const rgd_totals_watch *watch, const double *values, int64_t columns,
                          rgd_error *error);
