#include "io/text_totals.h"

#include "base/error.h"
#include "base/portable.h"
#include "io/printable.h"

#include <math.h>
#include <string.h>
#include <strings.h>

// Also with a year or a colon after the word. Pandas calls its margins "All", but "ALL" is a name.
static bool names_a_summary(const char *index) {
    static const char *const WORDS[] = {"total", "totals", "subtotal", "grand total",
                                        "sum",   "mean",   "average",  "median"};
    for (int i = 0; i < RGD_LENGTH(WORDS); i++) {
        const size_t length = strlen(WORDS[i]);
        if (strncasecmp(index, WORDS[i], length) == 0 &&
            index[length + strspn(index + length, " :0123456789")] == '\0')
            return true;
    }
    return strcmp(index, "All") == 0;
}

rgd_status rgd_watch_row(rgd_totals_watch *watch, const rgd_records *records, int64_t index_fields,
                         rgd_error *error) {
    watch->lines[watch->rows++ % RGD_FOOT_ROWS] = records->line;
    for (int64_t field = 0; field < index_fields; field++) {
        const char *index = rgd_field(records, field);
        if (names_a_summary(index))
            return RGD_REFUSE(error,
                              "line %ld, field %ld: a row called '%s' sums the others up: remove "
                              "it, or rename it if it is a sample",
                              records->line, field + 1, rgd_excerpt(index, strlen(index)).text);
    }
    return RGD_OK;
}

// A few terms may add up by chance, and so does a series that doubles, where one term is half of
// the sum. The centre of a symmetric design is the sum of its other points, but is zero.
static bool is_total(const double *values, int64_t row, int64_t columns) {
    constexpr double SHOWN_ROUNDING = 0.01;
    constexpr double SUM_ROUNDING = 1e-12;
    constexpr double LARGEST_SHARE = 0.2;
    const double *totals = values + row * columns;
    bool convincing = false;
    for (int64_t column = 0; column < columns; column++) {
        double sum = 0, size = 0, largest = 0;
        for (const double *value = values + column; value < totals; value += columns)
            sum += *value, size += fabs(*value), largest = fmax(largest, fabs(*value));
        if (!(fabs(totals[column] - sum) <= SHOWN_ROUNDING * fabs(sum) + SUM_ROUNDING * size))
            return false;
        convincing |= largest < LARGEST_SHARE * size && totals[column] != 0;
    }
    return convincing && columns > 1;
}

rgd_status rgd_check_foot(const rgd_totals_watch *watch, const double *values, int64_t columns,
                          rgd_error *error) {
    for (int64_t row = rgd_max(0, watch->rows - RGD_FOOT_ROWS); row < watch->rows; row++)
        if (is_total(values, row, columns))
            return RGD_REFUSE(error,
                              "line %ld is the sum of the rows before it: remove it if it is a row "
                              "of totals, or else make it the first row",
                              watch->lines[row % RGD_FOOT_ROWS]);
    return RGD_OK;
}
