// Theorem 5.2 and its lemmas, for |V| = 1 on the unit ball, at points with F = F(0) - delta.
#include "study/papers/neuron_journey.h"

#include "population/marginal.h"

constexpr int DIM = 5;
constexpr int POINTS = 1000;
constexpr int MAX_STEPS = 5000;
constexpr int SAMPLES = 2000;
enum { LENGTH, OVERLAP, PULL, GRADIENT, LIPSCHITZ, DROP, CONTRACTION, INEQUALITIES };

static const char *const CLAIMS[INEQUALITIES] = {
    [LENGTH] = "D.1: |W| >= delta / C^2",
    [OVERLAP] = "D.1: P(both active) >= delta / (C^2 |W|)",
    [PULL] = "D.2: grad F . (W - V) >= gamma |W - V|^2",
    [GRADIENT] = "D.3: |grad F| <= C sqrt(2 F(0))",
    [LIPSCHITZ] = "D.4: grad F is Lipschitz away from the origin",
    [DROP] = "D.5, D.6: a step lowers F by eta (1 - L eta/2) |grad F|^2",
    [CONTRACTION] = "Thm 5.2: the step gamma/C^4 takes a share gamma eta off |W - V|^2",
};

// C bounds |(x, 1)|, and C' every one-dimensional density.
typedef struct {
    double c, c_prime;
} input_bounds;

// Over a random segment on which the norms stay between |W|/2 and 3|W|/2.
static double lipschitz_slack(rgd_rig *rig, input_bounds in, rgd_neuron w, rgd_neuron gradient) {
    const double reach = rgd_neuron_length(w) / 2, c2 = in.c * in.c;
    const rgd_neuron way = rgd_draw_normal_neuron(rig);
    const rgd_observation end =
        rgd_read_at(rig, rgd_neuron_plus(w, reach / rgd_neuron_length(way), way));
    const double constant = c2 * (1 + 8 * (3 * reach + 1) * in.c_prime * c2 / reach);
    return constant * reach / rgd_neuron_length(rgd_neuron_plus(end.gradient, -1, gradient));
}

// Returns the step that the theorem guarantees.
static double check_point(rgd_rig *rig, input_bounds in, rgd_neuron w, rgd_observation at,
                          double *least) {
    const double delta = rig->origin_loss - at.loss, length = rgd_neuron_length(w), b = length + 2;
    const double c2 = in.c * in.c, gradient = rgd_neuron_length(at.gradient);
    const double gradient_bound = in.c * sqrt(2 * rig->origin_loss);
    const double gamma = pow(delta / b, 3) / (432 * pow(c2, 4) * in.c_prime * in.c_prime);
    const double rate = gamma * at.distance * at.distance, safe_step = gamma / (c2 * c2);
    rgd_keep_least(&least[LENGTH], length * c2 / delta);
    rgd_keep_least(&least[OVERLAP],
                   rgd_shared_mass(rig, w, rig->plan.teacher) * c2 * length / delta);
    rgd_keep_least(&least[PULL], at.pull / rate);
    rgd_keep_least(&least[GRADIENT], gradient_bound / gradient);
    rgd_keep_least(&least[LIPSCHITZ], lipschitz_slack(rig, in, w, at.gradient));
    // So small a step would be lost in rounding, so the change in |W - V|^2 is expanded instead.
    rgd_keep_least(&least[CONTRACTION], (2 * at.pull - safe_step * gradient * gradient) / rate);

    const double smoothness = c2 * (1 + 16 * (b + 1) * in.c_prime * c2 * c2 / delta);
    const double step = fmin(1 / smoothness, delta / (2 * c2 * gradient_bound));
    const double drop = step * (1 - smoothness * step / 2) * gradient * gradient;
    const double next_loss = rgd_read_at(rig, rgd_neuron_plus(w, -step, at.gradient)).loss;
    if (!(drop <= 1e-12)) // a smaller one is too near the rounding of F
        rgd_keep_least(&least[DROP], (at.loss - next_loss) / drop);
    return safe_step;
}

static rgd_status survey(rgd_lab *lab, int64_t samples) {
    static const char *const LABELS[2][2] = {{"start 1", "start 2"},
                                             {"start 3, samples", "start 4, samples"}};
    const input_bounds in = {lab->premise, fmax(1, rgd_marginal_density(DIM, 0))};
    rgd_rig rig;
    rgd_rig_open(&rig, lab, (rgd_rig_plan){DIM, 1, samples, rgd_neuron_at(0.96, 0, 0.28), 52});
    rgd_journeys journeys = rgd_no_journeys();
    double least[INEQUALITIES], safe_step = 0;
    for (int i = 0; i < INEQUALITIES; i++)
        least[i] = INFINITY;
    for (int found = 0; found < POINTS && rig.status == RGD_OK;) {
        const double scale = rgd_draw_uniform_neuron(&rig).b;
        const rgd_neuron w = rgd_neuron_plus((rgd_neuron){}, scale, rgd_draw_normal_neuron(&rig));
        const rgd_observation at = rgd_read_at(&rig, w);
        // A dead student's loss is F(0), but for rounding.
        if (at.loss >= rig.origin_loss * (1 - 1e-9))
            continue;
        rgd_keep_most(&safe_step, check_point(&rig, in, w, at, least));
        if (found < (samples ? 20 : 4)) // exact steps on a ball cost far more
            rgd_travel(&rig, w, 1, MAX_STEPS, found < 2 ? LABELS[samples > 0][found] : nullptr,
                       &journeys);
        found++;
    }
    for (int i = 0; i < INEQUALITIES; i++)
        if (!samples || i != OVERLAP) // a probability, in which no gradient has a part
            rgd_find_slack(lab, samples, CLAIMS[i], least[i]);
    rgd_find_convergence(lab, samples, &journeys);
    rgd_find_on(lab, samples, "steps at which F rises", RGD_AT_MOST, 0,
                (double)journeys.loss_rises);
    if (!samples)
        rgd_remark(lab, "The guaranteed step is %.1e at most, so the descents use 1.", safe_step);
    return rgd_rig_close(&rig);
}

static rgd_status run(rgd_lab *lab) {
    rgd_chart_journeys(lab, "Linear convergence from starts below F(0), at a step of 1", false);
    RGD_TRY(survey(lab, 0));
    return survey(lab, SAMPLES);
}

const rgd_experiment rgd_linear_rate_experiment = {
    "linear-rate",
    "a start with a loss below F(0) converges linearly (Thm 5.2, D.1-D.6)",
    "C, the bound on |(x, 1)|",
    M_SQRT2,
    0.5,
    run};
