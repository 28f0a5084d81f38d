// The fused kernels for long rows, and the shapes that they take.
#include "backend/cpu/simd/kernel.h"
#include "backend/cpu/simd/long_rows.h"
#include "backend/cpu/simd/many_columns.h"
#include "backend/cpu/simd/sleep.h"

constexpr int SHORT_ROW = 4096 / sizeof(real); // up to here a group stays in the first-level cache
constexpr int LONG_ROW = (32 << 10) / sizeof(sample); // and up to here, two stay in the second
constexpr int BRIEF_ROW = 512 / sizeof(sample);       // up to here a long kernel never pays
constexpr int STREAMS = 6;
constexpr int HUGE_STREAMS = FAR_PAYS ? STREAMS : 4;
static_assert(BRIEF_ROW <= LONGEST_ONE_PIECE, "the short kernel takes awake rows whole");

KERNEL(ONE_LONG, STREAMS, SERIAL_GROUPS, 1, long_rows(groups, STREAMS, 1, g, lanes));
KERNEL(ONE_HUGE, HUGE_STREAMS, SERIAL_GROUPS, 1, long_rows(groups, HUGE_STREAMS, 1, g, lanes));
KERNEL(AWAKE_LONG, AWAKE_ROWS, SERIAL_GROUPS, 1, awake_rows(groups, CHAIN, g, lanes));
KERNEL(AWAKE_FAR, AWAKE_ROWS, SERIAL_GROUPS, 1, awake_rows(groups, FAR, g, lanes));
KERNEL(TWO_LONG, PAIRED_ROWS, SERIAL_GROUPS, 2, long_rows(groups, PAIRED_ROWS, 2, g, lanes));
KERNEL(SHARED_LONG, PAIRED_ROWS, SERIAL_GROUPS, FEW_COLUMNS,
       long_rows(groups, PAIRED_ROWS, SEVERAL_COLUMNS, g, lanes));
KERNEL(MANY_LONG, MANY_ROWS, GROUPS_PER_FLUSH, BAND, many_columns(groups, scratch, g, lanes));

// Up to this length a row is better off with a short kernel. From memory that is sooner, since
// reading without a pause is worth more than sparing the cache.
static int64_t longest_short_row(const rgd_pass *pass) {
    const bool far = should_fetch_far(pass);
    if (pass->columns > FEW_COLUMNS)
        return SHORT_ROW / 8;
    if (pass->columns > 1)
        return far ? 2 * BRIEF_ROW : SHORT_ROW / 2;
    if (far)
        return BRIEF_ROW;
    if (pass->heights)
        return LONGEST_ONE_PIECE;
    return is_from_memory(pass) ? SHORT_ROW / 2 : SHORT_ROW;
}

const kernel *IN_VARIANT(long_kernel)(const rgd_pass *pass, int64_t rows) {
    const rgd_model *model = &pass->model;
    if (model->patches > 1 || model->dim <= longest_short_row(pass))
        return nullptr;
    if (pass->columns == 1 && pass->heights)
        return should_fetch_far(pass) ? &AWAKE_FAR : &AWAKE_LONG;
    if (pass->columns == 1)
        return model->dim <= LONG_ROW ? &ONE_LONG : &ONE_HUGE;
    if (pass->columns > FEW_COLUMNS && rows >= MANY_ROWS)
        return &MANY_LONG;
    if (model->units > FEW_COLUMNS)
        return nullptr;
    return pass->columns == 2 ? &TWO_LONG : &SHARED_LONG;
}

int64_t IN_VARIANT(long_scratch_bytes)(const rgd_pass *pass) {
    return pass->columns > FEW_COLUMNS ? band_of(&MANY_LONG, pass) * MANY_COLUMNS_BYTES : 0;
}
