// Theorem 3.2: a teacher that is active on a thin cap of the unit ball. If the student starts with
// no bias and misses that cap, it only ever shrinks away from it.
#include "study/papers/neuron_journey.h"

#include "population/marginal.h"

constexpr int STARTS = 3000;
constexpr int STEPS = 3000;
constexpr int SAMPLES = 5000;
constexpr int SEARCHED_SAMPLES = 200000;

typedef struct {
    double score; // of the share of starts that miss the cap
    int b1_cases, b1_breaches;
    rgd_journeys journeys;
} evidence;

static double cap_depth(int dim) {
    return 1 / (2.0 * dim * dim);
}

static rgd_rig_plan plan_for(const rgd_lab *lab, int dim, int64_t samples) {
    const double bias = -lab->premise * (1 - cap_depth(dim));
    return (rgd_rig_plan){dim, 1, samples, rgd_neuron_at(1, 0, bias), 32};
}

// The active regions are disjoint when w is within this angle of -v.
static double missing_angle(int dim) {
    return asin(1 - cap_depth(dim));
}

// A student this short has dF/db > 0 only if the teacher gives it nothing at all.
static bool misses_cap(rgd_rig *rig, rgd_neuron direction) {
    return rgd_read_at(rig, rgd_neuron_plus((rgd_neuron){}, 1e-100, direction)).gradient.b > 0;
}

static void count_misses(rgd_rig *rig, evidence *e) {
    const int dim = rig->plan.dim;
    double misses = 0;
    for (int i = 0; i < STARTS; i++) {
        rgd_neuron start = rgd_draw_normal_neuron(rig);
        start.b = 0;
        const bool missed = misses_cap(rig, start);
        const bool b1_event =
            start.w[0] < -4 / sqrt(dim) && rgd_norm(start.w + 1, dim - 1) <= 2 * sqrt(dim);
        misses += missed;
        e->b1_cases += b1_event;
        e->b1_breaches += b1_event && !missed;
    }
    const double probability = rgd_sphere_cap(dim, missing_angle(dim));
    rgd_keep_most(&e->score, rgd_rate_score(misses / STARTS, probability, STARTS));
    rgd_remark(rig->lab, "d = %d: %.3f of the starts miss the cap, and %.3f are predicted to.", dim,
               misses / STARTS, probability);
}

static rgd_status explore(rgd_lab *lab, int dim, int64_t samples, const char *label, evidence *e) {
    rgd_rig rig;
    rgd_rig_open(&rig, lab, plan_for(lab, dim, samples));
    if (!samples)
        count_misses(&rig, e);
    for (int i = 1; i <= 3; i++) {
        const double angle = M_PI - 0.33 * i * missing_angle(dim);
        rgd_travel(&rig, rgd_neuron_at(1, angle, 0), 1, STEPS, i == 3 ? label : nullptr,
                   &e->journeys);
    }
    return rgd_rig_close(&rig);
}

static void find_failure(rgd_lab *lab, int64_t samples, const rgd_journeys *j) {
    rgd_find_on(lab, samples, "from such starts, F / F(0); least", RGD_AT_LEAST, 1, j->least_loss);
    rgd_find_on(lab, samples, "|W - V|; least", RGD_AT_LEAST, 1, j->least_distance);
    rgd_find_on(lab, samples, "steps at which b rises", RGD_AT_MOST, 0, (double)j->bias_rises);
}

static rgd_status remark_on_samples(rgd_lab *lab, int dim) {
    rgd_rig rig;
    rgd_rig_open(&rig, lab, plan_for(lab, dim, SEARCHED_SAMPLES));
    if (rig.status == RGD_OK)
        rgd_remark(lab,
                   "Samples can show this only in a few dimensions. At d = %d the cap has mass "
                   "%.1e, and %ld of %d samples have a positive label.",
                   dim, exp(rgd_log_cap_moment(0, dim, cap_depth(dim))),
                   rig.setup.source->positive_labels, SEARCHED_SAMPLES);
    return rgd_rig_close(&rig);
}

static rgd_status run(rgd_lab *lab) {
    rgd_chart_journeys(lab, "Starts that miss the teacher's cap never fall below F(0)", true);
    evidence exact = {.journeys = rgd_no_journeys()}, sampled = exact;
    RGD_TRY(explore(lab, 2, 0, "d = 2", &exact));
    RGD_TRY(explore(lab, 5, 0, "d = 5", &exact));
    RGD_TRY(explore(lab, 10, 0, "d = 10", &exact));
    RGD_TRY(explore(lab, 2, SAMPLES, "d = 2, samples", &sampled));

    rgd_find_on(lab, 0, "standard errors in the share of starts that miss the cap; most",
                RGD_AT_MOST, 4, exact.score);
    rgd_find_on(lab, 0, "B.1: share of the starts in its event that do not miss it", RGD_AT_MOST, 0,
                (double)exact.b1_breaches / exact.b1_cases);
    find_failure(lab, 0, &exact.journeys);
    rgd_find_on(lab, 0, "turn of w, which is rounding alone; most", RGD_AT_MOST, 1e-12,
                exact.journeys.most_turn);
    rgd_find_on(lab, 0, "-b/|w| on the unit ball; most", RGD_AT_MOST, 1,
                exact.journeys.most_threshold);
    find_failure(lab, SAMPLES, &sampled.journeys);
    rgd_remark(lab, "The loss alone hides the failure: at d = 10 it ends at %.1e.",
               exact.journeys.last_loss);
    return remark_on_samples(lab, 10);
}

const rgd_experiment rgd_negative_bias_experiment = {
    "negative-bias",
    "a very negative teacher bias defeats nearly half of the starts (Thm 3.2)",
    "the teacher's bias, as a share of the theorem's",
    1,
    0.3,
    run};
