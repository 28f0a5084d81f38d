#include "study/papers/convnet_rig.h"

#include "base/observer.h"
#include "random/philox.h"

static const rgd_filter UNKNOWN = {{NAN}};

void rgd_convnet_load(rgd_convnet_rig *rig, rgd_filter teacher, int dim, int patches, int stride,
                      const char *options) {
    rgd_setup_close(&rig->setup);
    if (rig->status == RGD_OK)
        rig->status = rgd_advance(rig->lab->observer, (rgd_progress){"experimenting", 0, 1, NAN},
                                  rig->lab->error);
    if (rig->status == RGD_OK)
        rig->status = rgd_setup_open(&rig->setup, rig->lab, teacher.w, dim,
                                     "patches=%d stride=%d %s", patches, stride, options);
}

rgd_status rgd_convnet_close(rgd_convnet_rig *rig) {
    rgd_setup_close(&rig->setup);
    return rig->status;
}

double rgd_convnet_uniform(rgd_convnet_rig *rig, double low, double high) {
    double share;
    rgd_draw_uniform_row(&(rgd_law){.stream = RGD_START_STREAM, .length = 1}, rig->draws++, &share);
    return low + (high - low) * share;
}

rgd_filter rgd_convnet_on_sphere(rgd_convnet_rig *rig, int dim, double radius) {
    rgd_filter point = {};
    rgd_draw_row(&(rgd_law){.stream = RGD_START_STREAM, .length = dim}, rig->draws++, point.w);
    const double scale = radius / rgd_filter_norm(point);
    for (int i = 0; i < dim; i++)
        point.w[i] *= scale;
    return point;
}

rgd_convnet_reading rgd_convnet_read(rgd_convnet_rig *rig, rgd_filter point) {
    rgd_filter gradient;
    rgd_estimate estimate;
    if (rig->status == RGD_OK)
        rig->status = rgd_estimate_at(rig->setup.source, (double *)&point, (double *)&gradient,
                                      &estimate, rig->lab->error);
    if (rig->status != RGD_OK)
        return (rgd_convnet_reading){NAN, NAN, NAN, UNKNOWN};
    for (int64_t i = rig->setup.source->model.dim; i < RGD_FILTER_ROOM; i++)
        gradient.w[i] = 0; // the padding of sums means nothing
    return (rgd_convnet_reading){estimate.loss, estimate.loss_se, estimate.gradient_se, gradient};
}

rgd_filter rgd_convnet_descend(rgd_convnet_rig *rig, rgd_filter start, rgd_method method) {
    rgd_run_state state;
    if (rig->status == RGD_OK)
        rig->status = rgd_descend(rig->setup.source, &method, 1, (double *)&start, &state, nullptr,
                                  rig->lab->error);
    return rig->status == RGD_OK ? start : UNKNOWN;
}

void rgd_convnet_draw(rgd_lab *lab, int panel, const char *label, int x, int y, int64_t first_row,
                      rgd_stroke stroke, int colour) {
    rgd_add_curve(&lab->figure.panels[panel],
                  (rgd_curve){label, &lab->table, x, y, first_row, lab->table.rows - first_row,
                              stroke, colour, false});
}
