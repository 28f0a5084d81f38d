// Theorem 4.2: apart from the origin, only the teacher and the dead students are critical points.
#include "study/papers/neuron_rig.h"

constexpr int DIM = 5;
constexpr int POINTS = 2000;
constexpr int DRAWN_POINTS = 300;
constexpr int SAMPLES = 2000;
enum { OFFSET, GRADIENT, PULL };

typedef struct {
    double dead_gradient, teacher_gradient, live_pull;
    int dead, unseen;
} evidence;

static rgd_status survey(rgd_lab *lab, int64_t samples, double teacher_bias, evidence *e) {
    rgd_rig rig;
    rgd_rig_open(&rig, lab, (rgd_rig_plan){DIM, 1, samples, rgd_neuron_at(1, 0, teacher_bias), 42});
    rgd_keep_most(&e->teacher_gradient,
                  rgd_neuron_length(rgd_read_at(&rig, rig.plan.teacher).gradient));
    for (int i = 0; i < POINTS; i++) {
        rgd_neuron point = rgd_draw_normal_neuron(&rig);
        const double offset = 3 * rgd_draw_uniform_neuron(&rig).b - 1.5;
        point.b = offset * rgd_weight_norm(point);
        const rgd_observation at = rgd_read_at(&rig, point);
        const double gradient = rgd_neuron_length(at.gradient);
        if (offset <= -lab->premise) {
            e->dead++;
            rgd_keep_most(&e->dead_gradient, gradient);
        } else if (samples && at.active == 0) {
            e->unseen++;
        } else {
            rgd_keep_least(&e->live_pull, at.pull);
        }
        if (!samples && i < DRAWN_POINTS)
            rgd_table_append(&lab->table, (double[]){offset, gradient, at.pull});
    }
    return rgd_rig_close(&rig);
}

static rgd_status run(rgd_lab *lab) {
    lab->table = rgd_table_with("bias_over_norm,gradient_norm,pull");
    for (int64_t samples = 0; samples <= SAMPLES; samples += SAMPLES) {
        evidence e = {.dead_gradient = -INFINITY, .live_pull = INFINITY};
        RGD_TRY(survey(lab, samples, 0.3, &e));
        RGD_TRY(survey(lab, samples, -0.5, &e));
        rgd_find_on(lab, samples, "|grad F| at the teacher, which is rounding alone", RGD_AT_MOST,
                    1e-15, e.teacher_gradient);
        rgd_find_on(lab, samples, "|grad F| where b <= -r |w|; most", RGD_AT_MOST, 0,
                    e.dead_gradient);
        rgd_find_on(lab, samples, "grad F . (W - V) is positive elsewhere; least", RGD_AT_LEAST,
                    DBL_MIN, e.live_pull);
        if (samples)
            rgd_remark(lab,
                       "%d of the %d points are dead. Another %d are active on no sample, so the "
                       "sampled loss has critical points there too; its finding leaves them out.",
                       e.dead, 2 * POINTS, e.unseen);
    }
    lab->figure = (rgd_figure){
        "Random students on the unit ball, d = 5: dead below -1, drawn to the teacher above it",
        {{"b / |w|", "|grad F|",
          .curves = {{nullptr, &lab->table, OFFSET, GRADIENT, .stroke = RGD_DOTS}}},
         {"b / |w|", "grad F . (W - V)", .log_y = true,
          .curves = {{nullptr, &lab->table, OFFSET, PULL, .stroke = RGD_DOTS}}}}};
    return RGD_OK;
}

const rgd_experiment rgd_critical_points_experiment = {
    "critical-points",
    "only the teacher and the dead students are critical points (Thm 4.2)",
    "the value of -b/(r |w|) at which a student dies",
    1,
    0.9,
    run};
