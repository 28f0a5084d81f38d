#include "descent/geometry.h"

#include <math.h>

double rgd_angle(const double *a, const double *b, int64_t count) {
    const double a_scale = 1 / rgd_norm(a, count), b_scale = 1 / rgd_norm(b, count);
    return 2 * atan2(rgd_combined_norm(a_scale, a, -b_scale, b, count),
                     rgd_combined_norm(a_scale, a, b_scale, b, count));
}

double rgd_relative_error(const rgd_model *model, double sigma, const double *student,
                          const double *teacher) {
    const int64_t bias = rgd_slot(model, RGD_BIAS);
    const double distance =
        hypot(rgd_distance(student, teacher, model->dim), (student[bias] - teacher[bias]) / sigma);
    const double length = hypot(rgd_norm(teacher, model->dim), teacher[bias] / sigma);
    return length > 0 ? distance / length : distance;
}
