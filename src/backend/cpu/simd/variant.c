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

static void blend(void *values, double keep, const double *sums, double scale, int64_t count) {
    real *restrict entries = values;
    for (int64_t i = 0; i < count; i++)
        entries[i] = (real)(keep * entries[i] + (sums ? scale * sums[i] : 0));
}

SPECIALISED void read_in(const int streams, const real *memory, int64_t bytes) {
    // An odd number of lines apart, or the streams would share cache sets.
    const int64_t lines = bytes / 64 / streams,
                  length = (lines - (lines > 64 && lines % 2 == 0)) * LINE;
    lane_mask seen[2] = {0};
    for (int64_t i = 0; i < length; i += LINE) {
        UNROLL
        for (int part = 0; part < streams * LINE / LANES; part++)
            seen[part % 2] |= (lane_mask)load(memory + part / (LINE / LANES) * length + i +
                                              part % (LINE / LANES) * LANES);
    }
    volatile lane_mask kept = seen[0] | seen[1];
    (void)kept;
}

// How many distant streams draw the most from memory varies with the processor.
static void read_streams(const void *memory, int64_t bytes, int streams) {
    UNROLL
    for (int constant = 2; constant <= 8; constant += 2)
        if (streams == constant)
            read_in(constant, memory, bytes);
}

const rgd_cpu_kernels VARIANT = {
    .workspace_bytes = IN_VARIANT(workspace_bytes),
    .run_block = IN_VARIANT(run_block),
    .draw = IN_VARIANT(draw),
    .project_stripe = IN_VARIANT(project_stripe),
    .accumulate_stripe = IN_VARIANT(accumulate_stripe),
    .blend = blend,
    .update = update,
    .read = read_streams,
};
