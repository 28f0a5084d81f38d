// Theorem 3.1: on a small ball, a start that is uniform on a cube is dead about half of the time.
#include "study/papers/neuron_rig.h"

constexpr int DIM = 10;
constexpr int STARTS = 6000;
constexpr int SAMPLES = 1000;
enum { RADIUS, BOUND, PROBABILITY, EXACT_RATE, SAMPLED_RATE, COLUMNS };

// Both kinds of gradient see the same starts.
static rgd_status count_dead(rgd_lab *lab, int64_t samples, double *row) {
    rgd_rig rig;
    rgd_rig_open(&rig, lab,
                 (rgd_rig_plan){DIM, row[RADIUS], samples, rgd_neuron_at(1, 0, 0.5), 31});
    double dead = 0, norms = 0;
    for (int i = 0; i < STARTS; i++) {
        rgd_neuron start = rgd_draw_uniform_neuron(&rig);
        for (int j = 0; j < DIM; j++)
            start.w[j] = 2 * start.w[j] - 1;
        start.b = lab->premise + (1 - lab->premise) * start.b;
        dead += rgd_neuron_length(rgd_read_at(&rig, start).gradient) == 0;
        norms += rgd_weight_norm(start);
    }
    row[samples ? SAMPLED_RATE : EXACT_RATE] = dead / STARTS;
    row[PROBABILITY] = (1 - row[RADIUS] * norms / STARTS) / 2; // of b <= -radius |w|
    return rgd_rig_close(&rig);
}

static rgd_status run(rgd_lab *lab) {
    static const double RADII[] = {0.01, 0.05, 0.1, 0.2, 0.3}; // all below 1/sqrt(DIM)
    static const char MARGIN[] = "share of starts with no gradient, less 1/2 - eps sqrt(d); least";
    lab->table = rgd_table_with("radius,bound,probability,exact_rate,sampled_rate");
    double exact_margin = INFINITY, sampled_margin = INFINITY, score = 0;
    for (int i = 0; i < RGD_LENGTH(RADII); i++) {
        double row[COLUMNS] = {RADII[i], 0.5 - RADII[i] * sqrt(DIM)};
        RGD_TRY(count_dead(lab, 0, row));
        RGD_TRY(count_dead(lab, SAMPLES, row));
        rgd_keep_least(&exact_margin, row[EXACT_RATE] - row[BOUND]);
        rgd_keep_least(&sampled_margin, row[SAMPLED_RATE] - row[BOUND]);
        rgd_keep_most(&score, rgd_rate_score(row[EXACT_RATE], row[PROBABILITY], STARTS));
        rgd_table_append(&lab->table, row);
    }
    rgd_find_on(lab, 0, MARGIN, RGD_AT_LEAST, 0, exact_margin);
    rgd_find_on(lab, SAMPLES, MARGIN, RGD_AT_LEAST, 0, sampled_margin);
    rgd_find_on(lab, 0, "standard errors between that share and 1/2 - eps E|w|/2; most",
                RGD_AT_MOST, 4, score);
    rgd_remark(lab, "Samples give more dead starts, since they can miss a small active cap.");
    lab->figure = (rgd_figure){
        "Dead starts on a ball, d = 10",
        {{"radius of the ball", "share of starts that are dead",
          .curves = {
              {"probability", &lab->table, RADIUS, PROBABILITY},
              {"exact gradients", &lab->table, RADIUS, EXACT_RATE, .stroke = RGD_DOTS},
              {"1000 samples", &lab->table, RADIUS, SAMPLED_RATE, .stroke = RGD_DOTS, .colour = 1},
              {"Theorem 3.1", &lab->table, RADIUS, BOUND, .stroke = RGD_DASHED, .colour = 2}}}}};
    return RGD_OK;
}

const rgd_experiment rgd_dead_starts_experiment = {
    "dead-starts",
    "about half of the uniform starts on a small ball have no gradient (Thm 3.1)",
    "the least starting bias",
    -1,
    -0.5,
    run};
