// The table of one copy of the kernels, with those that are a single loop.
#include "backend/cpu/simd/variant.h"

// The squares are taken in f64, where they cannot overflow or vanish. Needs no slack.
static void row_norms(const void *inputs, int64_t rows, int64_t length, void *norms) {
    const sample *x = inputs;
    for (int64_t i = 0; i < rows; i++, x += length) {
        doubles sums[2 * PARTS] = {};
        int64_t t = 0;
        for (; t + 2 * LANES <= length; t += 2 * LANES) {
            UNROLL
            for (int s = 0; s < 2 * PARTS; s++) {
                const doubles entries =
                    widen_part(load_samples(x + t + s / PARTS * LANES), s % PARTS);
                sums[s] += entries * entries;
            }
        }
        double squares = 0;
        for (; t < length; t++)
            squares += (double)widen(x[t]) * widen(x[t]);
        UNROLL
        for (int s = 1; s < 2 * PARTS; s++)
            sums[0] += sums[s];
        for (int lane = 0; lane < PART_LANES && length >= 2 * LANES; lane++)
            squares += sums[0][lane];
        ((real *)norms)[i] = (real)sqrt(squares);
    }
}

static rgd_rise find_rise(const rgd_sleepers *sleepers) {
    const real *w = sleepers->weights, *last = sleepers->last_weights;
    double now = 0, before = 0, moved = 0;
#pragma omp simd reduction(+ : now, before, moved)
    for (int64_t t = 0; t < sleepers->model.dim; t++) {
        const double to = w[t], from = last[t];
        now += to * to, before += from * from, moved += (to - from) * (to - from);
    }
    const int64_t bias = rgd_slot(&sleepers->model, RGD_BIAS);
    return rgd_rise_of(&sleepers->model, (rgd_motion){now, before, moved}, w[bias], last[bias],
                       sizeof *w == sizeof(float));
}

static void raise_heights(const rgd_sleepers *sleepers, rgd_rise rise, int64_t first,
                          int64_t rows) {
    const real *restrict norms = (const real *)sleepers->norms + first;
    real *restrict heights = (real *)sleepers->heights + first;
    const real per_norm = (real)rise.per_norm, flat = (real)rise.flat;
    for (int64_t i = 0; i < rows; i++)
        heights[i] += norms[i] * per_norm + flat;
}

static void blend(void *values, double keep, const double *sums, double scale, int64_t count) {
    real *restrict entries = values;
    // A factor that is a normal number of the working precision needs nothing wider.
    const real factor = (real)keep;
    if (!sums && isnormal(factor))
        for (int64_t i = 0; i < count; i++)
            entries[i] *= factor;
    else
        for (int64_t i = 0; i < count; i++)
            entries[i] = (real)(keep * entries[i] + (sums ? scale * sums[i] : 0));
}

SPECIALISED void read_in(const int streams, const real *memory, int64_t bytes) {
    // An odd number of lines apart, or the streams would share cache sets.
    const int64_t lines = bytes / 64 / streams,
                  length = (lines - (lines > 64 && lines % 2 == 0)) * LINE;
    lane_mask seen[2] = {};
    for (int64_t i = 0; i < length; i += LINE) {
        UNROLL
        for (int part = 0; part < streams * LINE / LANES; part++)
            seen[part % 2] |= (lane_mask)load(memory + part / (LINE / LANES) * length + i +
                                              part % (LINE / LANES) * LANES);
    }
    [[maybe_unused]] volatile lane_mask kept = seen[0] | seen[1];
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
    .gather = IN_VARIANT(gather),
    .project_stripe = IN_VARIANT(project_stripe),
    .accumulate_stripe = IN_VARIANT(accumulate_stripe),
    .blend = blend,
    .pack = IN_VARIANT(pack),
    .group_rows = IN_VARIANT(group_rows),
    .find_rise = find_rise,
    .raise_heights = raise_heights,
    .row_norms = row_norms,
    .update = IN_VARIANT(update),
    .read = read_streams,
};
