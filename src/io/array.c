#include "io/array.h"

#include "base/bf16.h"
#include "base/error.h"

#include <math.h>

// Each type of value: its name and kind, the type of its bits, and how they become a number.
#define TYPES(X)                                                                                   \
    X(f16, RGD_FLOAT, uint16_t, from_half)                                                         \
    X(f32, RGD_FLOAT, uint32_t, rgd_bits_float)                                                    \
    X(f64, RGD_FLOAT, uint64_t, from_double_bits)                                                  \
    X(bf16, RGD_BFLOAT, uint16_t, rgd_from_bf16)                                                   \
    X(i8, RGD_SIGNED, uint8_t, (int8_t))                                                           \
    X(i16, RGD_SIGNED, uint16_t, (int16_t))                                                        \
    X(i32, RGD_SIGNED, uint32_t, (int32_t))                                                        \
    X(i64, RGD_SIGNED, uint64_t, (int64_t))                                                        \
    X(u8, RGD_UNSIGNED, uint8_t, )                                                                 \
    X(u16, RGD_UNSIGNED, uint16_t, )                                                               \
    X(u32, RGD_UNSIGNED, uint32_t, )                                                               \
    X(u64, RGD_UNSIGNED, uint64_t, )

// Without branches, so that it vectorises, and without f32 subnormals, which are slow.
static inline float from_half(uint16_t half) {
    const uint32_t size = half & 0x7fffu, sign = (uint32_t)(half & 0x8000u) << 16;
    const uint32_t rebiased = (size << 13) + ((size < 0x7c00 ? 112u : 224u) << 23);
    const uint32_t subnormal = rgd_float_bits((float)(int32_t)size * 0x1p-24f);
    return rgd_bits_float(sign | (size < 0x400 ? subnormal : rebiased));
}

static inline double from_double_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#define SWAPPED(bits)                                                                              \
    (sizeof(bits) == 8   ? __builtin_bswap64(bits)                                                 \
     : sizeof(bits) == 4 ? __builtin_bswap32((uint32_t)(bits))                                     \
     : sizeof(bits) == 2 ? __builtin_bswap16((uint16_t)(bits))                                     \
                         : (bits))

typedef void widen_function(const rgd_array *tile, double *to, int64_t to_stride);

// The first call has a constant stride and byte order, which lets the compiler use vectors.
#define DEFINE_WIDEN(name, kind, word, convert)                                                    \
    static inline void widen_##name##_row(const char *from, int64_t stride, bool swap,             \
                                          int64_t count, double *restrict to) {                    \
        for (int64_t i = 0; i < count; i++) {                                                      \
            word bits;                                                                             \
            memcpy(&bits, from + i * stride, sizeof bits);                                         \
            to[i] = (double)convert(swap ? (word)SWAPPED(bits) : bits);                            \
        }                                                                                          \
    }                                                                                              \
    static void widen_##name(const rgd_array *tile, double *to, int64_t to_stride) {               \
        const rgd_array t = *tile;                                                                 \
        for (int64_t row = 0; row < t.rows; row++, to += to_stride) {                              \
            const char *from = rgd_array_at(&t, row, 0);                                           \
            if (t.column_stride == sizeof(word) && !t.big_endian)                                  \
                widen_##name##_row(from, sizeof(word), false, t.columns, to);                      \
            else                                                                                   \
                widen_##name##_row(from, t.column_stride, t.big_endian, t.columns, to);            \
        }                                                                                          \
    }
TYPES(DEFINE_WIDEN)

static widen_function *widen_for(const rgd_array *array) {
#define PICK(name, its_kind, word, convert)                                                        \
    if (array->kind == (its_kind) && array->value_bytes == sizeof(word))                           \
        return widen_##name;
    TYPES(PICK)
    return nullptr;
}

rgd_status rgd_check_array(const rgd_array *array, rgd_error *error) {
    if (!widen_for(array))
        return RGD_REFUSE(error,
                          "there is no number of kind %d with %d bytes: give floats of 2, 4 or 8 "
                          "bytes, bfloat16, or integers of 1, 2, 4 or 8",
                          (int)array->kind, array->value_bytes);
    if (array->rows < 1 || array->columns < 1)
        return RGD_REFUSE(error, "the array is empty, with %ld rows and %ld columns", array->rows,
                          array->columns);
    const double rows = (double)array->rows, columns = (double)array->columns;
    const double span =
        rows * fabs((double)array->row_stride) + columns * fabs((double)array->column_stride);
    if (rows * columns > 0x1p56 || span > 0x1p60)
        return RGD_REFUSE(error, "%ld rows by %ld columns, with these strides, exceed any memory",
                          array->rows, array->columns);
    return array->values ? RGD_OK : RGD_REFUSE(error, "the array's values are NULL");
}

// Where columns lie together, a tile reads a few at once and writes whole cache lines.
constexpr int TILE_ROWS = 256;
constexpr int TILE_COLUMNS = 8;

void rgd_array_rows(const rgd_array *array, int64_t first, int64_t rows, double *to) {
    const int64_t width = rgd_is_by_columns(array) ? TILE_COLUMNS : array->columns;
    widen_function *widen = widen_for(array);
    rgd_array tile = *array;
    if (array->columns == 1) { // as one long row
        tile.values = rgd_array_at(array, first, 0), tile.rows = rows;
        tile = rgd_array_transposed(&tile);
        widen(&tile, to, 0);
        return;
    }
    for (int64_t row = 0; row < rows; row += TILE_ROWS)
        for (int64_t column = 0; column < array->columns; column += width) {
            tile.values = rgd_array_at(array, first + row, column);
            tile.rows = rgd_min(TILE_ROWS, rows - row);
            tile.columns = rgd_min(width, array->columns - column);
            widen(&tile, to + row * array->columns + column, array->columns);
        }
}
