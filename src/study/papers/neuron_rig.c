#include "study/papers/neuron_rig.h"

#include "base/observer.h"
#include "population/angular.h"
#include "population/marginal.h"
#include "random/philox.h"

double rgd_neuron_dot(rgd_neuron x, rgd_neuron y) {
    double sum = 0;
    for (int i = 0; i <= RGD_RIG_MAX_DIM; i++)
        sum += x.column[i] * y.column[i];
    return sum;
}

double rgd_neuron_length(rgd_neuron x) {
    return rgd_norm(x.column, RGD_RIG_MAX_DIM + 1);
}

rgd_neuron rgd_neuron_plus(rgd_neuron x, double scale, rgd_neuron y) {
    for (int i = 0; i <= RGD_RIG_MAX_DIM; i++)
        x.column[i] += scale * y.column[i];
    return x;
}

void rgd_rig_open(rgd_rig *rig, rgd_lab *lab, rgd_rig_plan plan) {
    char law[64] = "", source[64] = "source=population";
    if (plan.radius > 0)
        snprintf(law, sizeof law, "inputs=ball radius=%.17g", plan.radius);
    if (plan.samples > 0)
        snprintf(source, sizeof source, "samples=%ld precision=f64", plan.samples);
    *rig = (rgd_rig){.lab = lab, .plan = plan};
    // A second thread would spend longer waking than these small passes take.
    rig->status = rgd_setup_open(&rig->setup, lab, plan.teacher.w, plan.dim,
                                 "%s %s teacher_bias=%.17g seed=%lu threads=1", law, source,
                                 plan.teacher.b, plan.seed);
    rig->origin_loss = rgd_read_at(rig, (rgd_neuron){}).loss;
}

rgd_status rgd_rig_close(rgd_rig *rig) {
    rgd_setup_close(&rig->setup);
    return rig->status;
}

static rgd_neuron draw(rgd_rig *rig, void (*draw_row)(const rgd_law *, int64_t, double *)) {
    const int dim = rig->plan.dim;
    rgd_neuron x = {};
    draw_row(&(rgd_law){rig->plan.seed, RGD_START_STREAM, dim + 1}, rig->draws++, x.column);
    const double bias = x.column[dim];
    x.column[dim] = 0;
    x.b = bias;
    return x;
}

rgd_neuron rgd_draw_normal_neuron(rgd_rig *rig) {
    return draw(rig, rgd_draw_row);
}

rgd_neuron rgd_draw_uniform_neuron(rgd_rig *rig) {
    return draw(rig, rgd_draw_uniform_row);
}

rgd_neuron rgd_draw_on_sphere(rgd_rig *rig, double radius) {
    rgd_neuron x = rgd_draw_normal_neuron(rig);
    x.b = 0;
    return rgd_neuron_plus((rgd_neuron){}, radius / rgd_weight_norm(x), x);
}

rgd_observation rgd_read_at(rgd_rig *rig, rgd_neuron point) {
    constexpr int READINGS_PER_POLL = 256;
    const rgd_lab *lab = rig->lab;
    if (rig->status == RGD_OK && rig->readings++ % READINGS_PER_POLL == 0)
        rig->status =
            rgd_advance(lab->observer, (rgd_progress){"measuring", 0, 0, NAN}, lab->error);
    rgd_neuron means;
    rgd_estimate estimate;
    if (rig->status == RGD_OK)
        rig->status =
            rgd_estimate_at(rig->setup.source, point.column, means.column, &estimate, lab->error);
    if (rig->status != RGD_OK)
        return (rgd_observation){NAN, NAN, {.b = NAN}, NAN, NAN};

    rgd_neuron gradient = {.b = means.b}; // the padding of a column of sums means nothing
    for (int i = 0; i < rig->plan.dim; i++)
        gradient.w[i] = means.w[i];
    const rgd_neuron error = rgd_neuron_plus(point, -1, rig->plan.teacher);
    return (rgd_observation){estimate.loss, estimate.active, gradient, rgd_neuron_length(error),
                             rgd_neuron_dot(gradient, error)};
}

double rgd_shared_mass(const rgd_rig *rig, rgd_neuron x, rgd_neuron y) {
    const bool ball = rig->plan.radius > 0;
    const double scale = ball ? rig->plan.radius : 1;
    return rgd_both_active(ball ? rig->plan.dim : RGD_GAUSSIAN_LAW,
                           x.b / (scale * rgd_weight_norm(x)), y.b / (scale * rgd_weight_norm(y)),
                           rgd_halve_angle(rgd_angle(x.w, y.w, RGD_RIG_MAX_DIM)));
}

double rgd_spread_density(const rgd_rig_plan *plan, double alpha) {
    const double r = plan->radius, d = plan->dim;
    return r > 0 ? d / (2 * M_PI * r * r) * pow(1 - alpha * alpha / (r * r), (d - 2) / 2)
                 : exp(-alpha * alpha / 2) / (2 * M_PI);
}

// One coordinate of the sphere has the law of one of the ball in two dimensions fewer.
double rgd_sphere_cap(int dim, double angle) {
    return dim == 2 ? angle / M_PI : rgd_tail_moment(0, dim - 2, cos(angle));
}

void rgd_find_on(rgd_lab *lab, int64_t samples, const char *claim, rgd_relation relation,
                 double predicted, double measured) {
    char text[256];
    snprintf(text, sizeof text, samples ? "%s (%ld samples)" : "%s (exact)", claim, samples);
    rgd_find(lab, (rgd_finding){text, relation, predicted, isinf(measured) ? NAN : measured});
}

void rgd_find_slack(rgd_lab *lab, int64_t samples, const char *inequality, double slack) {
    char claim[200];
    snprintf(claim, sizeof claim, "%s; least slack", inequality);
    rgd_find_on(lab, samples, claim, RGD_AT_LEAST, 1, slack);
}
