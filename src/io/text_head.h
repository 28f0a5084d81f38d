// A survey of the first records of a text table, and the separator that they point to.
#pragma once

#include "io/text_cell.h"
#include "io/text_records.h"

typedef struct {
    int64_t line, count, used; // as in rgd_records
    bool after_blank, only_first_quoted;
    rgd_cell_kind first_kind;
    rgd_decimal first; // if that field is a number

    // How many of its fields are:
    int64_t empty, leading_empty, words;
    int64_t numbers, marked; // those with a decimal mark
    int64_t digits;          // numbers, and what only looks like them

    bool counts_up; // its numbers are 0, 1, 2, ..., as pandas names columns
    bool no_pair;   // it is one number, of which rgd_is_no_pair holds
} rgd_profile;

constexpr int RGD_HEAD_RECORDS = 100;

typedef struct {
    char separator;
    bool broken; // it ends at a quote that is not closed
    int count;
    rgd_profile records[RGD_HEAD_RECORDS]; // not comments, nor rows of only separators
    rgd_profile comment;                   // the last before the first number
} rgd_head;

// Reads from the start of the text, with a separator of the caller's choice.
rgd_status rgd_survey_head(rgd_records *records, char separator, rgd_head *head, rgd_error *error);

// The same, with the separator that sets the most numbers apart.
rgd_status rgd_survey_best(rgd_records *records, rgd_head *head, rgd_error *error);
