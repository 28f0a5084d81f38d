#include "harness.h"

#include "io/user_data.h"

#include <jansson.h>

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const char *file_of(const uint8_t *data, size_t size) {
    static int file = -1;
    static char path[32];
    if (file < 0) {
        file = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    REQUIRE(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);
    return path;
}

void require_one_line(const char *text) {
    json_t *valid_utf8 = json_string(text);
    REQUIRE(valid_utf8 && *text && !strpbrk(text, "\r\n"));
    json_decref(valid_utf8);
}

static void hear(void *, const char *line) {
    require_one_line(line);
}

static void touch(const rgd_matrix *matrix, bool must_be_finite) {
    const rgd_array *array = &matrix->array;
    REQUIRE(rgd_check_array(array, nullptr) == RGD_OK);
    double *values = malloc((size_t)(array->rows * array->columns) * sizeof *values);
    REQUIRE(values);
    rgd_array_rows(array, 0, array->rows, values);
    rgd_matrix_done_with(matrix, 0, array->rows);
    for (int64_t i = 0; must_be_finite && i < array->rows * array->columns; i++)
        REQUIRE(isfinite(values[i]));
    for (int64_t i = 0; array->names && i < array->columns; i++)
        require_one_line(array->names[i]);
    free(values);
}

static bool is_accepted(rgd_status status, const rgd_error *error) {
    REQUIRE(status == RGD_OK || status == RGD_BAD_INPUT);
    if (status != RGD_OK)
        require_one_line(error->message);
    return status == RGD_OK;
}

void read_as_each_option(const char *path, bool must_be_finite) {
    const rgd_observer observer = {.note = hear, .warn = hear};
    rgd_error error;
    rgd_user_data data;
    if (is_accepted(rgd_user_data_load(&data, nullptr, nullptr, path, "2", &observer, &error),
                    &error)) {
        REQUIRE(data.x.array.rows == data.y.array.rows && data.y.array.columns == 1);
        touch(&data.x, must_be_finite);
        touch(&data.y, must_be_finite);
    }
    rgd_user_data_release(&data);

    const rgd_content contents[] = {RGD_SAMPLES_ALONE, RGD_WEIGHTS};
    for (int i = 0; i < 2; i++) {
        rgd_matrix matrix;
        const rgd_reading reading = {&observer, "input", contents[i]};
        if (is_accepted(rgd_read_matrix(path, &reading, &matrix, &error), &error))
            touch(&matrix, must_be_finite);
        rgd_matrix_release(&matrix);
    }
}
