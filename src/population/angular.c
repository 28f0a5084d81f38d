// The variable of integration is z = ln tan(s / 2), which spreads out the angles near 0 and pi,
// where -dP/ds changes fastest.
#include "population/angular.h"

#include "population/marginal.h"
#include "population/quadrature.h"

typedef struct {
    double d;
    double half_gap, half_sum; // |p - q| / 2 and |p + q| / 2
    double room;               // 1 - max(p^2, q^2) on the ball
    double peak;               // the largest -dP/ds, kept outside the integral lest it underflow
    double from, to;           // beyond these, -dP/ds is below e^-45 of its peak
} wedge;

static wedge wedge_of(double d, double p, double q) {
    const double offset = fmax(fabs(p), fabs(q));
    wedge w = {d, fabs(p - q) / 2, fabs(p + q) / 2, (1 - offset) * (1 + offset)};
    if (offset >= rgd_marginal_reach(d))
        return w;
    w.peak = exp(isinf(d) ? -offset * offset / 2 : d / 2 * rgd_log_one_minus_square(offset)) /
             (2 * M_PI);
    const double squared_reach = isinf(d) ? 90 : -w.room * expm1(-90 / d);
    const double root = sqrt(squared_reach) + sqrt(squared_reach + 4 * w.half_gap * w.half_sum);
    w.from = log(2 * w.half_gap / root);
    w.to = fmin(40, log(root / (2 * w.half_sum)));
    return w;
}

// -dP/dz over the peak, at tangent = e^z.
static double shrinkage(const wedge *w, double tangent) {
    const double x = w->half_sum * tangent - w->half_gap / tangent;
    const double sine = 2 * tangent / (1 + tangent * tangent);
    if (isinf(w->d))
        return sine * exp(-x * x / 2);
    return x * x >= w->room ? 0 : sine * exp(w->d / 2 * log1p(-x * x / w->room));
}

static double probability_integrand(const void *context, double z) {
    return shrinkage(context, exp(z));
}

static double cost_integrand(const void *context, double z) {
    const double tangent = exp(z), square = tangent * tangent;
    return shrinkage(context, tangent) * 2 * square / (1 + square);
}

double rgd_both_active(double d, double p, double q, rgd_half_angle half) {
    const wedge w = wedge_of(d, p, q);
    const double when_opposite =
        p + q > 0 ? rgd_tail_moment(0, d, -fmin(p, q)) - rgd_tail_moment(0, d, fmax(p, q)) : 0;
    const double from = fmax(fmax(w.from, -40), log(half.sine / half.cosine));
    return when_opposite + w.peak * rgd_integrate(probability_integrand, &w, from, w.to);
}

double rgd_turning_cost(double d, double p, double q, rgd_half_angle half) {
    const wedge w = wedge_of(d, p, q);
    const double to = fmin(w.to, log(half.sine / half.cosine));
    return w.peak * rgd_integrate(cost_integrand, &w, fmax(w.from, fmin(to, 0) - 14), to);
}
