// Propositions 7.1 and 7.2 and Lemmas D.1 to D.3: two weights, stride 1, and the teacher (-1, 1).
// The trap is the quadrant w1 > 0 > w2.
#include "study/papers/convnet_rig.h"

constexpr int TRIALS = 4000;
constexpr int STARTS = 40;
constexpr int ARC = 40;
enum { START_ANGLE = 1, DISTANCE, SAMPLED_DISTANCE, CIRCLE_LOSS, LOSS_BOUND, COLUMNS };

static const rgd_filter TEACHER = {{-1, 1}}, ZERO = {{0}};

typedef struct {
    rgd_convnet_rig taught, untaught; // the second has a zero teacher, so its loss is E f^2 / 2
    double gradient_error, escapes, minimum_error, floor_slack, kernel_slack, diagonal_excess;
    double failure_rate, sampled_failure_rate;
} trap;

static double h_of(double k) {
    return (k - 1) * ((k - 2) / M_PI + sqrt(3) / M_PI + 2.0 / 3);
}

static double least_loss(double k) {
    return (2 * h_of(k) + 1) / (2 * k * k * (h_of(k) + 1));
}

// Lemma D.1, halved, with w_l = (0, w1, w2) and w_r = (w1, w2, 0).
static rgd_filter printed_gradient(double k, const double *w) {
    const double *v = TEACHER.w, w_l[] = {0, w[0], w[1]}, w_r[] = {w[0], w[1], 0},
                 v_l[] = {0, v[0], v[1]}, v_r[] = {v[0], v[1], 0};
    const double own = rgd_angle(w_l, w_r, 3), direct = rgd_angle(w, v, 2),
                 left = rgd_angle(w_l, v_r, 3), right = rgd_angle(w_r, v_l, 3);
    const double far = (k - 1) * (k - 2), ratio = rgd_norm(v, 2) / rgd_norm(w, 2);
    const double radial = k * M_PI + far + 2 * (k - 1) * sin(own) -
                          ratio * (far + k * sin(direct) + (k - 1) * (sin(left) + sin(right)));
    rgd_filter gradient = {};
    for (int i = 0; i < 2; i++)
        gradient.w[i] =
            (radial * w[i] - k * (M_PI - direct) * v[i] +
             (k - 1) * ((M_PI - own) * w[1 - i] - (M_PI - (i ? right : left)) * v[1 - i])) /
            (2 * M_PI * k * k);
    return gradient;
}

static void try_random_points(trap *t, double k) {
    rgd_convnet_rig *rig = &t->taught;
    for (int trial = 0; trial < TRIALS; trial++) {
        const double norm = exp(rgd_convnet_uniform(rig, -3, 2));
        const rgd_filter anywhere = rgd_convnet_on_sphere(rig, 2, norm),
                         inside = {{fabs(anywhere.w[0]), -fabs(anywhere.w[1])}};
        rgd_keep_largest(&t->gradient_error,
                         rgd_filter_distance(rgd_convnet_read(rig, anywhere).gradient,
                                             printed_gradient(k, anywhere.w)));
        const rgd_filter next = rgd_convnet_step(rig, inside, rgd_convnet_uniform(rig, 0, 2.0 / 3));
        t->escapes += !(next.w[0] > 0 && next.w[1] < 0);
        rgd_keep_least(&t->floor_slack, rgd_convnet_read(rig, inside).loss / least_loss(k));
    }
    const double shrink = h_of(k) / (h_of(k) + 1);
    const rgd_convnet_reading bottom = rgd_convnet_read(rig, (rgd_filter){{shrink, -shrink}});
    rgd_keep_largest(&t->minimum_error,
                     fabs(bottom.loss - least_loss(k)) + rgd_filter_norm(bottom.gradient));
}

// E f(w) f(v), less a constant.
static double shared_term(trap *t, double angle) {
    const rgd_filter w = rgd_polar_filter(1, angle);
    return rgd_convnet_read(&t->untaught, w).loss - rgd_convnet_read(&t->taught, w).loss;
}

static void walk_arc(trap *t, int k) {
    for (int i = 0; i < ARC; i++) {
        const double angle = -M_PI_2 * (i + 0.5) / ARC;
        rgd_keep_largest(&t->diagonal_excess, shared_term(t, angle) - shared_term(t, -M_PI_4));
        if (k != 2)
            continue;
        // With two patches and a unit filter, E f^2 / 2 = (1 + 2 g) / 8.
        const double kernel =
            4 * rgd_convnet_read(&t->untaught, rgd_polar_filter(1, angle)).loss - 0.5;
        rgd_keep_least(&t->kernel_slack, kernel * 2 * M_PI / (sqrt(3) / 2 - M_PI / 6));
    }
}

static double start_angle(int start) {
    return M_PI * (2 * (start + 0.5) / STARTS - 1);
}

// The share of evenly spaced unit starts that end away from the teacher.
static double failure_rate(rgd_convnet_rig *rig, double distances[STARTS]) {
    int failures = 0;
    for (int i = 0; i < STARTS; i++) {
        const rgd_filter end =
            rgd_convnet_descend(rig, rgd_polar_filter(1, start_angle(i)),
                                (rgd_method){.step = 0.6, .tolerance = 1e-5, .max_steps = 100000});
        distances[i] = rgd_filter_distance(end, TEACHER);
        failures += distances[i] > 1;
    }
    return (double)failures / STARTS;
}

static void start_all_round(trap *t, int k, int stride) {
    double exact[STARTS], sampled[STARTS], losses[STARTS];
    rgd_keep_least(&t->failure_rate, failure_rate(&t->taught, exact));
    for (int i = 0; i < STARTS; i++)
        losses[i] = rgd_convnet_read(&t->taught, rgd_polar_filter(M_SQRT2 * h_of(k) / (h_of(k) + 1),
                                                                  start_angle(i)))
                        .loss;
    rgd_convnet_load(&t->taught, TEACHER, 2, k, stride, "samples=2000");
    rgd_keep_least(&t->sampled_failure_rate, failure_rate(&t->taught, sampled));
    for (int i = 0; i < STARTS; i++)
        rgd_table_append(
            &t->taught.lab->table,
            (double[COLUMNS]){k, start_angle(i), exact[i], sampled[i], losses[i],
                              fabs(start_angle(i) + M_PI_4) < M_PI_4 ? least_loss(k) : NAN});
}

static rgd_status run(rgd_lab *lab) {
    static const int PATCHES[] = {2, 4, 10, 100};
    static const char *const LABELS[] = {"k = 2", "k = 4", "k = 10"};
    lab->table =
        rgd_table_with("patches,angle,final_distance,sampled_final_distance,loss,least_loss");
    lab->figure = (rgd_figure){
        "The trap that overlap sets, at angles from -pi/2 to 0",
        {{"angle of the start", "final distance (dots: 2000 samples)"},
         {"angle, at the local minimum's norm", "loss (dashed: the bound of 7.2)", .log_y = true}}};
    trap t = {{lab},
              {lab},
              .floor_slack = INFINITY,
              .kernel_slack = INFINITY,
              .diagonal_excess = -INFINITY,
              .failure_rate = 1,
              .sampled_failure_rate = 1};
    const int stride = (int)lab->premise;
    for (int i = 0; i < RGD_LENGTH(PATCHES); i++) {
        rgd_convnet_load(&t.taught, TEACHER, 2, PATCHES[i], stride, RGD_EXACT_GRADIENTS);
        rgd_convnet_load(&t.untaught, ZERO, 2, PATCHES[i], stride, RGD_EXACT_GRADIENTS);
        try_random_points(&t, PATCHES[i]);
        walk_arc(&t, PATCHES[i]);
        if (i >= RGD_LENGTH(LABELS))
            continue;
        const int64_t first = lab->table.rows;
        start_all_round(&t, PATCHES[i], stride);
        rgd_convnet_draw(lab, 0, LABELS[i], START_ANGLE, DISTANCE, first, RGD_LINE, i);
        rgd_convnet_draw(lab, 0, nullptr, START_ANGLE, SAMPLED_DISTANCE, first, RGD_DOTS, i);
        rgd_convnet_draw(lab, 1, nullptr, START_ANGLE, CIRCLE_LOSS, first, RGD_LINE, i);
        rgd_convnet_draw(lab, 1, nullptr, START_ANGLE, LOSS_BOUND, first, RGD_DASHED, i);
    }
    rgd_find(lab, (rgd_finding){
                      "D.1: its gradient's largest error, at 16000 points with k = 2, 4, 10, 100",
                      RGD_AT_MOST, 1e-12, t.gradient_error});
    rgd_find(lab, (rgd_finding){"7.1: steps shorter than 2/3 that leave the quadrant, of 16000",
                                RGD_AT_MOST, 0, t.escapes});
    rgd_find(lab, (rgd_finding){"7.1: the least share of 40 starts that fail, for k = 2, 4, 10",
                                RGD_AT_LEAST, 0.25, t.failure_rate});
    rgd_find(lab,
             (rgd_finding){"the same on 2000 samples", RGD_AT_LEAST, 0.25, t.sampled_failure_rate});
    rgd_find(lab, (rgd_finding){"7.2: the loss in the quadrant, over its bound", RGD_AT_LEAST, 1,
                                t.floor_slack});
    rgd_find(lab,
             (rgd_finding){
                 "7.2: the bound is met at a critical point: the error of the loss and gradient",
                 RGD_AT_MOST, 1e-14, t.minimum_error});
    rgd_find(lab, (rgd_finding){"D.2: the kernel of neighbouring patches, over its bound",
                                RGD_AT_LEAST, 1, t.kernel_slack});
    rgd_find(lab, (rgd_finding){"D.3: E f(w) f(v) off the diagonal, less its value on it",
                                RGD_AT_MOST, 0, t.diagonal_excess});
    const rgd_status status = rgd_convnet_close(&t.untaught);
    RGD_TRY(rgd_convnet_close(&t.taught));
    return status;
}

const rgd_experiment rgd_convnet_trap_experiment = {
    "convnet-trap",
    "with overlap a quarter of all starts are trapped (Props 7.1, 7.2, Lemmas D.1-D.3)",
    "the stride",
    1,
    2,
    run};
