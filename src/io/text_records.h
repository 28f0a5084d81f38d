// The records of a text table, cut into fields by libcsv.
#pragma once

#include "io/input.h"

#include <csv.h>

// As a separator, it stands for any run of spaces and tabs.
constexpr int RGD_BLANK_RUNS = ' ';

typedef struct {
    rgd_lines lines;
    char separator;

    // The last record. Blank lines are none.
    int64_t line;       // its first; 0 past the last record
    int64_t blank_line; // the first of those just before it, or 0
    int64_t count;      // of its fields
    int64_t used;       // the same, less the empty ones at its end
    bool comment;       // its fields are what follows the "# "
    bool starts_quoted;

    struct csv_parser parser;
    bool ended, out_of_memory;
    char *text; // the fields, each with a zero byte after it
    int64_t *starts;
    int64_t text_length, text_capacity, starts_capacity;
} rgd_records;

// Holds on to the text, so that it can be read again, until lines.holding is cleared.
void rgd_records_open(rgd_records *records, FILE *file, const rgd_observer *observer);
void rgd_records_restart(rgd_records *records, char separator);
rgd_status rgd_next_record(rgd_records *records, rgd_error *error);
void rgd_records_close(rgd_records *records);

// Without its quotes, and the blanks around it.
static inline char *rgd_field(const rgd_records *records, int64_t index) {
    return records->text + records->starts[index];
}

// Only separators. A lone "" is not one: pandas writes it for a missing value.
static inline bool rgd_is_empty_row(const rgd_records *records) {
    return records->used == 0 && records->count > 1;
}
