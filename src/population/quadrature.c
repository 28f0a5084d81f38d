#include "population/quadrature.h"

#include "base/portable.h"

#include <float.h>
#include <math.h>

constexpr int PANELS = 8;
constexpr int MAX_DEPTH = 20;

typedef struct {
    double from, to, estimate;
    int depth;
} panel;

static panel ten_point_panel(rgd_integrand *function, const void *context, double from, double to,
                             int depth) {
    static const double NODES[] = {0.14887433898163121088, 0.43339539412924719080,
                                   0.67940956829902440623, 0.86506336668898451073,
                                   0.97390652851717172008};
    static const double WEIGHTS[] = {0.29552422471475287017, 0.26926671930999635509,
                                     0.21908636251598204400, 0.14945134915058059315,
                                     0.06667134430868813759};
    const double middle = (from + to) / 2, half = (to - from) / 2;
    double sum = 0;
    for (int i = 0; i < RGD_LENGTH(NODES); i++)
        sum += WEIGHTS[i] * (function(context, middle - half * NODES[i]) +
                             function(context, middle + half * NODES[i]));
    return (panel){from, to, half * sum, depth};
}

double rgd_integrate(rgd_integrand *function, const void *context, double from, double to) {
    if (!(from < to))
        return 0;
    panel pending[PANELS + MAX_DEPTH];
    const double width = (to - from) / PANELS;
    double tolerance = DBL_MIN, total = 0;
    for (int i = 0; i < PANELS; i++) {
        pending[i] =
            ten_point_panel(function, context, from + i * width, from + (i + 1) * width, 0);
        tolerance += 1e-14 * fabs(pending[i].estimate);
    }
    for (int count = PANELS; count > 0;) {
        const panel whole = pending[--count];
        const double middle = (whole.from + whole.to) / 2;
        const panel left = ten_point_panel(function, context, whole.from, middle, whole.depth + 1);
        const panel right = ten_point_panel(function, context, middle, whole.to, whole.depth + 1);
        const double halves = left.estimate + right.estimate;
        if (fabs(halves - whole.estimate) > tolerance && whole.depth < MAX_DEPTH) {
            pending[count++] = left;
            pending[count++] = right;
        } else {
            total += halves;
        }
    }
    return total;
}
