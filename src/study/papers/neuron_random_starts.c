// Theorem 5.4 and Corollary 5.5: a short random start has a loss below F(0), unless the teacher's
// bias is very negative. Appendix E: F(0) is then small anyway.
#include "study/papers/neuron_journey.h"

#include "population/marginal.h"

constexpr int DIM = 5;
constexpr int ANGLES = 30;
constexpr int DRAWS = 20000;
constexpr int MAX_STEPS = 5000;
constexpr int SAMPLES = 2000;

constexpr double ALPHA = 0.5;
constexpr double C = M_SQRT2; // bounds |(x, 1)| on the unit ball

typedef struct {
    double drop, overlap, score;
    rgd_journeys journeys;
} evidence;

// The most that the theorem allows of -c/|v|.
static double threshold_limit(double alpha) {
    return alpha * sin(M_PI / 8) / 4;
}

static void check_angles(rgd_rig *rig, double beta, double radius, evidence *e) {
    const double xi = threshold_limit(ALPHA) / sqrt(C);
    rgd_neuron teacher_with_margin = rig->plan.teacher;
    teacher_with_margin.b -= xi / (2 * sqrt(C));
    for (int i = 1; i <= ANGLES; i++) {
        const double angle = rig->lab->premise * i / ANGLES;
        const double loss = rgd_read_at(rig, rgd_neuron_at(radius, angle, 0)).loss;
        const double mass =
            rgd_shared_mass(rig, rgd_neuron_at(1, angle, -2 * sqrt(C) * xi), teacher_with_margin);
        rgd_keep_least(&e->drop, (rig->origin_loss - loss) / (pow(radius * C, 2) / 2));
        rgd_keep_least(&e->overlap, mass / (beta * ALPHA * ALPHA * sin(M_PI / 8) / 16));
    }
}

static void check_starts(rgd_rig *rig, double radius, const char *label, evidence *e) {
    const int wanted = rig->plan.samples ? 10 : 2; // exact steps on a ball cost far more
    double wide = 0;
    for (int i = 0, descents = 0; i < DRAWS; i++) {
        const rgd_neuron start = rgd_draw_on_sphere(rig, radius);
        if (rgd_angle(start.w, rig->plan.teacher.w, DIM) > rig->lab->premise)
            wide++;
        else if (descents++ < wanted)
            rgd_travel(rig, start, 1, MAX_STEPS, descents == 1 ? label : nullptr, &e->journeys);
    }
    rgd_keep_most(&e->score, rgd_rate_score(wide / DRAWS, rgd_sphere_cap(DIM, M_PI / 4), DRAWS));
}

static rgd_status survey(rgd_lab *lab, int64_t samples) {
    static const char *const LABELS[2][3] = {{"c/|v| = 0.28", "c = 0", "least c allowed"},
                                             {"0.28, samples", "0, samples", "least, samples"}};
    const double offsets[] = {0.28, 0, -threshold_limit(ALPHA)};
    evidence e = {INFINITY, INFINITY, 0, rgd_no_journeys()};
    for (int i = 0; i < RGD_LENGTH(offsets); i++) {
        const double norm = 1 / hypot(1, offsets[i]);
        rgd_rig rig;
        rgd_rig_open(&rig, lab,
                     (rgd_rig_plan){DIM, 1, samples, rgd_neuron_at(norm, 0, norm * offsets[i]),
                                    (uint64_t)i});
        const double beta = rgd_spread_density(&rig.plan, ALPHA);
        const double m = pow(ALPHA, 4) * beta * pow(sin(M_PI / 8), 3) / (256 * C);
        check_angles(&rig, beta, m / (C * C), &e);
        check_starts(&rig, m / (C * C), LABELS[samples > 0][i], &e);
        RGD_TRY(rgd_rig_close(&rig));
    }
    rgd_find_slack(lab, samples, "Thm 5.4: F(0) - F >= M^2 / (2 C^2) at |w| = M/C^2", e.drop);
    if (!samples) {
        rgd_find_slack(lab, 0, "D.7, D.8: the mass on which both are well active", e.overlap);
        rgd_find_on(lab, 0, "Cor 5.5: standard errors in the share of starts past 3 pi/4; most",
                    RGD_AT_MOST, 4, e.score);
    }
    rgd_find_convergence(lab, samples, &e.journeys);
    return RGD_OK;
}

// F(0) falls with -c, so the teacher at the limit is the hardest case.
static rgd_status check_excluded_teachers(rgd_lab *lab) {
    double least = INFINITY;
    for (int alpha = 10; alpha <= 40; alpha *= 2) {
        const double t = threshold_limit(alpha);
        const double tail = t * rgd_marginal_density(RGD_GAUSSIAN_LAW, t) +
                            rgd_tail_moment(0, RGD_GAUSSIAN_LAW, t); // E[x^2; x >= t]
        rgd_rig rig;
        rgd_rig_open(&rig, lab, (rgd_rig_plan){.dim = DIM, .teacher = rgd_neuron_at(1, 0, -t)});
        rgd_keep_least(&least, tail / 2 / rig.origin_loss);
        RGD_TRY(rgd_rig_close(&rig));
    }
    rgd_find_slack(lab, 0, "Appendix E: F(0) <= E[x1^2; x1 >= t] / 2 once -c >= t", least);
    return RGD_OK;
}

static rgd_status run(rgd_lab *lab) {
    rgd_chart_journeys(lab, "Descent from the sphere of radius M/C^2, at a step of 1", false);
    RGD_TRY(survey(lab, 0));
    RGD_TRY(survey(lab, SAMPLES));
    return check_excluded_teachers(lab);
}

const rgd_experiment rgd_random_starts_experiment = {
    "random-starts",
    "most short random starts converge (Thm 5.4, Cor 5.5, Appendix E)",
    "the widest angle of a good start",
    3 * M_PI / 4,
    M_PI,
    run};
