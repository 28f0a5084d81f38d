// Theorem 5.2 and C.6: descent with the theorem's own step, from the worst start that it allows.
#include "study/papers/convnet_rig.h"

enum { DIM = 8, STARTS = 30, ROW_EVERY = 100, STEP = 1, LOSS, DISTANCE, COLUMNS };

static const rgd_filter TEACHER = {{1}};
constexpr double DELTA = 0.1;
constexpr double EPSILON = 1e-4;

// The run up to the first gradient shorter than EPSILON.
typedef struct {
    double k;
    rgd_table *table;
    double last_loss, rises, squared_gradients;
    double steps, distance; // NaN until then
} history;

static void visit(void *context, int64_t, const rgd_run_state *state, const double *point) {
    history *h = context;
    if (!isnan(h->steps))
        return;
    const int64_t steps = rgd_steps_taken(state);
    const double distance = rgd_distance(point, TEACHER.w, DIM);
    h->rises += !(state->loss < h->last_loss);
    h->last_loss = state->loss;
    h->squared_gradients += state->gradient;
    if (state->gradient < EPSILON * EPSILON)
        h->steps = (double)steps, h->distance = distance;
    if (steps % ROW_EVERY == 0)
        rgd_table_append(h->table, (double[COLUMNS]){h->k, (double)steps, state->loss, distance});
}

// Each ratio is of a measurement to its bound.
typedef struct {
    double rises, sum, steps, distance, scaled_distance;
} largest;

static void follow_theorem(rgd_convnet_rig *rig, int k, largest *worst) {
    const double alpha = rgd_convnet_alpha(k), sine = sin(M_PI * DELTA);
    const double least_norm =
        fmin(fmin(sine, sine * sine / (alpha * M_PI)), 1.0 / 8) * sin(M_PI * DELTA / 2);
    const double lipschitz = 1 + 3 / least_norm;
    const rgd_filter start = rgd_polar_filter(1, M_PI * (1 - DELTA));
    history h = {k, &rig->lab->table, INFINITY, .steps = NAN, .distance = NAN};
    rgd_convnet_load(rig, TEACHER, DIM, k, DIM, RGD_EXACT_GRADIENTS);
    rgd_convnet_descend(rig, start,
                        (rgd_method){.step = rig->lab->premise / lipschitz,
                                     .tolerance = 1e-5,
                                     .max_steps = 100000,
                                     .watcher = &(rgd_watcher){visit, &h, 1}});
    worst->rises += h.rises;
    rgd_keep_largest(&worst->sum,
                     h.squared_gradients / (lipschitz * rgd_convnet_read(rig, start).loss));
    rgd_keep_largest(&worst->steps, h.steps / (lipschitz * alpha / (2 * EPSILON * EPSILON)));
    rgd_keep_largest(&worst->distance, h.distance / EPSILON);
    rgd_keep_largest(&worst->scaled_distance, fabs(h.distance / (2 * k * EPSILON) - 1));
}

static double share_of_good_starts(rgd_convnet_rig *rig) {
    const int draws = 10000;
    int good = 0;
    for (int i = 0; i < draws; i++)
        good +=
            rgd_angle(rgd_convnet_on_sphere(rig, DIM, 1).w, TEACHER.w, DIM) <= M_PI * (1 - DELTA);
    return (double)good / draws;
}

static void descend_from_random_starts(rgd_convnet_rig *rig, int k, const char *options,
                                       double *distance) {
    rgd_convnet_load(rig, TEACHER, DIM, k, DIM, options);
    for (int i = 0; i < STARTS; i++) {
        const rgd_filter end =
            rgd_convnet_descend(rig, rgd_convnet_on_sphere(rig, DIM, 1),
                                (rgd_method){.step = 0.9, .tolerance = 1e-6, .max_steps = 10000});
        rgd_keep_largest(distance, rgd_filter_distance(end, TEACHER));
    }
}

static rgd_status run(rgd_lab *lab) {
    static const int PATCHES[] = {1, 2, 8};
    static const char *const LABELS[] = {"k = 1", "k = 2", "k = 8"};
    lab->table = rgd_table_with("patches,step,loss,distance");
    lab->figure = (rgd_figure){
        "Theorem 5.2's step, from an angle of 0.9 pi",
        {{"step", "loss", .log_y = true}, {"step", "distance from the teacher", .log_y = true}}};
    rgd_convnet_rig rig = {lab};
    largest worst = {};
    double exact = 0, sampled = 0;
    for (int i = 0; i < RGD_LENGTH(PATCHES); i++) {
        const int64_t first = lab->table.rows;
        follow_theorem(&rig, PATCHES[i], &worst);
        rgd_convnet_draw(lab, 0, LABELS[i], STEP, LOSS, first, RGD_LINE, i);
        rgd_convnet_draw(lab, 1, nullptr, STEP, DISTANCE, first, RGD_LINE, i);
        descend_from_random_starts(&rig, PATCHES[i], RGD_EXACT_GRADIENTS, &exact);
        descend_from_random_starts(&rig, PATCHES[i], "samples=1000", &sampled);
    }
    descend_from_random_starts(&rig, 50, RGD_EXACT_GRADIENTS, &exact);
    rgd_find(lab, (rgd_finding){"the share of random starts within 0.9 pi of the teacher, at m = 8",
                                RGD_AT_LEAST, 1 - DELTA, share_of_good_starts(&rig)});
    rgd_find(lab, (rgd_finding){"C.6: steps at which the loss does not fall, for k = 1, 2, 8",
                                RGD_AT_MOST, 0, worst.rises});
    rgd_find(lab, (rgd_finding){"C.6: the sum of the squared gradients, over L F(w0)", RGD_AT_MOST,
                                1, worst.sum});
    rgd_find(lab, (rgd_finding){"5.2: the steps until |grad F| < eps = 1e-4, over their bound",
                                RGD_AT_MOST, 1, worst.steps});
    rgd_find(lab, (rgd_finding){
                      "the distance left is O(eps), with the constant of k = 1: distance / eps",
                      RGD_AT_MOST, 2, worst.distance, .as_printed = true});
    rgd_find(lab, (rgd_finding){"it is 2 k eps: the relative error", RGD_AT_MOST, 0.01,
                                worst.scaled_distance});
    rgd_find(lab,
             (rgd_finding){
                 "a step of 0.9 converges: the largest final distance of 120 runs, up to k = 50",
                 RGD_AT_MOST, 1e-4, exact});
    rgd_find(lab, (rgd_finding){"the same for 90 runs on 1000 samples, up to k = 8", RGD_AT_MOST,
                                1e-4, sampled});
    return rgd_convnet_close(&rig);
}

const rgd_experiment rgd_convnet_convergence_experiment = {
    "convnet-converges",
    "without overlap descent from a random start finds the teacher (Thm 5.2, C.6)",
    "the step times L",
    2,
    4000,
    run};
