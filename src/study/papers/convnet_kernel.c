// Lemmas 3.1 and 3.2. For one patch F = (a^2 + n^2) / 4 - g with g = E relu(w.x) relu(v.x), so the
// engine's loss and gradient give the kernel g and its gradient.
#include "study/papers/convnet_rig.h"

constexpr int DIM = 6;
constexpr int ANGLES = 24;
enum { CLOSED_FORM, QUADRATURE, SAMPLES, WAYS };
enum { ANGLE, KERNEL, SLOPE = KERNEL + 1 + WAYS, COLUMNS = SLOPE + 1 + WAYS };

constexpr double STUDENT_NORM = 0.75;
constexpr double TEACHER_NORM = 1.25;

typedef struct {
    double kernel, gradient; // for samples, in standard errors
} misses;

static void compare_at(rgd_convnet_rig *rig, int way, double *row, misses *worst) {
    const double a = STUDENT_NORM, n = TEACHER_NORM, theta = row[ANGLE],
                 divisor = rig->lab->premise;
    const rgd_filter w = rgd_polar_filter(a, theta);
    rgd_filter predicted = rgd_polar_filter(n * sin(theta) / divisor, theta);
    predicted.w[0] += (M_PI - theta) * n / divisor;
    row[KERNEL] = a * n * (sin(theta) + (M_PI - theta) * cos(theta)) / divisor;
    row[SLOPE] = rgd_filter_norm(predicted);

    const rgd_convnet_reading reading = rgd_convnet_read(rig, w);
    rgd_filter measured = {};
    for (int i = 0; i < DIM; i++)
        measured.w[i] = w.w[i] / 2 - reading.gradient.w[i];
    row[KERNEL + 1 + way] = (a * a + n * n) / 4 - reading.loss;
    row[SLOPE + 1 + way] = rgd_filter_norm(measured);
    rgd_keep_largest(&worst->kernel, fabs(row[KERNEL + 1 + way] - row[KERNEL]) /
                                         (way == SAMPLES ? reading.loss_se : 1));
    rgd_keep_largest(&worst->gradient, rgd_filter_distance(measured, predicted) /
                                           (way == SAMPLES ? reading.gradient_se : 1));
}

static rgd_status run(rgd_lab *lab) {
    // A bias of zero takes the engine's general route, which does not use the lemma's formula.
    static const char *const OPTIONS[WAYS] = {RGD_EXACT_GRADIENTS, RGD_EXACT_GRADIENTS " bias",
                                              "samples=1e5"};
    rgd_convnet_rig rig = {lab};
    double rows[ANGLES + 1][COLUMNS];
    misses exact = {}, sampled = {};
    for (int way = 0; way < WAYS; way++) {
        rgd_convnet_load(&rig, rgd_polar_filter(TEACHER_NORM, 0), DIM, 1, DIM, OPTIONS[way]);
        for (int i = 0; i <= ANGLES; i++) {
            rows[i][ANGLE] = M_PI * i / ANGLES;
            compare_at(&rig, way, rows[i], way == SAMPLES ? &sampled : &exact);
        }
    }
    rgd_find(lab, (rgd_finding){"3.1: the kernel's largest error, at 25 angles from 0 to pi",
                                RGD_AT_MOST, 1e-13, exact.kernel});
    rgd_find(lab, (rgd_finding){"3.2: its gradient's largest error, at 0 and pi too", RGD_AT_MOST,
                                1e-13, exact.gradient});
    rgd_find(lab, (rgd_finding){"3.1 on 1e5 samples: the largest error, in standard errors",
                                RGD_AT_MOST, 4, sampled.kernel});
    rgd_find(lab, (rgd_finding){"3.2 on 1e5 samples: the largest error, in standard errors",
                                RGD_AT_MOST, 3, sampled.gradient});

    lab->table = rgd_table_with(
        "angle,kernel,kernel_closed_form,kernel_quadrature,kernel_sampled,gradient_norm,gradient_"
        "norm_closed_form,gradient_norm_quadrature,gradient_norm_sampled");
    for (int i = 0; i <= ANGLES; i++)
        rgd_table_append(&lab->table, rows[i]);
    lab->figure = (rgd_figure){
        "The ReLU kernel, for |w| = 0.75 and |v| = 1.25",
        {{"angle", "E relu(w.x) relu(v.x)"}, {"angle", "length of its gradient in w"}}};
    for (int panel = 0; panel < 2; panel++) {
        const int lemma = panel ? SLOPE : KERNEL;
        rgd_convnet_draw(lab, panel, "the lemma", ANGLE, lemma, 0, RGD_LINE, 0);
        rgd_convnet_draw(lab, panel, "1e5 samples", ANGLE, lemma + 1 + SAMPLES, 0, RGD_DOTS, 1);
    }
    return rgd_convnet_close(&rig);
}

const rgd_experiment rgd_convnet_kernel_experiment = {
    "convnet-kernel",
    "E relu(w.x) relu(v.x) and its gradient have closed forms (Lemmas 3.1, 3.2)",
    "the formulas' divisor",
    2 * M_PI,
    6.28,
    run};
