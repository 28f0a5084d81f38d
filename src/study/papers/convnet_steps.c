// Lemmas C.1 to C.5: what one step can do to the angle and the norm. Without overlap, descent stays
// in the plane of its start and the unit teacher, so two weights are enough.
#include "study/papers/convnet_rig.h"

enum { TRIALS = 4000, STEP = 1, ANGLE, NORM, NORM_BOUND, COLUMNS };

static const rgd_filter TEACHER = {{1}};

// Each is the least ratio of a lemma's larger side to its smaller one.
typedef struct {
    double angle, obtuse, acute, path, lipschitz;
} slacks;

static double angle_of(const double *w) {
    return rgd_angle(w, TEACHER.w, 2);
}

static rgd_filter random_point(rgd_convnet_rig *rig) {
    const double norm = exp(rgd_convnet_uniform(rig, -4, 2));
    return rgd_polar_filter(norm, rgd_convnet_uniform(rig, 0, M_PI));
}

static void try_step(rgd_convnet_rig *rig, double k, slacks *least) {
    const rgd_filter w = random_point(rig);
    const double step = rgd_convnet_uniform(rig, 0, rig->lab->premise);
    const rgd_filter next = rgd_convnet_step(rig, w, step);
    const double a = rgd_filter_norm(w), theta = angle_of(w.w), turned = angle_of(next.w);
    rgd_keep_least(&least->angle, theta / turned);
    if (theta > M_PI_2)
        rgd_keep_least(&least->obtuse, rgd_filter_norm(next) * sin(turned) / sin(theta) /
                                           fmin(a, sin(theta) / (rgd_convnet_alpha(k) * M_PI)));
    else if (step < 1)
        rgd_keep_least(&least->acute, rgd_filter_norm(next) / fmin(a, 1.0 / 8));
}

static void try_pair(rgd_convnet_rig *rig, slacks *least) {
    const rgd_filter first = random_point(rig), second = random_point(rig);
    const double bound = (1 + 3 / fmin(rgd_filter_norm(first), rgd_filter_norm(second))) / 2;
    const double change = rgd_filter_distance(rgd_convnet_read(rig, first).gradient,
                                              rgd_convnet_read(rig, second).gradient);
    rgd_keep_least(&least->lipschitz, bound * rgd_filter_distance(first, second) / change);
}

typedef struct {
    double k, bound;
    slacks *least;
    rgd_table *table; // optional
} path;

static void visit(void *context, int64_t, const rgd_run_state *state, const double *point) {
    const path *p = context;
    const double norm = rgd_norm(point, 2);
    rgd_keep_least(&p->least->path, norm / p->bound);
    if (p->table)
        rgd_table_append(p->table, (double[COLUMNS]){p->k, (double)rgd_steps_taken(state),
                                                     angle_of(point), norm, p->bound});
}

static void follow(rgd_convnet_rig *rig, double k, rgd_filter start, slacks *least,
                   rgd_table *table) {
    const double sine = sin(angle_of(start.w));
    path p = {k,
              fmin(fmin(rgd_filter_norm(start) * sine, sine * sine / (rgd_convnet_alpha(k) * M_PI)),
                   1.0 / 8),
              least, table};
    rgd_convnet_descend(rig, start,
                        (rgd_method){.step = 0.9,
                                     .tolerance = 1e-3,
                                     .max_steps = 20000,
                                     .watcher = &(rgd_watcher){visit, &p, 1}});
}

static rgd_status run(rgd_lab *lab) {
    static const int PATCHES[] = {1, 2, 3, 10, 100};
    static const char *const LABELS[] = {"k = 1", "k = 2", "k = 3", "k = 10", "k = 100"};
    lab->table = rgd_table_with("patches,step,angle,norm,norm_bound");
    lab->figure = (rgd_figure){"Descent from an angle of 0.9 pi, with a step of 0.9",
                               {{"step", "angle to the teacher", true},
                                {"step", "|w| (dashed: the bound of C.4)", true, true}}};
    rgd_convnet_rig rig = {lab};
    slacks least = {INFINITY, INFINITY, INFINITY, INFINITY, INFINITY}, sampled = least;
    for (int i = 0; i < RGD_LENGTH(PATCHES); i++) {
        const int64_t first = lab->table.rows;
        const rgd_filter far = rgd_polar_filter(1, 0.9 * M_PI);
        rgd_convnet_load(&rig, TEACHER, 2, PATCHES[i], 2, RGD_EXACT_GRADIENTS);
        for (int trial = 0; trial < TRIALS; trial++) {
            try_step(&rig, PATCHES[i], &least);
            try_pair(&rig, &least);
        }
        for (int trial = 0; trial < 20; trial++)
            follow(&rig, PATCHES[i], random_point(&rig), &least, nullptr);
        follow(&rig, PATCHES[i], far, &least, &lab->table);
        rgd_convnet_draw(lab, 0, LABELS[i], STEP, ANGLE, first, RGD_LINE, i);
        rgd_convnet_draw(lab, 1, nullptr, STEP, NORM, first, RGD_LINE, i);
        rgd_convnet_draw(lab, 1, nullptr, STEP, NORM_BOUND, first, RGD_DASHED, i);
        if (PATCHES[i] > 10)
            continue;
        rgd_convnet_load(&rig, TEACHER, 2, PATCHES[i], 2, "samples=20000");
        follow(&rig, PATCHES[i], far, &sampled, nullptr);
    }
    rgd_find(lab,
             (rgd_finding){
                 "C.1: the angle falls: the least ratio of old to new, over 20000 random steps",
                 RGD_AT_LEAST, nextafter(1, 2), least.angle});
    rgd_find(lab, (rgd_finding){"C.2: at an obtuse angle, the new norm over its bound",
                                RGD_AT_LEAST, 1, least.obtuse});
    rgd_find(lab, (rgd_finding){"C.3: at an acute angle, the new norm over its bound", RGD_AT_LEAST,
                                1, least.acute});
    rgd_find(lab, (rgd_finding){"C.4: along 105 whole runs, the norm over its bound", RGD_AT_LEAST,
                                1, least.path});
    rgd_find(lab,
             (rgd_finding){"C.4 along 4 runs on 20000 samples", RGD_AT_LEAST, 1, sampled.path});
    rgd_find(lab,
             (rgd_finding){"C.5: the Lipschitz bound over the gradient's change, for 20000 pairs",
                           RGD_AT_LEAST, 1, least.lipschitz});
    rgd_remark(lab,
               "C.1 to C.3 leave no slack for sampling error, so they use exact gradients alone.");
    return rgd_convnet_close(&rig);
}

const rgd_experiment rgd_convnet_steps_experiment = {
    "convnet-steps",
    "without overlap each step lowers the angle and keeps clear of 0 (Lemmas C.1-C.5)",
    "the longest step",
    2,
    6,
    run};
