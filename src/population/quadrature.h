#pragma once

typedef double rgd_integrand(const void *context, double x);

// Adaptive Gauss-Legendre, to about 1e-14 of the result. Zero unless from < to.
double rgd_integrate(rgd_integrand *function, const void *context, double from, double to);
