// Reads versions 1 to 3 of the format, for arrays of plain numbers.
#include "io/npy.h"

#include "base/error.h"
#include "base/portable.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_DICTIONARY = 1 << 16 };

static uint64_t bits_of(const unsigned char *bytes, int count, bool big_endian) {
    uint64_t bits = 0;
    for (int i = 0; i < count; i++)
        bits = bits << 8 | bytes[big_endian ? i : count - 1 - i];
    return bits;
}

static rgd_status read_bytes(FILE *file, void *bytes, size_t count, rgd_error *error) {
    if (fread(bytes, 1, count, file) != count)
        return RGD_REFUSE(error, "the .npy file is cut short: save it again");
    return RGD_OK;
}

static rgd_status read_dictionary(FILE *file, char text[MAX_DICTIONARY], rgd_error *error) {
    unsigned char preamble[8], length_field[4];
    RGD_TRY(read_bytes(file, preamble, sizeof preamble, error));
    const int version = preamble[6], field_bytes = version == 1 ? 2 : 4;
    if (memcmp(preamble, "\x93NUMPY", 6) != 0 || version < 1 || version > 3)
        return RGD_REFUSE(error, "this is not a .npy file of version 1, 2 or 3");
    RGD_TRY(read_bytes(file, length_field, (size_t)field_bytes, error));
    const uint64_t length = bits_of(length_field, field_bytes, false);
    if (length >= MAX_DICTIONARY)
        return RGD_REFUSE(error, "the .npy header is too long for an array of plain numbers");
    text[length] = '\0';
    return read_bytes(file, text, length, error);
}

// Where a key's value starts in a Python dictionary; empty if the key is missing.
static const char *value_of(const char *dictionary, const char *key) {
    const char *colon = strstr(dictionary, key);
    colon = colon ? strchr(colon, ':') : NULL;
    return colon ? colon + 1 + strspn(colon + 1, " ") : "";
}

static bool parse_type(const char *text, rgd_npy_header *header) {
    char order[2], kind[2], width[2], quote[2];
    if (sscanf(text, "%*1['\"]%1[<>|=]%1[fiub]%1[1248]%1['\"]", order, kind, width, quote) != 4)
        return false;
    header->big_endian = *order == '>';
    header->kind = *kind;
    header->value_bytes = *width - '0';
    return header->kind != 'f' || header->value_bytes > 1;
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

static rgd_status count_values(FILE *file, rgd_npy_header *header, rgd_error *error) {
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode))
        return RGD_REFUSE(error, "a .npy array must come from a plain file, not from a pipe");
    const int64_t held = (status.st_size - ftello(file)) / header->value_bytes;
    double declared = 1; // a double cannot overflow
    for (int axis = 0; axis < header->shape.rank; axis++)
        declared *= (double)header->shape.extents[axis];
    if (declared > (double)held)
        return RGD_REFUSE(error,
                          "the header declares %.15g values, but the file holds %ld: it is cut "
                          "short, so save it again",
                          declared, held);
    header->count = (int64_t)declared;
    return RGD_OK;
}

rgd_status rgd_read_npy_header(FILE *file, rgd_npy_header *header, rgd_error *error) {
    char dictionary[MAX_DICTIONARY];
    RGD_TRY(read_dictionary(file, dictionary, error));
    const char *type = value_of(dictionary, "descr"),
               *order = value_of(dictionary, "fortran_order");
    *header = (rgd_npy_header){.fortran_order = *order == 'T'};
    if (!parse_type(type, header))
        return RGD_REFUSE(error,
                          "the type %.*s is not a float, an integer or a bool of up to 8 "
                          "bytes: save array.astype(float)",
                          (int)rgd_min((int64_t)strcspn(type, ",\n"), 20), type);
    if ((*order != 'T' && *order != 'F') ||
        !parse_shape(value_of(dictionary, "shape"), &header->shape))
        return RGD_REFUSE(error, "the .npy header needs an order, and a shape of at most %d axes",
                          RGD_NPY_MAX_RANK);
    return count_values(file, header, error);
}

static double widen_half(uint64_t bits) {
    const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    const double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                        : exponent == 0 ? ldexp(fraction, -24)
                                        : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

static double widen(const rgd_npy_header *header, const unsigned char *bytes) {
    const int width = header->value_bytes, spare_bits = 64 - 8 * width;
    const union {
        uint64_t bits;
        float f32;
        double f64;
    } value = {bits_of(bytes, width, header->big_endian)};
    if (header->kind == 'f')
        return width == 2 ? widen_half(value.bits) : width == 4 ? value.f32 : value.f64;
    if (header->kind == 'i')
        return (double)((int64_t)(value.bits << spare_bits) >> spare_bits);
    return (double)value.bits;
}

rgd_status rgd_read_npy_values(FILE *file, const rgd_npy_header *header, int64_t count,
                               double *values, rgd_error *error) {
    RGD_TRY(read_bytes(file, values, (size_t)(count * header->value_bytes), error));
    // In place and from the end, where a widened value covers only bytes that are done with.
    for (int64_t i = count - 1; i >= 0; i--)
        values[i] = widen(header, (const unsigned char *)values + i * header->value_bytes);
    return RGD_OK;
}
