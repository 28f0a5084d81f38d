#include "population/smooth.h"

#include "base/norm.h"

#include <stdlib.h>
#include <string.h>

// E g(z) h(t) for centred normals with variances p and q and covariance c, and its derivatives.
typedef struct {
    double value, by_p, by_q, by_c;
} product;

// A rectifier is odd z + even |z|.
static double odd_part(rgd_activation rectifier) {
    return (1 + rectifier.leak) / 2;
}

static double even_part(rgd_activation rectifier) {
    return (1 - rectifier.leak) / 2;
}

static product of_rectifiers(rgd_activation g, rgd_activation h, double p, double q, double c) {
    const double odd = odd_part(g) * odd_part(h), even = M_2_PI * even_part(g) * even_part(h);
    const double across = sqrt(fmax(0, p * q - c * c)), angle = atan2(c, across);
    return (product){odd * c + even * (across + c * angle), p > 0 ? even * across / (2 * p) : 0,
                     q > 0 ? even * across / (2 * q) : 0, odd + even * angle};
}

// An erf is odd and a square is even, so each sees one part of the other unit.
static product of_smooth(rgd_activation g, rgd_activation h, double p, double q, double c) {
    const double mean_size = sqrt(M_2_PI); // of a standard normal
    if (rgd_is_rectifier(h) && g.kind == RGD_ERF) {
        const double slope = odd_part(h) * mean_size / sqrt(1 + p);
        return (product){slope * c, -slope * c / (2 * (1 + p)), 0, slope};
    }
    if (rgd_is_rectifier(h)) {
        const double scale = q > 0 ? even_part(h) * mean_size / sqrt(q) : 0;
        return (product){scale * (p * q + c * c), scale * q,
                         q > 0 ? scale * (p - c * c / q) / 2 : 0, 2 * scale * c};
    }
    static_assert(RGD_ACTIVATION_KINDS == 4, "a new activation needs its products here");
    if (g.kind != h.kind)
        return (product){};
    if (g.kind == RGD_SQUARE)
        return (product){p * q + 2 * c * c, q, p, 4 * c};
    const double across = sqrt(1 + p + q + fmax(0, p * q - c * c)), slope = M_2_PI / across;
    return (product){M_2_PI * atan2(c, across), -slope * c / (2 * (1 + p)),
                     -slope * c / (2 * (1 + q)), slope};
}

static product product_of(rgd_activation g, rgd_activation h, double p, double q, double c) {
    if (!rgd_is_rectifier(g))
        return of_smooth(g, h, p, q, c);
    if (rgd_is_rectifier(h))
        return of_rectifiers(g, h, p, q, c);
    const product swapped = of_smooth(h, g, q, p, c);
    return (product){swapped.value, swapped.by_q, swapped.by_p, swapped.by_c};
}

typedef struct {
    const rgd_model *model;
    const double *point;
} network;

// Adds `weight` E[a unit of `one` times all of `other`] to the loss, and `pull` times its
// derivative in that unit alone to the unit's gradient, if one is given.
static void add_products(const rgd_lags *lags, network one, int64_t unit, network other,
                         double weight, double pull, rgd_expectation *sum, double *gradient) {
    const int64_t dim = lags->model.dim, length = rgd_column_length(&lags->model);
    const double *w = one.point + unit * length, p = rgd_dot(w, w, dim);
    double along_itself = 0;
    for (int64_t partner = 0; partner < other.model->units; partner++) {
        const double *v = other.point + partner * length, q = rgd_dot(v, v, dim);
        for (int64_t lag = -lags->last; lag <= lags->last + 1; lag++) {
            const bool far = lag > lags->last; // stands for all the lags without overlap
            const double share = far ? lags->far_share : rgd_lag_share(lags, labs(lag));
            const int64_t shift = far ? 0 : lag * lags->model.stride, first = rgd_max(shift, 0);
            const int64_t overlap = far ? 0 : dim - labs(shift);
            const product e = product_of(one.model->activation, other.model->activation, p, q,
                                         rgd_dot(w + first, v + first - shift, overlap));
            sum->loss += weight * share * e.value;
            sum->size += fabs(weight * share * e.value);
            along_itself += 2 * share * e.by_p;
            for (int64_t t = first; t < first + overlap && gradient; t++)
                gradient[t] += pull * share * e.by_c * v[t - shift];
        }
    }
    for (int64_t t = 0; t < dim && gradient; t++)
        gradient[t] += pull * along_itself * w[t];
}

rgd_expectation rgd_smooth_teacher_part(const rgd_data_set *data) {
    const rgd_lags lags = rgd_lags_of(&data->model, &data->law);
    const network teacher = {&data->teacher_model, data->teacher};
    rgd_expectation sum = {};
    for (int64_t unit = 0; unit < teacher.model->units; unit++)
        add_products(&lags, teacher, unit, teacher, 0.5, 0, &sum, nullptr);
    return sum;
}

rgd_expectation rgd_sum_smooth(const rgd_data_set *data, const double *point, double *gradient) {
    const rgd_model *model = &data->model;
    const rgd_lags lags = rgd_lags_of(model, &data->law);
    const network student = {model, point}, teacher = {&data->teacher_model, data->teacher};
    rgd_expectation sum = {};
    memset(gradient, 0, (size_t)rgd_point_length(model) * sizeof *gradient);
    for (int64_t unit = 0; unit < model->units; unit++) {
        const double *w = point + unit * rgd_column_length(model);
        double *mine = gradient + unit * rgd_column_length(model);
        const bool silent = model->activation.kind == RGD_RELU && rgd_dot(w, w, model->dim) == 0;
        if (silent) // relu'(0) = 0
            continue;
        add_products(&lags, student, unit, student, 0.5, 1, &sum, mine);
        add_products(&lags, student, unit, teacher, -1, -1, &sum, mine);
        sum.active = 0.5;
    }
    return sum;
}

double rgd_smooth_work(const rgd_data_set *data) {
    const double pairs =
        (double)(data->model.units * (data->model.units + data->teacher_model.units));
    return pairs * (double)(2 * rgd_lags_of(&data->model, &data->law).last + 2) *
           (200 + 8 * (double)data->model.dim);
}
