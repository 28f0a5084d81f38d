#include "io/text_totals.h"

#include "base/error.h"
#include "io/printable.h"
#include "io/text_cell.h"

#include <math.h>
#include <string.h>

rgd_status rgd_watch_row(rgd_totals_watch *watch, const rgd_records *records, bool has_index,
                         rgd_error *error) {
    enum { CONVINCING_ROWS = 3 };
    const bool all_numbered = watch->numbered_rows == watch->rows;
    watch->rows++, watch->last_line = records->line;
    if (!has_index || !all_numbered)
        return RGD_OK;
    char *index = rgd_field(records, 0);
    const rgd_cell_kind kind = rgd_classify_cell(index, &(rgd_decimal){0});
    watch->numbered_rows += kind == RGD_CELL_NUMBER;
    if (kind != RGD_CELL_WORD || strpbrk(index, "0123456789") ||
        watch->numbered_rows < CONVINCING_ROWS)
        return RGD_OK;
    return RGD_REFUSE(error,
                      "line %ld is called '%s', but the rows before it have numbers: remove it if "
                      "it sums them up, or else give it a number",
                      records->line, rgd_excerpt(index, strlen(index)).text);
}

rgd_status rgd_check_last_row(const rgd_totals_watch *watch, const double *values, int64_t columns,
                              rgd_error *error) {
    enum { CONVINCING_TERMS = 5 }; // fewer, or a lone column, may add up by chance
    const double SHOWN_ROUNDING = 0.01, SUM_ROUNDING = 1e-12;
    const double *last = values + (watch->rows - 1) * columns;
    bool convincing = false;
    for (int64_t column = 0; column < columns; column++) {
        double sum = 0, size = 0;
        int64_t terms = 0;
        for (const double *value = values + column; value < last; value += columns)
            sum += *value, size += fabs(*value), terms += *value != 0;
        if (!(fabs(last[column] - sum) <= SHOWN_ROUNDING * fabs(sum) + SUM_ROUNDING * size))
            return RGD_OK;
        // The centre of a symmetric design is the sum of its other points.
        convincing |= terms >= CONVINCING_TERMS && last[column] != 0 && columns > 1;
    }
    return convincing ? RGD_REFUSE(error,
                                   "line %ld is the sum of the rows before it: remove it if it is "
                                   "a row of totals, or else move it up",
                                   watch->last_line)
                      : RGD_OK;
}
