#include "io/text_table.h"

#include "base/error.h"
#include "base/observer.h"
#include "base/portable.h"
#include "io/text_cell.h"
#include "io/text_layout.h"
#include "io/text_marks.h"
#include "io/text_names.h"
#include "io/text_totals.h"

#include <math.h>
#include <string.h>

// Lines of one kind that are not part of the table.
typedef struct {
    int64_t count, first_line;
    rgd_excerpt_text first;
} dropped;

typedef struct {
    const rgd_reading *reading;
    rgd_matrix *matrix;
    rgd_records records;
    rgd_layout layout;
    rgd_marks marks;
    rgd_totals_watch totals;
    int64_t rows, columns, capacity;
    int64_t gap_line; // the first that is blank or empty since the header or the first row
    dropped titles, comments, empty_rows;
    int64_t unnamed_column; // the first, from 1, that the header leaves without a name
    bool empty_last_column; // with no header to say whether it should hold values
} reader;

static void drop(dropped *lines, const rgd_records *records) {
    if (lines->count++ > 0)
        return;
    lines->first_line = records->line;
    lines->first = rgd_excerpt(records->lines.text, (size_t)records->lines.length);
}

// For a first row that may not be meant as one.
static const char *mend_if_first(const reader *r) {
    const rgd_records *records = &r->records;
    int64_t numbers = 0;
    for (int64_t i = r->layout.leading; i < records->used; i++)
        numbers += rgd_parse_decimal(rgd_field(records, i), &(rgd_decimal){});
    return r->rows > 0 || (r->layout.header_line && numbers >= rgd_max(1, r->columns - 1)) ? ""
           : r->layout.header_line
               ? "; a line that is neither the header nor a row needs '# ' before it"
               : "; a title needs '# ' before it, and a header names that are not numbers";
}

static rgd_status refuse_field(const reader *r, int64_t field, rgd_error *error) {
    char *text = rgd_field(&r->records, field);
    const char *cause = "is not a number: correct it, or leave out its row or column";
    switch (rgd_classify_cell(text, &(rgd_decimal){})) {
    case RGD_CELL_EMPTY:
        cause = "is empty, so a missing value: fill it in, or leave out its row";
        break;
    case RGD_CELL_MISSING:
        cause = "is a missing value: fill it in, or leave out its row";
        break;
    case RGD_CELL_NOT_FINITE:
        cause = "is not finite: correct it, or leave out its row";
        break;
    case RGD_CELL_DIGITS:
        cause = "is not a number: write plain ones, not dates, and no separators of thousands";
        break;
    default:
        break;
    }
    return RGD_REFUSE(error, "line %ld, field %ld: '%s' %s%s", r->records.line, field + 1,
                      rgd_excerpt(text, strlen(text)).text, cause, mend_if_first(r));
}

static rgd_status refuse_width(const reader *r, rgd_error *error) {
    const int64_t used = r->records.used, fields = r->layout.fields;
    char model[48] = "other rows have";
    if (r->layout.header_line && r->rows == 0)
        snprintf(model, sizeof model, "the header on line %ld needs", r->layout.header_line);
    return RGD_REFUSE(error, "line %ld has %ld field%s, but %s %ld: %s%s", r->records.line, used,
                      rgd_plural(used), model, fields,
                      used < fields ? "complete or remove it, unless the file was cut short"
                                    : "remove what is too much",
                      mend_if_first(r));
}

static rgd_status check_shape(const reader *r, rgd_error *error) {
    const rgd_records *records = &r->records;
    if (r->gap_line && r->layout.fields == 1)
        return RGD_REFUSE(error,
                          "line %ld is empty, which in a single column is a missing value: fill "
                          "it in, or remove the line",
                          r->gap_line);
    if (records->used > r->layout.fields || records->count < r->layout.fields)
        return refuse_width(r, error);
    for (int64_t i = 0; !r->layout.header_line && i < r->layout.leading; i++)
        if (*rgd_field(records, i))
            return RGD_REFUSE(error,
                              "line %ld, field %ld is the first of its column that is not empty: "
                              "fill in the missing values, or leave out the column",
                              records->line, i + 1);
    return RGD_OK;
}

static rgd_status read_row(reader *r, rgd_error *error) {
    RGD_TRY(check_shape(r, error));
    if (r->reading->content != RGD_WEIGHTS)
        RGD_TRY(rgd_watch_row(&r->totals, &r->records, r->layout.leading, error));
    RGD_TRY(rgd_reserve(&r->matrix->memory, &r->capacity, (r->rows + 1) * r->columns,
                        sizeof(double), error));
    double *to = (double *)r->matrix->memory + r->rows * r->columns;
    for (int64_t field = r->layout.leading; field < r->layout.fields; field++) {
        rgd_decimal decimal;
        if (!rgd_parse_decimal(rgd_field(&r->records, field), &decimal) || !isfinite(decimal.value))
            return refuse_field(r, field, error);
        if (rgd_mark_is_news(&r->marks, decimal.mark))
            RGD_TRY(rgd_see_mark(&r->marks, &r->records, field, decimal.mark, error));
        *to++ = decimal.value;
    }
    r->empty_last_column = (r->rows == 0 || r->empty_last_column) && !r->layout.header_line &&
                           r->records.count > r->layout.fields;
    r->rows++;
    return RGD_OK;
}

static rgd_status read_header(reader *r, rgd_error *error) {
    const int64_t index = rgd_count_index_names(&r->records);
    r->layout.leading += index;
    r->columns -= index;
    for (int64_t i = r->columns - 1; i >= 0; i--)
        if (index + i >= r->records.used || !*rgd_field(&r->records, index + i))
            r->unnamed_column = i + 1;
    return rgd_take_names(&r->records, index, r->columns, &r->matrix->names, error);
}

static rgd_status read_record(reader *r, rgd_error *error) {
    const rgd_records *records = &r->records;
    const bool empty = rgd_is_empty_row(records) && !records->comment;
    if (!r->gap_line && (r->rows > 0 || (r->matrix->names && records->line > r->layout.start_line)))
        r->gap_line = records->blank_line ? records->blank_line : empty ? records->line : 0;
    if (records->line == r->layout.header_line)
        return read_header(r, error);
    if (records->comment)
        drop(&r->comments, records);
    else if (empty)
        drop(&r->empty_rows, records);
    else if (records->line < r->layout.start_line)
        drop(&r->titles, records);
    else
        return read_row(r, error);
    return RGD_OK;
}

static void tell_dropped(const reader *r, const dropped *lines, const char *kind) {
    if (lines->count > 0)
        rgd_warn(r->reading->observer, "%s: dropped %ld %s%s, %s line %ld: '%s'",
                 r->reading->subject, lines->count, kind, rgd_plural(lines->count),
                 lines->count == 1 ? "on" : "the first on", lines->first_line, lines->first.text);
}

static bool first_column_counts_rows(const reader *r) {
    constexpr int CONVINCING_ROWS = 5;
    const double *values = r->matrix->memory;
    bool counts = r->rows >= CONVINCING_ROWS && r->columns > 1 && (*values == 0 || *values == 1);
    for (int64_t row = 1; counts && row < r->rows; row++)
        counts = values[row * r->columns] == *values + (double)row;
    return counts;
}

static void tell_choices(const reader *r) {
    const rgd_observer *observer = r->reading->observer;
    const char *subject = r->reading->subject;
    const rgd_layout *layout = &r->layout;
    tell_dropped(r, &r->titles, "title row");
    tell_dropped(r, &r->comments, "comment");
    tell_dropped(r, &r->empty_rows, "empty row");
    if (layout->leading == 1)
        rgd_warn(observer, "%s: dropped the first column, %s", subject,
                 layout->header_line ? "an index with no name" : "which is empty");
    if (layout->leading > 1)
        rgd_warn(observer, "%s: dropped the first %ld columns, %s", subject, layout->leading,
                 layout->header_line ? "an index with no name" : "which are empty");
    if (r->empty_last_column)
        rgd_warn(observer, "%s: dropped the last column, which is empty", subject);
    if (r->unnamed_column)
        rgd_warn(observer, "%s: column %ld has no name, and is kept; if it is an index, remove it",
                 subject, r->unnamed_column);
    if (layout->oddity == RGD_COUNT_IS_HEADER)
        rgd_warn(observer,
                 "%s: line %ld counts 0, 1, ... and is read as the header; if it is a sample, "
                 "write its 0 as 0.0",
                 subject, layout->header_line);
    if (layout->oddity == RGD_COUNT_IS_DATA)
        rgd_warn(observer,
                 "%s: line %ld is read as a sample; if it is the header of pandas, save with "
                 "header=False",
                 subject, layout->start_line);
    if (first_column_counts_rows(r))
        rgd_warn(observer,
                 "%s: column 1 counts the rows, and is kept; if it is an index, remove it or give "
                 "it an empty name",
                 subject);
}

static rgd_status read_table(reader *r, rgd_error *error) {
    RGD_TRY(rgd_find_layout(&r->records, r->reading->content, &r->layout, error));
    r->columns = r->layout.fields - r->layout.leading;
    rgd_records_restart(&r->records, r->layout.separator);
    r->records.lines.holding = false;
    for (;;) {
        RGD_TRY(rgd_next_record(&r->records, error));
        if (!r->records.line)
            break;
        RGD_TRY(read_record(r, error));
    }
    if (r->rows == 0)
        return RGD_REFUSE(error, "the file holds no numbers: it has no rows of data");
    RGD_TRY(rgd_settle_marks(&r->marks, r->layout.header_line != 0, r->reading, error));
    RGD_TRY(rgd_check_foot(&r->totals, r->matrix->memory, r->columns, error));
    tell_choices(r);
    return RGD_OK;
}

rgd_status rgd_read_text_table(FILE *file, const rgd_reading *reading, rgd_matrix *matrix,
                               rgd_error *error) {
    reader r = {reading, matrix};
    rgd_records_open(&r.records, file, reading->observer);
    const rgd_status status = read_table(&r, error);
    rgd_records_close(&r.records);
    matrix->array = rgd_array_of_doubles(matrix->memory, r.rows, r.columns);
    matrix->array.names = (const char *const *)matrix->names;
    return status;
}
