#include "io/npy.h"

#include "base/error.h"
#include "io/output.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values are written as they are stored");

void rgd_write_npy_header(FILE *file, int64_t value_bytes, rgd_shape shape) {
    // Version 1.0, padded so that the values start 128 bytes in.
    constexpr int PREAMBLE = 10;
    constexpr int DICTIONARY = 128 - PREAMBLE;
    fwrite((char[PREAMBLE]){'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, DICTIONARY, 0}, 1, PREAMBLE,
           file);
    int length =
        fprintf(file, "{'descr': '<f%ld', 'fortran_order': False, 'shape': (", value_bytes);
    for (int axis = 0; axis < shape.rank; axis++)
        length += fprintf(file, "%ld,", shape.extents[axis]);
    fprintf(file, "%-*s\n", DICTIONARY - length - 1, ")}");
}

rgd_status rgd_save_npy(const char *folder, const char *name, const double *values, rgd_shape shape,
                        rgd_error *error) {
    size_t count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        count *= (size_t)shape.extents[axis];
    rgd_file file;
    RGD_TRY(rgd_file_begin(&file, folder, name, error));
    rgd_write_npy_header(file.stream, sizeof *values, shape);
    fwrite(values, sizeof *values, count, file.stream);
    return rgd_file_commit(&file, error);
}
