#include "io/label.h"

#include "base/error.h"
#include "io/printable.h"

#include <stdio.h>
#include <string.h>

static rgd_status refuse_label(const rgd_array *table, const char *label, rgd_error *error) {
    const rgd_excerpt_text shown = rgd_excerpt(label, strlen(label));
    if (!table->names)
        return RGD_REFUSE(error,
                          "--label '%s' is not found, as the columns have no names: give a number "
                          "from 1 to %ld",
                          shown.text, table->columns);
    constexpr int ENOUGH = 120;
    char names[ENOUGH + sizeof shown + sizeof ", '', ..."];
    int64_t listed = 0;
    for (size_t used = 0; listed < table->columns && used < ENOUGH; listed++) {
        const char *name = table->names[listed];
        used += (size_t)snprintf(names + used, sizeof names - used, "%s'%s'", listed ? ", " : "",
                                 rgd_excerpt(name, strlen(name)).text);
    }
    return RGD_REFUSE(error,
                      "--label '%s' is not found: give a number from 1 to %ld, or one of %s%s",
                      shown.text, table->columns, names, listed < table->columns ? ", ..." : "");
}

rgd_status rgd_find_label(const rgd_array *table, const char *label, int64_t *column,
                          rgd_error *error) {
    if (table->columns < 2)
        return RGD_REFUSE(error, "the table has one column, but needs features and a label: check "
                                 "its separators, or give it as --x or --y");
    *column = table->columns - 1;
    if (!label)
        return RGD_OK;
    for (*column = 0; table->names && *column < table->columns; ++*column)
        if (strcmp(table->names[*column], label) == 0)
            return RGD_OK;
    char *end;
    const int64_t number = strtoll(label, &end, 10);
    if (*end || number < 1 || number > table->columns)
        return refuse_label(table, label, error);
    *column = number - 1;
    return RGD_OK;
}

// Packs the other columns row-major, in their own type. `x` may be the table's own memory, or null
// for the labels alone.
static void pack(const rgd_matrix *table, int64_t label, char *x, char *y) {
    constexpr int BLOCK = 1 << 12;
    const rgd_array *array = &table->array;
    const size_t size = (size_t)array->value_bytes;
    const size_t before = (size_t)label * size, after = (size_t)(array->columns - 1 - label) * size;
    for (int64_t row = 0; row < array->rows; row++, y += size) {
        memcpy(y, rgd_array_at(array, row, label), size);
        if (x && rgd_is_by_columns(array)) {
            for (int64_t j = 0; j < array->columns - 1; j++)
                memcpy(x + (size_t)j * size, rgd_array_at(array, row, j + (j >= label)), size);
        } else if (x) {
            memmove(x, rgd_array_at(array, row, 0), before);
            memmove(x + before, rgd_array_at(array, row, label + 1), after);
        }
        x = x ? x + before + after : nullptr;
        if ((row + 1) % BLOCK == 0)
            rgd_matrix_done_with(table, row + 1 - BLOCK, BLOCK);
    }
}

static rgd_array packed(rgd_array like, const void *values, int64_t columns) {
    like.values = values;
    like.columns = columns;
    like.column_stride = like.value_bytes;
    like.row_stride = columns * like.value_bytes;
    return like;
}

rgd_status rgd_take_label(rgd_matrix *table, int64_t column, rgd_matrix *y, rgd_error *error) {
    const rgd_array whole = table->array;
    const int64_t features = whole.columns - 1;
    const bool mapped = table->mapped_bytes > 0;
    const size_t column_bytes = (size_t)(whole.rows * whole.value_bytes);
    if (!(y->memory = malloc(column_bytes)))
        return RGD_NO_MEMORY(error);
    y->array = packed(whole, y->memory, 1);
    y->array.names = nullptr;
    if (mapped && (column == 0 || column == features)) {
        pack(table, column, nullptr, y->memory);
        table->array = rgd_array_columns(&whole, column == 0, features);
        return RGD_OK;
    }
    char *x = mapped ? malloc(column_bytes * (size_t)features) : table->memory;
    if (!x)
        return RGD_NO_MEMORY(error);
    pack(table, column, x, y->memory);
    if (mapped)
        rgd_matrix_release(table);
    table->memory = x;
    table->array = packed(whole, x, features);
    if (table->names) {
        free(table->names[column]);
        memmove(table->names + column, table->names + column + 1,
                (size_t)(whole.columns - column) * sizeof *table->names);
    }
    return RGD_OK;
}
