// Four doubles at a time. Each lane does the same correctly rounded operations on any processor, so
// the instruction set changes no bit of a result.
#pragma once

#include <math.h>
#include <stdint.h>

// These functions are always inlined, so the convention for passing a quad never matters.
#pragma GCC diagnostic ignored "-Wpsabi"
#define RGD_INLINED static inline __attribute__((always_inline))

typedef double rgd_quad __attribute__((vector_size(32), aligned(8), may_alias));
typedef int64_t rgd_quad_mask __attribute__((vector_size(32)));

#define RGD_QUAD_AT(address) (*(rgd_quad *)(address))
#define RGD_QUAD_SUM(q) (((q)[0] + (q)[2]) + ((q)[1] + (q)[3]))
#define RGD_QUAD_CHOOSE(mask, yes, no)                                                             \
    ((rgd_quad)(((rgd_quad_mask)(mask) & (rgd_quad_mask)(yes)) |                                   \
                (~(rgd_quad_mask)(mask) & (rgd_quad_mask)(no))))

typedef struct {
    rgd_quad angle, sine;
} rgd_quad_angles;

// The angles in [0, pi] that have these values of 1 - cos.
RGD_INLINED rgd_quad_angles rgd_angles_of(const rgd_quad *versine) {
    // (t - atan t) / t^3 as a polynomial in t^2, for |t| < 7/16. The coefficients are fdlibm's.
    static const double C[] = {
        3.33333333333329318027e-01,  -1.99999999998764832476e-01, 1.42857142725034663711e-01,
        -1.11111104054623557880e-01, 9.09088713343650656196e-02,  -7.69187620504482999495e-02,
        6.66107313738753120669e-02,  -5.83357013379057348645e-02, 4.97687799461593236017e-02,
        -3.65315727442169155270e-02, 1.62858201153657823623e-02};
    const rgd_quad cosine = 1 - *versine, square = *versine * (2 - *versine);
    rgd_quad sine = RGD_QUAD_CHOOSE(square < 0, (rgd_quad){}, square);
    for (int lane = 0; lane < 4; lane++)
        sine[lane] = sqrt(sine[lane]);

    // Fold into [0, pi/4], and halve.
    const rgd_quad across = RGD_QUAD_CHOOSE(cosine < 0, -cosine, cosine);
    const rgd_quad t = RGD_QUAD_CHOOSE(sine > across, across, sine) /
                       (1 + RGD_QUAD_CHOOSE(sine > across, sine, across));
    const rgd_quad t2 = t * t, t4 = t2 * t2, t8 = t4 * t4; // Estrin's scheme, for a short chain
    const rgd_quad series = ((C[0] + t2 * C[1]) + t4 * (C[2] + t2 * C[3])) +
                            t8 * (((C[4] + t2 * C[5]) + t4 * (C[6] + t2 * C[7])) +
                                  t8 * ((C[8] + t2 * C[9]) + t4 * C[10]));
    const rgd_quad folded = 2 * (t - t * t2 * series);
    const rgd_quad acute = RGD_QUAD_CHOOSE(sine > across, M_PI_2 - folded, folded);
    return (rgd_quad_angles){RGD_QUAD_CHOOSE(cosine < 0, M_PI - acute, acute), sine};
}
