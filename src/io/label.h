// The column of a table that holds its labels.
#pragma once

#include "io/matrix.h"

// By its name, or else by its number from 1. Null picks the last.
rgd_status rgd_find_label(const rgd_array *table, const char *label, int64_t *column,
                          rgd_error *error);

// Moves a column of a table from rgd_read_matrix into `y`, which may then borrow from the table.
rgd_status rgd_take_label(rgd_matrix *table, int64_t column, rgd_matrix *y, rgd_error *error);
