// The table of one copy of the kernels, with the two that are a single loop.
#include "backend/cpu/simd/variant.h"

static void update(const rgd_update *shared) {
    const rgd_update u = *shared; // a copy that the stores below cannot alias
    const int64_t length = rgd_column_length(&u.model);
    real *weights = u.weights;
    for (int64_t column = 0; column < u.columns; column++) {
        if (u.runs[column].stop != RGD_RUNNING)
            continue;
        const int64_t first = column * length, bias = first + rgd_slot(&u.model, RGD_BIAS);
        double squares = 0;
#pragma omp simd reduction(+ : squares)
        for (int64_t entry = first; entry < first + u.model.dim; entry++) {
            squares += u.sums[entry] * u.sums[entry];
            weights[entry] = (real)rgd_step_entry(&u, entry, u.step);
        }
        if (u.model.bias)
            weights[bias] = (real)rgd_step_entry(&u, bias, u.bias_step);
        rgd_judge_column(&u, column, squares);
    }
}

// One core draws the most from memory through several distant streams at once.
static void read_streams(const void *memory, int64_t bytes, int streams) {
    const int64_t length = bytes / (int)sizeof(real) / streams / LINE * LINE;
    lane_mask seen = {0};
    for (int64_t i = 0; i < length; i += LINE)
        for (int stream = 0; stream < streams; stream++) {
            UNROLL
            for (int part = 0; part < LINE; part += LANES)
                seen |= (lane_mask)load((const real *)memory + stream * length + i + part);
        }
    volatile lane_mask kept = seen;
    (void)kept;
}

const rgd_cpu_kernels VARIANT = {
    .workspace_bytes = IN_VARIANT(workspace_bytes),
    .run_block = IN_VARIANT(run_block),
    .draw = IN_VARIANT(draw),
    .update = update,
    .read = read_streams,
};
