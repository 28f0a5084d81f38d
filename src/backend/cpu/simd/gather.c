// Copies a minibatch. Its rows lie where no processor can foresee, so they are asked for early.
#include "backend/cpu/simd/fetch.h"
#include "backend/cpu/simd/shuffled.h"
#include "backend/cpu/simd/variant.h"

constexpr int BYTES_AHEAD = 2048;
constexpr int MOST_ROWS_AHEAD = 16;

void IN_VARIANT(gather)(const rgd_batch *batch, int64_t first, int64_t count) {
    const int64_t length = batch->row_bytes / (int)sizeof(sample),
                  ahead = rgd_clamp(BYTES_AHEAD / batch->row_bytes, 1, MOST_ROWS_AHEAD),
                  fetched = rgd_min(batch->row_bytes, BYTES_AHEAD) / (int)sizeof(sample);
    const sample *set_x = batch->set_x;
    const real *set_y = batch->set_y;
    for (const int64_t end = first + count; first < end; first += MOST_SHUFFLED) {
        int64_t rows[MOST_SHUFFLED];
        count = rgd_min(MOST_SHUFFLED, end - first);
        find_shuffled(&batch->order, batch->first + first, count, rows);
        for (int64_t next = 0; next < count + ahead; next++) {
            if (next < count) {
                const sample *row = set_x + rows[next] * length;
                for (int64_t t = 0; t < fetched; t += LINE_SAMPLES)
                    fetch(FIRST_LEVEL, row + t);
                fetch(FIRST_LEVEL, row + fetched - 1);
                __builtin_prefetch(set_y + rows[next]);
            }
            const int64_t i = next - ahead;
            if (i < 0)
                continue;
            memcpy((sample *)batch->x + (first + i) * length, set_x + rows[i] * length,
                   (size_t)batch->row_bytes);
            ((real *)batch->y)[first + i] = set_y[rows[i]];
        }
    }
}
