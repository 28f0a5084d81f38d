// One step of each run.
#include "backend/cpu/simd/variant.h"

SPECIALISED rgd_step_sums step_weights(const rgd_update *u, int64_t first, rgd_pace pace) {
    real *weights = u->weights;
    double squares = 0, climb = 0, before = 0, after = 0;
#pragma omp simd reduction(+ : squares, climb, before, after)
    for (int64_t entry = first; entry < first + u->model.dim; entry++) {
        const rgd_step_sums sums = rgd_step_entry(u, entry, pace);
        squares += sums.squared_gradient, climb += sums.climb;
        before += sums.before, after += sums.after;
        weights[entry] = (real)u->next[entry];
    }
    const rgd_step_sums sums = {squares, climb, before, after};
    if (u->spherical) {
        const double scale = rgd_back_to_sphere(sums);
        for (int64_t entry = first; entry < first + u->model.dim; entry++)
            weights[entry] = (real)(u->next[entry] *= scale);
    }
    return sums;
}

SPECIALISED void step_run(const rgd_update *u, int64_t run) {
    const int64_t length = rgd_column_length(&u->model);
    rgd_step_sums total = {};
    for (int64_t column = run * u->model.units; column < (run + 1) * u->model.units; column++) {
        const rgd_step_sums unit = step_weights(u, column * length, rgd_pace_of(u, run, false));
        total.squared_gradient += unit.squared_gradient, total.climb += unit.climb;
        total.before += unit.before;
        if (!u->model.bias)
            continue;
        const int64_t entry = column * length + rgd_slot(&u->model, RGD_BIAS);
        const rgd_step_sums bias = rgd_step_entry(u, entry, rgd_pace_of(u, run, true));
        total.squared_gradient += bias.squared_gradient, total.climb += bias.climb;
        ((real *)u->weights)[entry] = (real)u->next[entry];
    }
    rgd_judge_step(u, run, total);
}

// The copies are ones that no store can alias. Plain descent's has constants that drop most of the
// arithmetic.
void IN_VARIANT(update)(const rgd_update *update) {
    const rgd_update whole = *update;
    rgd_update plain = whole;
    plain.landing = nullptr, plain.decay = 0, plain.spherical = plain.averages = false;
    const bool is_plain = !whole.landing && whole.decay == 0 && !whole.spherical && !whole.averages;
    for (int64_t run = 0; run < whole.run_count; run++) {
        if (whole.runs[run].stop != RGD_RUNNING)
            continue;
        if (is_plain)
            step_run(&plain, run);
        else
            step_run(&whole, run);
    }
}
