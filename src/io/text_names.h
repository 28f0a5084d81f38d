// The names in the header of a text table.
#pragma once

#include "io/text_records.h"

// True of what pandas and readr call a column without a name, once they have read it back.
bool rgd_names_a_saved_index(const char *name);

// How many of the header's first fields name an index: those, and the empty ones.
int64_t rgd_count_index_names(const rgd_records *header);

// Names for `count` columns from the field `first` on, as rgd_matrix holds them. They are printable
// and distinct: one that is empty or repeated gets its column's number.
rgd_status rgd_take_names(const rgd_records *header, int64_t first, int64_t count, char ***names,
                          rgd_error *error);
