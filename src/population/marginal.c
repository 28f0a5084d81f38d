#include "population/marginal.h"

#include "population/quadrature.h"

// ln of the ball's density at zero, Gamma(x + 1/2) / (sqrt(pi) Gamma(x)).
static double log_peak(double d) {
    const double x = (d + 1) / 2, r = 1 / (x * x);
    if (x < 30) // lgamma would write to a global
        return log(tgamma(x + 0.5) / (sqrt(M_PI) * tgamma(x)));
    return log(x / M_PI) / 2 - (1.0 / 8 - r * (1.0 / 192 - r * (1.0 / 640 - r * 17 / 14336))) / x;
}

double rgd_marginal_density(double d, double y) {
    if (isinf(d))
        return exp(-y * y / 2) / sqrt(2 * M_PI);
    return fabs(y) >= 1 ? 0 : exp(log_peak(d) + (d - 1) / 2 * rgd_log_one_minus_square(y));
}

typedef struct {
    int j;
    double d, h;
} cap;

static double cap_integrand(const void *context, double t) {
    const cap *c = context;
    const double power = c->j == 0 ? 1 : c->j == 1 ? t : t * t;
    return power * exp((c->d - 1) / 2 * log1p(-t * (2 * c->h + t) / (1 - c->h * c->h)));
}

// M_j over the density at h = 1 - depth >= 0, by a series of positive terms. That needs
// min(9 sqrt(d), 40 / h) of them, so a deep cap in many dimensions is integrated instead.
static double moment_over_density(int j, double d, double h, double depth) {
    if (d > 1e4 && h < 0.04)
        return rgd_integrate(cap_integrand, &(cap){j, d, h}, 0, sqrt(h * h + 100 / d) - h);
    double sum = 1, term = 1;
    for (int i = 1; term > 1e-18 * sum; i++) {
        term *= (d + j + i) * (j + i) / (((d + 1) / 2 + j + i) * i) * depth / 2;
        sum += term;
    }
    for (int i = 1; i <= j + 1; i++)
        sum *= depth * (1 + h) / (d - 1 + 2 * i);
    return j == 2 ? 2 * sum : sum;
}

static double upper_tail_moment(int j, double d, double h) {
    const double density = rgd_marginal_density(d, h);
    if (density == 0)
        return 0;
    if (!isinf(d))
        return density * moment_over_density(j, d, h, 1 - h);
    const double tail = erfc(h * M_SQRT1_2) / 2;
    return j == 0 ? tail : fabs(j == 1 ? density - h * tail : (1 + h * h) * tail - h * density);
}

double rgd_tail_moment(int j, double d, double h) {
    const double upper = upper_tail_moment(j, d, fabs(h));
    if (h >= 0)
        return upper;
    return j == 0 ? 1 - upper : j == 1 ? upper - h : rgd_marginal_variance(d) + h * h - upper;
}

double rgd_log_cap_moment(int j, double d, double depth) {
    const double h = 1 - depth;
    const double log_chord = h < 0.5 ? rgd_log_one_minus_square(h) : log(depth * (1 + h));
    return log_peak(d) + (d - 1) / 2 * log_chord + log(moment_over_density(j, d, h, depth));
}
