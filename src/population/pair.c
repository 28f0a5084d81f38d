#include "population/pair.h"

#include "population/marginal.h"
#include "population/quadrature.h"

rgd_unit rgd_unit_of(double d, double norm, double bias) {
    if (norm <= 1e-100 * fabs(bias)) // the offset's square must not overflow
        return (rgd_unit){0, bias, 0, bias > 0, fmax(bias, 0)};
    const double offset = bias / norm;
    return (rgd_unit){norm, bias, offset, rgd_tail_moment(0, d, -offset),
                      norm * rgd_tail_moment(1, d, -offset)};
}

// E[(slope Y + intercept)^2; Y > h], expanded about h or zero, whichever is nearer the mass.
static double tail_square(double d, double slope, double intercept, double h) {
    const double mass = rgd_tail_moment(0, d, h);
    if (h >= 0) {
        const double edge = slope * h + intercept;
        return slope * slope * rgd_tail_moment(2, d, h) +
               2 * slope * edge * rgd_tail_moment(1, d, h) + edge * edge * mass;
    }
    const double variance = rgd_marginal_variance(d),
                 first = variance * rgd_marginal_density(d + 2, h);
    const double second = variance * rgd_tail_moment(0, d + 2, h) + h * first;
    return slope * slope * second + 2 * slope * intercept * first + intercept * intercept * mass;
}

// Measured from `start`, since y - low would be mostly rounding in a thin slab.
typedef struct {
    double d, start, head_start;
} slab;

static double slab_integrand(const void *context, double t) {
    const slab *s = context;
    return (s->head_start + t) * (s->head_start + t) * rgd_marginal_density(s->d, s->start + t);
}

// E[(Y - low)^2; low < Y < high]: a difference of tails, unless the slab is so thin that it
// cancels.
static double slab_square(double d, double low, double high) {
    const double whole = rgd_tail_moment(2, d, low), reach = rgd_marginal_reach(d);
    const double difference = whole - tail_square(d, 1, -low, high);
    if (difference >= 0.01 * whole)
        return difference;
    const double start = fmax(low, -reach);
    return rgd_integrate(slab_integrand, &(slab){d, start, start - low}, 0,
                         fmin(high, reach) - start);
}

// The distance that the units would have if they were parallel.
static double parallel_distance(double d, const rgd_unit *u, const rgd_unit *t) {
    const rgd_unit *wide = u->offset > t->offset ? u : t, *narrow = wide == u ? t : u;
    return (tail_square(d, u->norm - t->norm, u->bias - t->bias, -narrow->offset) +
            wide->norm * wide->norm * slab_square(d, -wide->offset, -narrow->offset)) /
           2;
}

static double distance_from_constant(double d, const rgd_unit *u, double level) {
    if (u->norm == 0)
        return (u->mean - level) * (u->mean - level) / 2;
    return (level * level * rgd_tail_moment(0, d, u->offset) +
            tail_square(d, u->norm, u->bias - level, -u->offset)) /
           2;
}

// kappa P(u > 0) in two more dimensions, which is what integration by parts leaves of E[1(u > 0) x
// x'].
static double gated_variance(double d, const rgd_unit *u) {
    return u->norm == 0 ? 0 : rgd_marginal_variance(d) * rgd_tail_moment(0, d + 2, -u->offset);
}

static rgd_pair pair_with_constant(double d, const rgd_unit *u, const rgd_unit *t) {
    if (u->norm == 0)
        return (rgd_pair){distance_from_constant(d, t, u->mean), u->active * gated_variance(d, t),
                          0, u->active * t->mean};
    const double flux = rgd_marginal_variance(d) * rgd_marginal_density(d + 2, u->offset);
    return (rgd_pair){distance_from_constant(d, u, t->mean), 0, t->mean * flux / u->norm,
                      t->mean * u->active};
}

// Moment j, 0 or 1, of the unit with offset q, over the boundary of the unit with offset p.
static double boundary_moment(int j, double d, double p, double q, rgd_half_angle half) {
    const double density = rgd_marginal_density(d + 2, p);
    if (density == 0)
        return 0;
    const double mean = half.sine < half.cosine // q - p cos(theta), without cancellation
                            ? (q - p) + 2 * p * half.sine * half.sine
                            : (q + p) - 2 * p * half.cosine * half.cosine;
    const double spread = 2 * half.sine * half.cosine * (isinf(d) ? 1 : sqrt((1 - p) * (1 + p)));
    if (spread == 0)
        return density * (j == 1 ? fmax(mean, 0) : mean == 0 ? 0.5 : mean > 0);
    return density * (j == 1 ? spread : 1) * rgd_tail_moment(j, d + 1, -mean / spread);
}

// On the ball: one region is empty, full, or inside the other.
static bool are_nested(double p, double q, rgd_half_angle half) {
    return fmax(fabs(p), fabs(q)) >= 1 ||
           2 * atan2(half.sine, half.cosine) <= fabs(acos(p) - acos(q));
}

rgd_pair rgd_pair_of(double d, const rgd_unit *u, const rgd_unit *t, rgd_half_angle half) {
    if (u->norm == 0 || t->norm == 0)
        return pair_with_constant(d, u, t);
    const double p = u->offset, q = t->offset, variance = rgd_marginal_variance(d);
    const double cosine = (half.cosine - half.sine) * (half.cosine + half.sine);
    const double both = rgd_both_active(d + 2, p, q, half);
    const double turning = 2 * half.sine * half.sine * both + rgd_turning_cost(d + 2, p, q, half);
    rgd_pair pair = {
        .distance = parallel_distance(d, u, t) + u->norm * t->norm * variance * turning,
        .along_other = variance * both,
        .along_student = variance * t->norm / u->norm * boundary_moment(1, d, p, q, half),
    };
    if (isinf(d) || !are_nested(p, q, half))
        pair.gated_mean =
            t->bias * (isinf(d) ? both : rgd_both_active(d, p, q, half)) +
            t->norm * variance *
                (boundary_moment(0, d, q, p, half) + cosine * boundary_moment(0, d, p, q, half));
    else if (q <= p)
        pair.gated_mean = t->mean;
    else
        pair.gated_mean = t->norm * (cosine * u->mean / u->norm + (q - cosine * p) * u->active);
    return pair;
}

rgd_pair rgd_pair_with_itself(double d, const rgd_unit *u) {
    return (rgd_pair){0, gated_variance(d, u), 0, u->mean};
}
