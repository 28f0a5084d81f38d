#include "study/papers/neuron_journey.h"

#include <string.h>

enum { CURVE, STEP, LOSS, DISTANCE, THRESHOLD, COLUMNS };

typedef struct {
    const rgd_rig *rig;
    rgd_journeys *journeys;
    int curve; // -1 if it is not drawn
    int64_t next_drawn;
    bool arrived;
    double first_angle, loss, distance, bias; // the last three at the step before
} traveller;

void rgd_chart_journeys(rgd_lab *lab, const char *title, bool log_steps) {
    lab->table = rgd_table_with("curve,step,loss_over_origin_loss,distance,threshold");
    lab->figure = (rgd_figure){title,
                               {{"step", "F / F(0)", log_steps, true},
                                {"step", "|W - V|", log_steps, !log_steps},
                                {"step", "-b / |w|", log_steps, false}}};
}

static void visit(void *context, int64_t, const rgd_run_state *state, const double *column) {
    traveller *t = context;
    if (t->arrived)
        return;
    rgd_neuron point;
    memcpy(point.column, column, sizeof point.column);
    const rgd_neuron teacher = t->rig->plan.teacher;
    const int64_t step = rgd_steps_taken(state);
    const double loss = state->loss / t->rig->origin_loss;
    const double distance = rgd_neuron_length(rgd_neuron_plus(point, -1, teacher));
    const double angle = rgd_angle(point.w, teacher.w, RGD_RIG_MAX_DIM);
    const double threshold = -point.b / rgd_weight_norm(point);

    rgd_journeys *all = t->journeys;
    if (step == 0)
        t->first_angle = angle;
    all->loss_rises += step > 0 && !(loss <= t->loss);
    all->distance_rises += step > 0 && !(distance <= t->distance);
    all->bias_rises += step > 0 && !(point.b <= t->bias);
    rgd_keep_least(&all->least_loss, loss);
    rgd_keep_least(&all->least_distance, distance);
    rgd_keep_most(&all->most_threshold, threshold);
    rgd_keep_most(&all->most_turn, fabs(angle - t->first_angle));
    all->last_loss = state->loss;
    t->loss = loss, t->distance = distance, t->bias = point.b;
    t->arrived = distance < RGD_ARRIVAL;
    if (t->arrived) {
        all->arrivals++;
        all->slowest_arrival = rgd_max(all->slowest_arrival, step);
    }
    if (t->curve >= 0 && (step >= t->next_drawn || t->arrived)) {
        rgd_table_append(&t->rig->lab->table,
                         (double[COLUMNS]){t->curve, (double)step, loss, distance, threshold});
        t->next_drawn = step + 1 + step / 20;
    }
}

void rgd_travel(rgd_rig *rig, rgd_neuron start, double step, int64_t max_steps, const char *label,
                rgd_journeys *journeys) {
    rgd_lab *lab = rig->lab;
    const int64_t first_row = lab->table.rows;
    traveller t = {rig, journeys, .curve = -1};
    if (label)
        t.curve = first_row ? (int)rgd_table_row(&lab->table, first_row - 1)[CURVE] + 1 : 0;
    // The tolerance is on the loss, and tight enough that a run arrives before it stops.
    const rgd_method method = {step, step, RGD_ARRIVAL / 100, max_steps,
                               &(rgd_watcher){visit, &t, 1}};
    rgd_run_state state;
    if (rig->status == RGD_OK)
        rig->status = rgd_descend(rig->setup.source, &method, 1, start.column, &state,
                                  lab->observer, lab->error);
    journeys->count++;
    for (int y = LOSS; y < COLUMNS && lab->table.rows > first_row; y++)
        rgd_add_curve(&lab->figure.panels[y - LOSS],
                      (rgd_curve){label, &lab->table, STEP, y, first_row,
                                  lab->table.rows - first_row,
                                  rig->plan.samples ? RGD_DASHED : RGD_LINE, t.curve});
}

void rgd_find_convergence(rgd_lab *lab, int64_t samples, const rgd_journeys *journeys) {
    char claim[128];
    snprintf(claim, sizeof claim, "descents that come within %g of V, the slowest in %ld steps",
             RGD_ARRIVAL, journeys->slowest_arrival);
    rgd_find_on(lab, samples, claim, RGD_AT_LEAST, fmax(journeys->count, 1), journeys->arrivals);
    rgd_find_on(lab, samples, "steps at which |W - V| rises", RGD_AT_MOST, 0,
                (double)journeys->distance_rises);
}
