#include "io/matrix.h"

#include "base/error.h"
#include "base/portable.h"
#include "io/input.h"
#include "io/npy.h"
#include "io/text_table.h"

#include <sys/mman.h>
#include <unistd.h>

rgd_status rgd_read_matrix(const char *path, const rgd_reading *reading, rgd_matrix *matrix,
                           rgd_error *error) {
    *matrix = (rgd_matrix){};
    FILE *file;
    RGD_TRY(rgd_open_input(path, &file, error));
    const bool npy = ungetc(getc(file), file) == RGD_NPY_FIRST_BYTE;
    const rgd_status status =
        (npy ? rgd_map_npy : rgd_read_text_table)(file, reading, matrix, error);
    fclose(file);
    return status;
}

void rgd_matrix_release(rgd_matrix *matrix) {
    if (matrix->mapped_bytes > 0)
        munmap(matrix->memory, (size_t)matrix->mapped_bytes);
    else
        free(matrix->memory);
    for (char **name = matrix->names; name && *name; name++)
        free(*name);
    free(matrix->names);
    *matrix = (rgd_matrix){};
}

// Both ends are rounded down, so that spans which follow each other leave no page between them. The
// kernel maps this much around a page that is touched, so dropping less would be undone.
static void drop_pages(const rgd_matrix *matrix, const char *from, int64_t bytes) {
    const int64_t page = rgd_max(sysconf(_SC_PAGESIZE), 1 << 16),
                  offset = from - (const char *)matrix->memory;
    const int64_t start = offset / page * page;
    const int64_t end = rgd_min(offset + bytes, matrix->mapped_bytes) / page * page;
    if (end > start)
        madvise((char *)matrix->memory + start, (size_t)(end - start), MADV_DONTNEED);
}

void rgd_matrix_done_with(const rgd_matrix *matrix, int64_t first, int64_t rows) {
    if (matrix->mapped_bytes == 0)
        return;
    const rgd_array *array = &matrix->array;
    const int64_t spans = rgd_is_by_columns(array) ? array->columns : 1;
    for (int64_t column = 0; column < spans; column++)
        drop_pages(matrix, rgd_array_at(array, first, column), rows * array->row_stride);
}
