// With a bias, each lag takes a few quadratures.
#include "base/norm.h"
#include "population/lags.h"
#include "population/marginal.h"

#include <string.h>

typedef struct {
    const double *weights;
    double inverse_norm; // 0 for a zero vector
    rgd_unit unit;
} filter;

static filter filter_of(const rgd_lags *lags, const double *weights, double norm, double bias) {
    return (filter){weights, norm > 0 ? 1 / norm : 0,
                    rgd_unit_of(lags->law, lags->radius * norm, bias)};
}

static double unit_entry(const filter *f, int64_t dim, int64_t i) {
    return i >= 0 && i < dim ? f->weights[i] * f->inverse_norm : 0;
}

// The student with another filter that lies `shift` entries further along the input.
static rgd_pair pair_at(const rgd_lags *lags, const filter *student, const filter *other,
                        int64_t shift) {
    const int64_t dim = lags->model.dim;
    double apart = 0, together = 0;
    for (int64_t i = rgd_min(shift, 0); i < dim + rgd_max(shift, 0); i++) {
        const double x = unit_entry(student, dim, i), y = unit_entry(other, dim, i - shift);
        apart += (x - y) * (x - y);
        together += (x + y) * (x + y);
    }
    return rgd_pair_of(lags->law, &student->unit, &other->unit,
                       (rgd_half_angle){sqrt(apart) / 2, sqrt(together) / 2});
}

typedef struct {
    const rgd_lags *lags;
    double *gradient;
    double along_student, bias_gradient;
    rgd_lag_sums sums;
} tally;

static void add_shifted(tally *t, double factor, const double *weights, int64_t shift) {
    factor *= t->lags->radius * t->lags->radius;
    for (int64_t i = rgd_max(shift, 0); i < t->lags->model.dim + rgd_min(shift, 0); i++)
        t->gradient[i] += factor * weights[i - shift];
}

static void add_scalars(tally *t, double share, rgd_pair own, rgd_pair cross) {
    t->sums.cross += share * cross.distance;
    t->sums.own += share * own.distance / 2;
    t->along_student += share * (own.along_student - cross.along_student);
    t->bias_gradient += share * (own.gated_mean - cross.gated_mean);
}

static void add_lag(tally *t, const filter *student, const filter *teacher, int64_t lag) {
    const rgd_lags *lags = t->lags;
    const double share = rgd_lag_share(lags, lag);
    const int64_t distance = lag * lags->model.stride;
    const rgd_pair own = lag == 0 ? rgd_pair_with_itself(lags->law, &student->unit)
                                  : pair_at(lags, student, student, distance);
    for (int side = 0; side < (lag == 0 ? 1 : 2); side++) {
        const int64_t shift = side ? -distance : distance;
        const rgd_pair cross = pair_at(lags, student, teacher, shift);
        add_scalars(t, share, own, cross);
        add_shifted(t, share * own.along_other, student->weights, shift);
        add_shifted(t, -share * cross.along_other, teacher->weights, shift);
    }
}

// Disjoint Gaussian patches are independent, so only the means matter. On the ball they are not.
static void add_far_lags(tally *t, const rgd_unit *student, const rgd_unit *teacher) {
    const double law = t->lags->law, share = t->lags->far_share;
    if (!isinf(law)) {
        const rgd_half_angle right = {M_SQRT1_2, M_SQRT1_2};
        add_scalars(t, share, rgd_pair_of(law, student, student, right),
                    rgd_pair_of(law, student, teacher, right));
        return;
    }
    const double excess = student->mean - teacher->mean;
    t->sums.cross += share * excess * excess / 2;
    t->bias_gradient += share * excess * student->active;
    if (student->norm > 0)
        t->along_student +=
            share * excess * rgd_marginal_density(law, student->offset) / student->norm;
}

rgd_lag_sums rgd_sum_biased_lags(const rgd_lags *lags, const double *point, double *gradient) {
    const int64_t dim = lags->model.dim, bias = rgd_slot(&lags->model, RGD_BIAS);
    const filter student = filter_of(lags, point, rgd_norm(point, dim), point[bias]);
    const filter teacher = filter_of(lags, lags->teacher, lags->teacher_norm, lags->teacher_bias);
    tally t = {lags, gradient, .sums.active = student.unit.active};
    memset(gradient, 0, (size_t)dim * sizeof *gradient);
    for (int64_t lag = 0; lag <= lags->last; lag++)
        add_lag(&t, &student, &teacher, lag);
    if (lags->far_share > 0)
        add_far_lags(&t, &student.unit, &teacher.unit);
    add_shifted(&t, t.along_student, point, 0);
    gradient[bias] = t.bias_gradient;
    return t.sums;
}
