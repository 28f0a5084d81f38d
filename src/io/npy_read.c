// Reads versions 1 to 3 of the format, for arrays of plain numbers.
#include "io/npy.h"

#include "base/error.h"
#include "io/printable.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

constexpr int MAX_DICTIONARY = 1 << 16;

static rgd_status read_bytes(FILE *file, void *bytes, size_t count, rgd_error *error) {
    if (fread(bytes, 1, count, file) != count)
        return RGD_REFUSE(error, "the .npy file is cut short inside its header: save it again");
    return RGD_OK;
}

static rgd_status read_dictionary(FILE *file, char text[MAX_DICTIONARY], rgd_error *error) {
    unsigned char preamble[8];
    uint32_t length = 0; // little-endian, like the host
    RGD_TRY(read_bytes(file, preamble, sizeof preamble, error));
    const int version = preamble[6], field_bytes = version == 1 ? 2 : 4;
    if (memcmp(preamble, "\x93NUMPY", 6) != 0 || version < 1 || version > 3)
        return RGD_REFUSE(error, "this is not a .npy file of version 1, 2 or 3");
    RGD_TRY(read_bytes(file, &length, (size_t)field_bytes, error));
    if (length >= MAX_DICTIONARY)
        return RGD_REFUSE(error, "the .npy header is too long for an array of plain numbers");
    text[length] = '\0';
    return read_bytes(file, text, length, error);
}

// Where a key's value starts in a Python dictionary; empty if the key is missing.
static const char *value_of(const char *dictionary, const char *key) {
    const char *colon = strstr(dictionary, key);
    colon = colon ? strchr(colon, ':') : nullptr;
    return colon ? colon + 1 + strspn(colon + 1, " ") : "";
}

static bool parse_type(const char *text, rgd_array *array) {
    char order[2], kind[2], width[2], quote[2];
    if (sscanf(text, "%*1['\"]%1[<>|=]%1[fiub]%1[1248]%1['\"]", order, kind, width, quote) != 4)
        return false;
    array->kind = *kind == 'f' ? RGD_FLOAT : *kind == 'i' ? RGD_SIGNED : RGD_UNSIGNED;
    array->value_bytes = *width - '0';
    array->big_endian = *order == '>' && array->value_bytes > 1;
    return array->kind != RGD_FLOAT || array->value_bytes > 1;
}

static rgd_status refuse_type(const char *text, rgd_error *error) {
    if (*text == '[')
        return RGD_REFUSE(error, "the array has named fields: save a plain one, such as "
                                 "pandas.DataFrame(array).to_numpy(float)");
    const int kind = strlen(text) > 2 ? text[2] : 0;
    return RGD_REFUSE(error,
                      "the type %s%s is not a float, an integer or a bool of up to 8 bytes: save "
                      "array.astype(float)",
                      rgd_excerpt(text, strcspn(text, ",\n")).text,
                      kind == 'O'   ? " (Python objects)"
                      : kind == 'c' ? " (complex)"
                                    : "");
}

static bool parse_shape(const char *text, rgd_shape *shape) {
    if (*text++ != '(')
        return false;
    for (char *end; shape->rank < RGD_NPY_MAX_RANK; text = end + strspn(end, "L, ")) {
        const int64_t extent = strtoll(text, &end, 10); // Python 2 put an L after it
        if (end == text || extent < 0)
            break;
        shape->extents[shape->rank++] = extent;
    }
    return *text == ')';
}

static rgd_status set_extents(rgd_shape shape, bool weights, rgd_array *array, rgd_error *error) {
    const int64_t *extents = shape.extents;
    if (shape.rank == 3 && !(weights && extents[0] == 1))
        return RGD_REFUSE(error, "the array has 3 dimensions, (%ld, %ld, %ld): save %s", extents[0],
                          extents[1], extents[2],
                          weights ? "the weights of one run, such as array[0]"
                                  : "a row for each sample, such as array.reshape(len(array), -1)");
    if (shape.rank == 3)
        extents++;
    array->rows = shape.rank > 0 ? extents[0] : 1;
    array->columns = shape.rank > 1 ? extents[1] : 1;
    if (array->rows == 0 || array->columns == 0)
        return RGD_REFUSE(error, "the array holds no numbers: it has %ld rows and %ld columns",
                          array->rows, array->columns);
    return RGD_OK;
}

// Of the values that start at the file's position.
static rgd_status map_values(FILE *file, rgd_matrix *matrix, rgd_error *error) {
    rgd_array *array = &matrix->array;
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode))
        return RGD_REFUSE(error, "a .npy array must come from a plain file, not from a pipe");
    const int64_t start = ftello(file), held = (status.st_size - start) / array->value_bytes;
    const double declared = (double)array->rows * (double)array->columns; // cannot overflow
    if (declared != (double)held)
        return RGD_REFUSE(error, "the header declares %.15g values, but the file holds %ld: %s",
                          declared, held,
                          declared > (double)held ? "it is cut short, so save it again"
                                                  : "save one array to a file");
    char *memory = mmap(nullptr, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    if (memory == MAP_FAILED)
        return RGD_FAIL(error, RGD_FAILURE, "cannot be mapped: %s", strerror(errno));
    matrix->memory = memory;
    matrix->mapped_bytes = status.st_size;
    array->values = memory + start;
    return RGD_OK;
}

rgd_status rgd_map_npy(FILE *file, const rgd_reading *reading, rgd_matrix *matrix,
                       rgd_error *error) {
    char dictionary[MAX_DICTIONARY];
    RGD_TRY(read_dictionary(file, dictionary, error));
    const char *type = value_of(dictionary, "descr"),
               *order = value_of(dictionary, "fortran_order");
    rgd_array *array = &matrix->array;
    rgd_shape shape = {};
    if (!parse_type(type, array))
        return refuse_type(type, error);
    if ((*order != 'T' && *order != 'F') || !parse_shape(value_of(dictionary, "shape"), &shape))
        return RGD_REFUSE(error, "the .npy header needs an order, and a shape of rows and columns: "
                                 "save an array of one or two dimensions");
    RGD_TRY(set_extents(shape, reading->content == RGD_WEIGHTS, array, error));
    RGD_TRY(map_values(file, matrix, error));
    const bool by_columns = *order == 'T' && array->rows > 1 && array->columns > 1;
    array->row_stride = array->value_bytes * (by_columns ? 1 : array->columns);
    array->column_stride = array->value_bytes * (by_columns ? array->rows : 1);
    return RGD_OK;
}
