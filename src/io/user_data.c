#include "io/user_data.h"

#include "base/error.h"
#include "base/observer.h"
#include "io/label.h"
#include "io/printable.h"
#include "io/text_names.h"

#include <stdio.h>
#include <string.h>

// An option and its file, as messages name them.
typedef struct {
    char text[160];
} subject;

static subject subject_of(const char *option, const char *path) {
    subject s;
    const size_t used = (size_t)snprintf(s.text, sizeof s.text, "%s%s", option, path ? " " : "");
    if (path)
        rgd_make_printable(path, strlen(path), s.text + used, sizeof s.text - used);
    return s;
}

static rgd_status blame(const subject *s, rgd_status status, const rgd_error *reason,
                        rgd_error *error) {
    return status == RGD_OK ? RGD_OK : RGD_FAIL(error, status, "%s: %s", s->text, reason->message);
}

static bool is_given(const rgd_origin *origin) {
    return origin && (origin->path || origin->array.value_bytes != 0);
}

static rgd_status load(const rgd_origin *origin, const subject *s, rgd_content content,
                       const rgd_observer *observer, rgd_matrix *matrix, rgd_error *error) {
    rgd_error reason;
    matrix->array = origin->array;
    const rgd_status status =
        origin->path ? rgd_read_matrix(origin->path, &(rgd_reading){observer, s->text, content},
                                       matrix, &reason)
                     : rgd_check_array(&matrix->array, &reason);
    return blame(s, status, &reason, error);
}

// The text reader has already done the same for a file.
static void drop_saved_index(rgd_array *x, const subject *s, const rgd_observer *observer) {
    while (x->columns > 1 && x->names && x->names[0] && rgd_names_a_saved_index(x->names[0])) {
        rgd_warn(observer, "%s: dropped the column '%s', an index with no name", s->text,
                 rgd_excerpt(x->names[0], strlen(x->names[0])).text);
        *x = rgd_array_columns(x, 1, x->columns - 1);
    }
}

static void name_label(rgd_user_data *dataset, const rgd_array *array, int64_t column) {
    const char *name = array->names && array->names[column] ? array->names[column] : "";
    rgd_make_printable(name, strlen(name), dataset->label, sizeof dataset->label);
}

static rgd_status load_table(rgd_user_data *dataset, const char *path, const char *label,
                             const rgd_observer *observer, rgd_error *error) {
    const subject s = subject_of("--data", path);
    const rgd_array *x = &dataset->x.array;
    rgd_error reason;
    int64_t column = 0;
    RGD_TRY(load(&(rgd_origin){(char *)path}, &s, RGD_SAMPLES_WITH_LABEL, observer, &dataset->x,
                 error));
    RGD_TRY(blame(&s, rgd_find_label(x, label, &column, &reason), &reason, error));
    name_label(dataset, x, column);
    RGD_TRY(rgd_take_label(&dataset->x, column, &dataset->y, error));
    rgd_note(observer, "%s: read %ld row%s of %ld feature%s; the label is column %ld%s%s%s", s.text,
             x->rows, rgd_plural(x->rows), x->columns, rgd_plural(x->columns), column + 1,
             *dataset->label ? ", '" : "", dataset->label, *dataset->label ? "'" : "");
    return RGD_OK;
}

static rgd_status match_labels(const rgd_array *x, const subject *of_x, rgd_array *y,
                               const subject *of_y, rgd_error *error) {
    if (y->rows == 1 && y->columns > 1 && x->rows > 1)
        *y = rgd_array_transposed(y);
    if (y->columns > 1)
        return RGD_REFUSE(error, "%s has %ld columns: give one label for each row of --x",
                          of_y->text, y->columns);
    if (y->rows == x->rows)
        return RGD_OK;
    return RGD_REFUSE(error, "%s has %ld row%s, but %s has %ld: %s", of_x->text, x->rows,
                      rgd_plural(x->rows), of_y->text, y->rows,
                      x->columns == y->rows ? "transpose --x, so that each row is a sample"
                                            : "give one label for each row");
}

rgd_status rgd_user_data_load(rgd_user_data *dataset, const rgd_origin *x, const rgd_origin *y,
                              const char *table, const char *label, const rgd_observer *observer,
                              rgd_error *error) {
    *dataset = (rgd_user_data){};
    if (!is_given(x))
        return table ? load_table(dataset, table, label, observer, error)
                     : RGD_REFUSE(error, "there are no inputs: give --x or --data");
    const subject of_x = subject_of("--x", x->path);
    const rgd_array *inputs = &dataset->x.array;
    char labels[sizeof(subject) + 32] = "";
    RGD_TRY(load(x, &of_x, RGD_SAMPLES_ALONE, observer, &dataset->x, error));
    drop_saved_index(&dataset->x.array, &of_x, observer);
    if (is_given(y)) {
        const subject of_y = subject_of("--y", y->path);
        RGD_TRY(load(y, &of_y, RGD_SAMPLES_ALONE, observer, &dataset->y, error));
        RGD_TRY(match_labels(inputs, &of_x, &dataset->y.array, &of_y, error));
        name_label(dataset, &dataset->y.array, 0);
        snprintf(labels, sizeof labels, "; the labels are %s", of_y.text);
    }
    if (x->path || (is_given(y) && y->path))
        rgd_note(observer, "%s: read %ld row%s of %ld feature%s%s", of_x.text, inputs->rows,
                 rgd_plural(inputs->rows), inputs->columns, rgd_plural(inputs->columns), labels);
    return RGD_OK;
}

void rgd_user_data_release(rgd_user_data *dataset) {
    rgd_matrix_release(&dataset->y);
    rgd_matrix_release(&dataset->x);
}
