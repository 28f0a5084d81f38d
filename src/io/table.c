#include "io/table.h"

#include "base/error.h"
#include "io/output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

rgd_table rgd_table_with(const char *header) {
    rgd_table table = {.header = header, .columns = 1};
    for (const char *c = header; *c; c++)
        table.columns += *c == ',';
    return table;
}

void rgd_table_append(rgd_table *table, const double *row) {
    const size_t row_bytes = (size_t)table->columns * sizeof *row;
    if (table->rows == table->capacity) {
        const int64_t capacity = 2 * table->capacity + 64;
        double *cells = realloc(table->cells, (size_t)capacity * row_bytes);
        if (!cells) {
            table->out_of_memory = true;
            return;
        }
        table->cells = cells;
        table->capacity = capacity;
    }
    memcpy(rgd_table_row(table, table->rows++), row, row_bytes);
}

static int by_keys(const void *first, const void *second, void *keys) {
    const double *a = first, *b = second;
    int key = 0;
    while (key + 1 < *(int *)keys && a[key] == b[key])
        key++;
    return (a[key] > b[key]) - (a[key] < b[key]);
}

void rgd_table_sort(rgd_table *table, int64_t first_row, int keys) {
    qsort_r(rgd_table_row(table, first_row), (size_t)(table->rows - first_row),
            (size_t)table->columns * sizeof *table->cells, by_keys, &keys);
}

void rgd_table_release(rgd_table *table) {
    free(table->cells);
    table->cells = nullptr;
    table->rows = table->capacity = 0;
}

rgd_status rgd_save_csv(const char *folder, const char *name, const rgd_table *table,
                        rgd_error *error) {
    rgd_file file;
    RGD_TRY(rgd_file_begin(&file, folder, name, error));
    fprintf(file.stream, "%s\n", table->header);
    for (int64_t row = 0; row < table->rows; row++)
        for (int column = 0; column < table->columns; column++) {
            const double value = rgd_table_row(table, row)[column];
            fprintf(file.stream, "%s%c", isnan(value) ? "" : rgd_exact(value).text,
                    column + 1 < table->columns ? ',' : '\n');
        }
    return rgd_file_commit(&file, error);
}

rgd_number_text rgd_exact(double value) {
    rgd_number_text number;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(number.text, sizeof number.text, "%.*g", digits, value);
        if (strtod(number.text, nullptr) == value)
            break;
    }
    return number;
}
