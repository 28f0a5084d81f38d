// Proposition 5.1, for a unit teacher along the first axis and patches that do not overlap.
#include "study/papers/convnet_rig.h"

constexpr int DIM = 3;
enum { PATCHES, POSITION, LOSS, SAMPLED_LOSS, TURN, DROP, CUBIC, COLUMNS };

static const rgd_filter TEACHER = {{1}};

static double gamma_of(double k) {
    return (k - 1) / (k - 1 + M_PI);
}

static double loss_at(rgd_convnet_rig *rig, double along, double across) {
    return rgd_convnet_read(rig, (rgd_filter){{along, across}}).loss;
}

static rgd_filter gradient_at(rgd_convnet_rig *rig, double along, double across) {
    return rgd_convnet_read(rig, (rgd_filter){{along, across}}).gradient;
}

// The fall in the loss when the saddle is turned about the origin.
static double drop_at(rgd_convnet_rig *rig, double k, double turn) {
    const double gamma = gamma_of(k);
    return loss_at(rig, -gamma, 0) - loss_at(rig, -gamma * cos(turn), gamma * sin(turn));
}

static double cubic_at(double k, double turn) {
    return gamma_of(k) * turn * turn * turn / (6 * M_PI * k);
}

typedef struct {
    double losses, slopes, gradient, hessian, cubic, strays, sampled;
} misses;

// Off the teacher's line the gradient must turn w toward v. On it, it must point away from the
// critical point on its own side of the origin.
static int count_strays(rgd_convnet_rig *rig, double gamma) {
    int strays = 0;
    for (int i = 0; i < 30; i++) {
        const double norm = 0.05 + 0.1 * i;
        strays += !(gradient_at(rig, norm, 0).w[0] * (norm - 1) > 0);
        strays += !(gradient_at(rig, -norm, 0).w[0] * (gamma - norm) > 0);
        for (int j = 1; j < 40; j++) {
            const rgd_filter w = rgd_polar_filter(norm, M_PI * j / 40),
                             g = gradient_at(rig, w.w[0], w.w[1]);
            strays += !(w.w[0] * g.w[1] - w.w[1] * g.w[0] > 0);
        }
    }
    return strays;
}

static void examine(rgd_convnet_rig *rig, double k, misses *worst) {
    const double alpha = rgd_convnet_alpha(k), gamma = gamma_of(k), h = 1e-7,
                 peak = loss_at(rig, 0, 0);
    rgd_keep_largest(&worst->losses, fabs(peak - alpha / 4));
    rgd_keep_largest(&worst->losses,
                     fabs(loss_at(rig, -gamma, 0) - alpha * (1 - gamma * gamma) / 4));
    rgd_keep_largest(&worst->slopes, fabs((loss_at(rig, 0, h) - peak) / h + 1 / (2 * M_PI)));
    rgd_keep_largest(&worst->slopes,
                     fabs((loss_at(rig, -h, 0) - peak) / h + (k - 1) / (2 * M_PI * k)));
    rgd_keep_largest(&worst->gradient, rgd_filter_norm(gradient_at(rig, -gamma, 0)));
    rgd_keep_largest(&worst->hessian, fabs(gradient_at(rig, h - gamma, 0).w[0] / h - alpha / 2));
    rgd_keep_largest(&worst->hessian, rgd_filter_norm(gradient_at(rig, -gamma, h)) / h);
    rgd_keep_largest(&worst->cubic, fabs(drop_at(rig, k, 0.01) / cubic_at(k, 0.01) - 1));
    worst->strays += count_strays(rig, gamma);
}

static void tabulate(rgd_convnet_rig *exact, rgd_convnet_rig *sampled, double k) {
    for (int i = 0; i <= 30; i++) {
        const double position = (i - 15) / 10.0, turn = pow(10, -2 + i / 15.0);
        rgd_table_append(&exact->lab->table,
                         (double[COLUMNS]){k, position, loss_at(exact, position, 0),
                                           loss_at(sampled, position, 0), turn,
                                           drop_at(exact, k, turn), cubic_at(k, turn)});
    }
}

static double final_distance(rgd_convnet_rig *rig, int dim, rgd_filter start) {
    rgd_convnet_load(rig, TEACHER, dim, 5, dim, RGD_EXACT_GRADIENTS);
    return rgd_filter_distance(
        rgd_convnet_descend(rig, start,
                            (rgd_method){.step = 1, .tolerance = 1e-9, .max_steps = 10000}),
        TEACHER);
}

static rgd_status run(rgd_lab *lab) {
    static const struct {
        int k;
        const char *label;
    } CASES[] = {{2, "k = 2"}, {5, "k = 5"}, {50, "k = 50"}};
    lab->table = rgd_table_with("patches,position,loss,sampled_loss,turn,drop,predicted_drop");
    lab->figure = (rgd_figure){
        "The saddle of a ConvNet without overlap",
        {{"t, with w = t v", "loss (dots: 20000 samples)"},
         {"angle turned from the saddle", "fall in the loss (dots: the cubic)", true, true}}};
    rgd_convnet_rig exact = {lab}, sampled = {lab};
    misses worst = {};
    for (int i = 0; i < RGD_LENGTH(CASES); i++) {
        const int k = CASES[i].k;
        const int64_t first = lab->table.rows;
        rgd_convnet_load(&exact, TEACHER, DIM, k, (int)lab->premise, RGD_EXACT_GRADIENTS);
        rgd_convnet_load(&sampled, TEACHER, DIM, k, (int)lab->premise, "samples=20000");
        examine(&exact, k, &worst);
        const rgd_convnet_reading reading =
            rgd_convnet_read(&sampled, (rgd_filter){{-gamma_of(k)}});
        rgd_keep_largest(&worst.sampled, rgd_filter_norm(reading.gradient) / reading.gradient_se);
        tabulate(&exact, &sampled, k);
        rgd_convnet_draw(lab, 0, CASES[i].label, POSITION, LOSS, first, RGD_LINE, i);
        rgd_convnet_draw(lab, 0, nullptr, POSITION, SAMPLED_LOSS, first, RGD_DOTS, i);
        rgd_convnet_draw(lab, 1, CASES[i].label, TURN, DROP, first, RGD_LINE, i);
        rgd_convnet_draw(lab, 1, nullptr, TURN, CUBIC, first, RGD_DOTS, i);
    }
    rgd_find(lab, (rgd_finding){
                      "the error of the predicted losses at 0 and at -gamma v, for k = 2, 5, 50",
                      RGD_AT_MOST, 1e-14, worst.losses});
    rgd_find(lab, (rgd_finding){"0 is a local maximum: the error of its predicted slopes",
                                RGD_AT_MOST, 1e-6, worst.slopes});
    rgd_find(lab, (rgd_finding){"-gamma v is critical: the gradient's length", RGD_AT_MOST, 1e-14,
                                worst.gradient});
    rgd_find(lab, (rgd_finding){"the same on 20000 samples, in standard errors", RGD_AT_MOST, 3,
                                worst.sampled});
    rgd_find(lab, (rgd_finding){"its curvature is alpha / 2 along v and 0 across: the error",
                                RGD_AT_MOST, 1e-6, worst.hessian});
    rgd_find(lab,
             (rgd_finding){
                 "turning by e lowers the loss by gamma e^3 / (6 pi k): the relative error at 0.01",
                 RGD_AT_MOST, 1e-4, worst.cubic});
    rgd_find(lab, (rgd_finding){"no other point is critical: exceptions on a polar grid",
                                RGD_AT_MOST, 0, worst.strays});
    rgd_find(lab,
             (rgd_finding){
                 "it is no minimum at any filter length: the final distance from -v, with m = 1",
                 RGD_AT_MOST, 1e-6, final_distance(&exact, 1, (rgd_filter){{-1}}),
                 .as_printed = true});
    rgd_find(lab, (rgd_finding){"with m = 2, from an angle of 0.1 off -v", RGD_AT_MOST, 1e-6,
                                final_distance(&exact, 2, rgd_polar_filter(1, M_PI - 0.1))});
    const rgd_status status = rgd_convnet_close(&sampled);
    RGD_TRY(rgd_convnet_close(&exact));
    return status;
}

const rgd_experiment rgd_convnet_saddle_experiment = {
    "convnet-saddle",
    "without overlap the only other critical points are a peak and a flat saddle (Prop 5.1)",
    "the stride",
    DIM,
    1,
    run};
