#include "descent/geometry.h"

#include <math.h>

// |a_scale a + b_scale b|
static double combined_norm(double a_scale, const double *a, double b_scale, const double *b,
                            int64_t count) {
    double squares = 0;
    for (int64_t i = 0; i < count; i++) {
        const double entry = a_scale * a[i] + b_scale * b[i];
        squares += entry * entry;
    }
    return sqrt(squares);
}

double rgd_norm(const double *values, int64_t count) {
    return combined_norm(1, values, 0, values, count);
}

double rgd_angle(const double *a, const double *b, int64_t count) {
    const double a_scale = 1 / rgd_norm(a, count), b_scale = 1 / rgd_norm(b, count);
    return 2 * atan2(combined_norm(a_scale, a, -b_scale, b, count),
                     combined_norm(a_scale, a, b_scale, b, count));
}

double rgd_relative_error(const rgd_model *model, double sigma, const double *student,
                          const double *teacher) {
    const int64_t bias = rgd_slot(model, RGD_BIAS);
    const double distance =
        hypot(rgd_distance(student, teacher, model->dim), (student[bias] - teacher[bias]) / sigma);
    const double length = hypot(rgd_norm(teacher, model->dim), teacher[bias] / sigma);
    return length > 0 ? distance / length : distance;
}

double rgd_distance(const double *a, const double *b, int64_t count) {
    return combined_norm(1, a, -1, b, count);
}
