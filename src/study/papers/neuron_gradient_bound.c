// Appendix A: two neurons are both active on a wedge of the plane, and that bounds the gradient.
// The wedge is {y : w.y > t, v.y > t, |y| <= alpha}, for unit w and v at the angle pi - delta.
#include "study/papers/neuron_rig.h"

#include "population/angular.h"
#include "population/quadrature.h"

constexpr int ANGLES = 20;
constexpr int DEPTHS = 10;
constexpr int DIM = 5;
constexpr int TEACHERS = 10;
constexpr int STUDENTS = 100;
constexpr int SAMPLES = 2000;
enum { DELTA, AREA_SLACK, MOMENT_SLACK, EXACT_SLACK, SAMPLED_SLACK, COLUMNS };

typedef struct {
    double alpha, delta, t;
    int x_power, y_power; // of the moment being taken; x is along the wedge's axis
} wedge;

static double area_slack(wedge p) {
    const double s = sin(p.delta / 2), offset = -p.t / p.alpha;
    const double area = M_PI * p.alpha * p.alpha *
                        rgd_both_active(2, offset, offset, rgd_halve_angle(M_PI - p.delta));
    return area / (pow(p.alpha * s - p.t, 2) / (4 * s));
}

static double slice_moment(const void *context, double y) {
    const wedge *p = context;
    const double near = (p->t + y * cos(p->delta / 2)) / sin(p->delta / 2);
    const double far = sqrt((p->alpha - y) * (p->alpha + y));
    const int power = p->x_power + 1;
    return pow(y, p->y_power) * (pow(far, power) - pow(near, power)) / power;
}

static double moment(wedge p, int x_power, int y_power) {
    p.x_power = x_power, p.y_power = y_power;
    const double corner = p.alpha * sin(p.delta / 2 - asin(p.t / p.alpha));
    return 2 * rgd_integrate(slice_moment, &p, 0, corner);
}

// Of the integral of (y, 1)(y, 1)' over the wedge. By symmetry it has a block of one and one of
// two.
static double least_eigenvalue(wedge p) {
    const double area = moment(p, 0, 0), x = moment(p, 1, 0), xx = moment(p, 2, 0);
    double least = (xx * area - x * x) / ((xx + area) / 2 + hypot((xx - area) / 2, x));
    rgd_keep_least(&least, moment(p, 0, 2));
    return least;
}

// The paper's Q.
static double eigenvalue_bound(const rgd_lab *lab, wedge p) {
    return pow(p.alpha - p.t / sin(p.delta / 2), 4) * pow(sin(p.delta / 4), 3) *
           fmin(1, 1 / (p.alpha * p.alpha)) / lab->premise;
}

static void survey_wedges(rgd_lab *lab) {
    static const double ALPHAS[] = {0.1, 0.5, 1, 2, 20};
    double least_area = INFINITY, least_moment = INFINITY;
    for (int i = 1; i <= ANGLES; i++) {
        double row[COLUMNS] = {M_PI * i / (ANGLES + 1), INFINITY, INFINITY, NAN, NAN};
        for (int j = 0; j < DEPTHS * RGD_LENGTH(ALPHAS); j++) {
            const double alpha = ALPHAS[j / DEPTHS];
            const wedge p = {alpha, row[DELTA],
                             alpha * sin(row[DELTA] / 2) * (j % DEPTHS) / DEPTHS};
            rgd_keep_least(&row[AREA_SLACK], area_slack(p));
            rgd_keep_least(&row[MOMENT_SLACK], least_eigenvalue(p) / eigenvalue_bound(lab, p));
        }
        rgd_keep_least(&least_area, row[AREA_SLACK]);
        rgd_keep_least(&least_moment, row[MOMENT_SLACK]);
        rgd_table_append(&lab->table, row);
    }
    rgd_find_slack(lab, 0, "A.1: the wedge's area, for b >= 0", least_area);
    rgd_find(lab,
             (rgd_finding){"A.1 for b < 0, at alpha = 1, delta = pi/2, b = -3; slack", RGD_AT_LEAST,
                           1, area_slack((wedge){1, M_PI / 2, -3}), .as_printed = true});
    rgd_find_slack(lab, 0, "A.3: the least eigenvalue of its moments is at least Q", least_moment);
}

static rgd_status survey_students(rgd_lab *lab, rgd_rig_plan plan, double alpha, double *least) {
    rgd_rig rig;
    rgd_rig_open(&rig, lab, plan);
    for (int i = 0; i < STUDENTS; i++) {
        const rgd_neuron w = rgd_draw_normal_neuron(&rig), v = plan.teacher;
        const wedge p = {alpha, M_PI - rgd_angle(w.w, v.w, DIM),
                         fmax(fmax(-w.b / rgd_weight_norm(w), -v.b / rgd_weight_norm(v)), 0)};
        if (p.t >= alpha * sin(p.delta / 2))
            continue;
        const rgd_observation at = rgd_read_at(&rig, w);
        const double slack = at.pull / (rgd_spread_density(&plan, alpha) *
                                        eigenvalue_bound(lab, p) * at.distance * at.distance);
        rgd_keep_least(least, slack);
        double row[COLUMNS] = {p.delta, NAN, NAN, NAN, NAN};
        row[plan.samples ? SAMPLED_SLACK : EXACT_SLACK] = slack;
        if (i % 10 == 0)
            rgd_table_append(&lab->table, row);
    }
    return rgd_rig_close(&rig);
}

static rgd_status survey_gradients(rgd_lab *lab, int64_t samples) {
    static const struct {
        double radius, alpha;
    } LAWS[] = {{0, 1}, {0, 2}, {1, 0.5}};
    double least = INFINITY;
    for (int i = 0; i < TEACHERS * RGD_LENGTH(LAWS); i++) {
        const double alpha = LAWS[i / TEACHERS].alpha;
        const double bias = alpha * (2.0 * (i % TEACHERS) / TEACHERS - 0.6);
        const rgd_rig_plan plan = {DIM, LAWS[i / TEACHERS].radius, samples,
                                   rgd_neuron_at(1, 0, bias), (uint64_t)i};
        RGD_TRY(survey_students(lab, plan, alpha, &least));
    }
    rgd_find_slack(lab, samples, "A.2: grad F . (W - V) >= beta Q |W - V|^2", least);
    return RGD_OK;
}

// tau = E|x1 x2| / E x1^2 is the same for every spherically symmetric law, since the radius
// cancels.
static rgd_status measure_tau(rgd_lab *lab) {
    constexpr int DRAWS = 100000;
    rgd_rig rig;
    rgd_rig_open(&rig, lab, (rgd_rig_plan){.dim = 2, .teacher = rgd_neuron_at(1, 0, 0)});
    double products = 0, squares = 0;
    for (int i = 0; i < DRAWS; i++) {
        const rgd_neuron x = rgd_draw_normal_neuron(&rig);
        products += fabs(x.w[0] * x.w[1]);
        squares += x.w[0] * x.w[0];
    }
    const double tau = products / squares, reach = 4 / sqrt(DRAWS); // one draw's deviation is < 1
    rgd_find(lab, (rgd_finding){"tau = 2/pi", RGD_WITHIN, M_2_PI, tau, reach});
    rgd_find(lab, (rgd_finding){"Figure 2's tau = 0.1", RGD_WITHIN, 0.1, tau, reach, true});
    rgd_find(lab, (rgd_finding){"Figure 2's 2 tau/5 = 0.4", RGD_WITHIN, 0.4, 2 * tau / 5,
                                2 * reach / 5, true});
    return rgd_rig_close(&rig);
}

static rgd_status run(rgd_lab *lab) {
    lab->table = rgd_table_with("delta,area_slack,eigenvalue_slack,exact_slack,sampled_slack");
    lab->figure = (rgd_figure){
        "Each true value over its bound, at the angle pi - delta",
        {{"delta", "least slack", .log_y = true,
          .curves = {{"A.1, area", &lab->table, DELTA, AREA_SLACK, 0, ANGLES},
                     {"A.3, eigenvalue", &lab->table, DELTA, MOMENT_SLACK, 0, ANGLES,
                      .colour = 1}}},
         {"delta", "slack of A.2", .log_y = true,
          .curves = {
              {"exact", &lab->table, DELTA, EXACT_SLACK, .stroke = RGD_DOTS, .colour = 2},
              {"samples", &lab->table, DELTA, SAMPLED_SLACK, .stroke = RGD_DOTS, .colour = 3}}}}};
    survey_wedges(lab);
    RGD_TRY(survey_gradients(lab, 0));
    RGD_TRY(survey_gradients(lab, SAMPLES));
    return measure_tau(lab);
}

const rgd_experiment rgd_gradient_bound_experiment = {
    "gradient-bound",
    "the gradient leads to the teacher while their regions overlap (A.1-A.3)",
    "the divisor in Q",
    4096,
    1,
    run};
