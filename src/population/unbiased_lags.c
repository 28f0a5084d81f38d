// Without a bias everything is in closed form, and the ball differs only by its variance. For units
// of lengths a and n at an angle theta,
//
//     D = (a - n)^2 / 4 + a n bend,    bend = (1 - cos) / 2 - (sin - theta cos) / (2 pi)
//
// A lag and its negative share a quad, whose lanes are the three angles that they need.
#include "population/lags.h"
#include "population/quad.h"

enum { OWN, TEACHER_AHEAD, TEACHER_BEHIND };

// Stores 1 - cos for each angle. Away from lag 0 a dot product will do: the error that it makes in
// a small angle is also in the sine, and the two cancel in both the loss and the gradient.
RGD_INLINED void measure_lags(const rgd_lags *lags, const double *w, double inverse_a,
                              rgd_quad *versines) {
    const int64_t dim = lags->model.dim;
    const double *v = lags->teacher;
    const double inverse_n = lags->teacher_norm > 0 ? 1 / lags->teacher_norm : 0;
    rgd_quad chords = {};
    for (int64_t i = 0; i < dim; i += RGD_LAG_LANES) {
        const rgd_quad chord = RGD_QUAD_AT(w + i) * inverse_a - RGD_QUAD_AT(v + i) * inverse_n;
        chords += chord * chord;
    }
    const double aligned = RGD_QUAD_SUM(chords) / 2;
    versines[0] = (rgd_quad){0, aligned, aligned};

    const rgd_quad scale = inverse_a * (rgd_quad){inverse_a, inverse_n, inverse_n};
    for (int64_t lag = 1; lag <= lags->last; lag++) {
        const int64_t shift = lag * lags->model.stride;
        rgd_quad own = {}, ahead = {}, behind = {};
        for (int64_t i = 0; i < dim - shift; i += RGD_LAG_LANES) {
            own += RGD_QUAD_AT(w + i + shift) * RGD_QUAD_AT(w + i);
            ahead += RGD_QUAD_AT(w + i + shift) * RGD_QUAD_AT(v + i);
            behind += RGD_QUAD_AT(v + i + shift) * RGD_QUAD_AT(w + i);
        }
        versines[lag] =
            1 - scale * (rgd_quad){RGD_QUAD_SUM(own), RGD_QUAD_SUM(ahead), RGD_QUAD_SUM(behind)};
    }
}

// `factors` holds share (pi - theta) for each angle.
RGD_INLINED void assemble_gradient(const rgd_lags *lags, const double *w, const rgd_quad *factors,
                                   double along_student, double scale, double *gradient) {
    const double *v = lags->teacher;
    for (int64_t i = 0; i < lags->model.dim; i += RGD_LAG_LANES) {
        rgd_quad sum = along_student * RGD_QUAD_AT(w + i);
        for (int64_t lag = 0, shift = 0; lag <= lags->last; lag++, shift += lags->model.stride)
            sum += factors[lag][OWN] * (RGD_QUAD_AT(w + i - shift) + RGD_QUAD_AT(w + i + shift)) -
                   (factors[lag][TEACHER_AHEAD] * RGD_QUAD_AT(v + i - shift) +
                    factors[lag][TEACHER_BEHIND] * RGD_QUAD_AT(v + i + shift));
        RGD_QUAD_AT(gradient + i) = scale * sum;
    }
}

RGD_CLONED_FOR("avx2")
static rgd_lag_sums sum_lags(const rgd_lags *lags, const double *point, double *gradient,
                             double *scratch) {
    rgd_quad *by_lag = (rgd_quad *)scratch, squares = {}, bends = {}, sines = {};
    double *w = (double *)(by_lag + lags->last + 1) + lags->margin;
    for (int64_t i = 0; i < lags->model.dim; i += RGD_LAG_LANES) {
        RGD_QUAD_AT(w + i) = RGD_QUAD_AT(point + i);
        squares += RGD_QUAD_AT(point + i) * RGD_QUAD_AT(point + i);
    }
    const double a = sqrt(RGD_QUAD_SUM(squares)), n = lags->teacher_norm,
                 inverse_a = a > 0 ? 1 / a : 0;
    measure_lags(lags, w, inverse_a, by_lag);

    for (int64_t lag = 0; lag <= lags->last; lag++) {
        const double share =
            rgd_lag_share(lags, lag) * (lag == 0 ? 0.5 : 1); // 0 is its own negative
        const rgd_quad versine = by_lag[lag];
        const rgd_quad_angles theta = rgd_angles_of(&versine);
        bends += share * (versine / 2 - (theta.sine - theta.angle * (1 - versine)) * (M_1_PI / 2));
        sines += share * theta.sine;
        by_lag[lag] = share * (M_PI - theta.angle);
    }
    const double far = lags->far_share, variance = lags->variance;
    const double along_student =
        2 * sines[OWN] +
        (far * (a - n) - n * (sines[TEACHER_AHEAD] + sines[TEACHER_BEHIND])) * inverse_a;
    assemble_gradient(lags, w, by_lag, along_student, a > 0 ? variance * (M_1_PI / 2) : 0,
                      gradient);
    const double stretch = (a - n) * (a - n) * (1 - far + far * M_1_PI) / 4;
    return (rgd_lag_sums){variance *
                              (stretch + a * n * (bends[TEACHER_AHEAD] + bends[TEACHER_BEHIND])),
                          variance * a * a * bends[OWN], a > 0 ? 0.5 : 0};
}

rgd_lag_sums rgd_sum_unbiased_lags(const rgd_lags *lags, const double *point, double *gradient,
                                   double *scratch) {
    return sum_lags(lags, point, gradient, scratch);
}
