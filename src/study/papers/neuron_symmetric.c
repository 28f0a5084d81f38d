// Theorem 6.2, with Propositions F.1 and F.2: Gaussian inputs, |v| = 1 and a teacher bias c >= 0.
#include "study/papers/neuron_journey.h"

constexpr int DIM = 10;
constexpr int POINTS = 500;
constexpr int DESCENTS = 15;
constexpr int MAX_STEPS = 5000;
constexpr int SAMPLES = 4000;

constexpr double TAU = M_2_PI;

typedef struct {
    double bias_slope, radial_slope;
    rgd_journeys journeys;
} evidence;

// Has |w| < most_norm, |w - v| < 1, and a bias between 0 and most_bias + most_offset |w|.
static rgd_neuron draw_short_student(rgd_rig *rig, double most_norm, double most_bias,
                                     double most_offset) {
    const rgd_neuron u = rgd_draw_uniform_neuron(rig);
    const double norm = most_norm * u.w[0];
    return rgd_neuron_at(norm, acos(norm / 2) * u.w[1], (most_bias + most_offset * norm) * u.b);
}

// Between 0.9 and 1 from the teacher, with b >= 0.
static rgd_neuron draw_start(rgd_rig *rig) {
    const double distance = 1 - 0.1 * rgd_draw_uniform_neuron(rig).b;
    rgd_neuron way = rgd_draw_normal_neuron(rig);
    const double scale = distance / rgd_neuron_length(way);
    if (rig->plan.teacher.b + scale * way.b < 0)
        way.b = -way.b;
    return rgd_neuron_plus(rig->plan.teacher, scale, way);
}

static void explore(rgd_rig *rig, double least_push, const char *label, evidence *e) {
    // Deeper in the tail too few samples are active to stand for the law.
    const double deepest = rig->plan.samples ? -2 : -6;
    for (int i = 0; i < POINTS; i++) {
        const rgd_neuron flat = draw_short_student(rig, 0.4, least_push, 0);
        rgd_keep_most(&e->bias_slope, rgd_read_at(rig, flat).gradient.b);
        rgd_neuron sunk = draw_short_student(rig, rig->lab->premise, 0, deepest);
        const rgd_neuron gradient = rgd_read_at(rig, sunk).gradient;
        sunk.b = 0;
        rgd_keep_most(&e->radial_slope, rgd_neuron_dot(gradient, sunk));
    }
    for (int i = 0; i < DESCENTS; i++)
        rgd_travel(rig, draw_start(rig), 1, MAX_STEPS, i == 0 ? label : nullptr, &e->journeys);
}

static rgd_status survey(rgd_lab *lab, int64_t samples) {
    static const double BIASES[] = {0, 0.5, 2};
    static const char *const LABELS[2][3] = {{"c = 0", "c = 0.5", "c = 2"},
                                             {"0, samples", "0.5, samples", "2, samples"}};
    rgd_rig_plan plan = {.dim = DIM, .samples = samples};
    const double alpha = 2.5 * sqrt(2 / TAU);
    const double least_push = pow(alpha, 3) * rgd_spread_density(&plan, alpha) / 640;
    evidence e = {-INFINITY, -INFINITY, rgd_no_journeys()};
    for (int i = 0; i < RGD_LENGTH(BIASES); i++, plan.seed++) {
        plan.teacher = rgd_neuron_at(1, 0, BIASES[i]);
        rgd_rig rig;
        rgd_rig_open(&rig, lab, plan);
        explore(&rig, least_push, LABELS[samples > 0][i], &e);
        RGD_TRY(rgd_rig_close(&rig));
    }
    rgd_find_on(lab, samples, "F.1: dF/db for |w| <= 0.4 and a bias near zero; most", RGD_AT_MOST,
                -least_push, e.bias_slope);
    rgd_find_on(lab, samples, "F.2: w . grad_w F for |w| <= tau/2 and b <= 0; most", RGD_AT_MOST, 0,
                e.radial_slope);
    rgd_find_convergence(lab, samples, &e.journeys);
    rgd_find_on(lab, samples, "-b/|w| on the way; most", RGD_AT_MOST, 2.4 / sqrt(TAU),
                e.journeys.most_threshold);
    return RGD_OK;
}

static rgd_status run(rgd_lab *lab) {
    rgd_chart_journeys(lab, "Gaussian inputs, from 0.9 to 1 away, at a step of 1", false);
    rgd_remark(lab, "The theorem's rate has an unnamed constant, so the descents use a step of 1.");
    RGD_TRY(survey(lab, 0));
    return survey(lab, SAMPLES);
}

const rgd_experiment rgd_symmetric_experiment = {
    "symmetric",
    "symmetric inputs give convergence from |W - V| < 1 (Thm 6.2, F.1, F.2)",
    "the largest |w| in F.2",
    M_1_PI,
    1,
    run};
