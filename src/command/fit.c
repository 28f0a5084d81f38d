// The best fit to a user's table: `train` with a bias, momentum and several starts, on
// standardised and whitened columns.
#include "command/train.h"

#include "base/observer.h"
#include "base/sort.h"
#include "descent/standardise.h"
#include "io/json.h"

#include <string.h>

constexpr int STARTS = 8;
constexpr int COLUMNS_SHOWN = 40;

// Starts count as having found the best fit if they leave no more of the labels' variance than this
// beyond it.
constexpr double AGREEMENT = 1e-4;

typedef struct {
    char text[128];
} column_name;

static column_name name_of(const rgd_job *job, int64_t column) {
    const char *const *names = job->supply.data.x.array.names;
    column_name name;
    if (names)
        snprintf(name.text, sizeof name.text, "%s", names[column]);
    else
        snprintf(name.text, sizeof name.text, "x%ld", column + 1);
    return name;
}

// A name that is taken, or that JSON cannot hold, gives way to one with the column's number.
static void put_coefficient(const rgd_job *job, json_t *object, int64_t column, json_t *value) {
    const char *const *names = job->supply.data.x.array.names;
    const column_name short_name = name_of(job, column);
    json_t *key = json_string(names ? names[column] : short_name.text);
    while (!key || json_object_get(object, json_string_value(key))) {
        json_t *other = json_sprintf("%s (%ld)", key ? json_string_value(key) : "x", column + 1);
        json_decref(key);
        key = other;
    }
    json_object_set_new(object, json_string_value(key), value);
    json_decref(key);
}

static void report_coefficients(rgd_job *job, const rgd_table_facts *facts, const double *best) {
    enum { USED, CONSTANT, COLLINEAR };
    static const char *const REMARKS[] = {"", "  (constant, so left out)",
                                          "  (follows from the columns above, so left out)"};
    const rgd_model *model = &job->problem.data.model;
    rgd_report *report = job->report;
    json_t *coefficients = json_object(), *lists[] = {nullptr, json_array(), json_array()};
    int width = (int)strlen("(bias)");
    for (int64_t j = 0; j < rgd_min(model->dim, COLUMNS_SHOWN); j++)
        width = (int)rgd_max(width, (int64_t)strlen(name_of(job, j).text));
    for (int64_t j = 0; j < model->dim; j++) {
        put_coefficient(job, coefficients, j, rgd_json_number(best[j]));
        const int kind = !facts->left_out[j]          ? USED
                         : job->supply.scales[j] == 0 ? CONSTANT
                                                      : COLLINEAR;
        if (kind != USED)
            json_array_append_new(lists[kind], json_string(name_of(job, j).text));
        if (j < COLUMNS_SHOWN)
            fprintf(report->prose, "  %-*s %14.7g%s\n", width, name_of(job, j).text, best[j],
                    REMARKS[kind]);
    }
    if (model->dim > COLUMNS_SHOWN)
        fprintf(report->prose, "  ... (--json has all %ld: %zu constant, %zu collinear)\n",
                model->dim, json_array_size(lists[CONSTANT]), json_array_size(lists[COLLINEAR]));
    const double intercept = best[rgd_slot(model, RGD_BIAS)];
    fprintf(report->prose, "  %-*s %14.7g\n", width, "(bias)", intercept);
    rgd_report_put(report, "coefficients", coefficients);
    rgd_report_put(report, "intercept", rgd_json_number(intercept));
    rgd_report_put(report, "constant_columns", lists[CONSTANT]);
    rgd_report_put(report, "collinear_columns", lists[COLLINEAR]);
}

static rgd_status report_spread(rgd_job *job, const rgd_training *training, double variance) {
    const int64_t count = training->count;
    double *losses = malloc((size_t)count * sizeof *losses);
    if (!losses)
        return RGD_NO_MEMORY(job->error);
    for (int64_t i = 0; i < count; i++)
        losses[i] = fmin(training->runs[i].loss, INFINITY);
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): there is always a run
    const double median = rgd_median(losses, count), best = losses[0], worst = losses[count - 1];
    json_int_t agreeing = 0;
    for (int64_t i = 0; i < count; i++)
        agreeing += 2 * (losses[i] - best) <= AGREEMENT * variance || losses[i] == best;
    free(losses);
    rgd_report_put(job->report, "spread",
                   json_pack("{so so so sI}", "best", rgd_json_number(best), "median",
                             rgd_json_number(median), "worst", rgd_json_number(worst), "agreeing",
                             agreeing));
    fprintf(job->report->prose, "  starts %lld of %ld ended there; losses from %.7g to %.7g\n\n",
            agreeing, count, best, worst);
    return RGD_OK;
}

static rgd_status summarise(rgd_job *job, const rgd_training *training, const void *context) {
    const rgd_table_facts *facts = context;
    const char *label = job->supply.data.label;
    const rgd_model *model = &job->problem.data.model;
    rgd_report *report = job->report;
    int64_t best = 0;
    for (int64_t i = 1; i < training->count; i++)
        if (training->runs[i].loss < fmin(training->runs[best].loss, INFINITY))
            best = i;
    const rgd_run *run = &training->runs[best];
    const double r2 = facts->label_variance > 0 ? 1 - 2 * run->loss / facts->label_variance : NAN;
    const double seconds = rgd_job_describe(job);
    rgd_report_put(report, "best_run", json_integer(best));
    rgd_report_put(report, "loss", rgd_json_number(run->loss));
    rgd_report_put(report, "r2", rgd_json_number(r2));
    rgd_report_put(report, "label", *label ? json_string(label) : json_null());
    fprintf(report->prose,
            "The best fit of %s = relu(w . x + bias), in %.3g s:\n"
            "  loss   %.7g (half the mean squared error)\n",
            *label ? label : "y", seconds, run->loss);
    if (!isnan(r2))
        fprintf(report->prose, "  R^2    %.6g\n", r2);
    if (run->stop == RGD_STOP_MAX_STEPS)
        rgd_warn(job->observer, "the fit is unfinished after %ld steps: raise --steps", run->steps);
    if (facts->negative_labels && !(r2 > 0.5))
        rgd_warn(job->observer, "some labels are negative, which a ReLU never is: adding a "
                                "constant to them all may fit better");
    if (model->dim >= job->problem.data.samples)
        rgd_warn(job->observer, "with no more rows than columns, other weights fit as well");
    RGD_TRY(report_spread(job, training, facts->label_variance));
    report_coefficients(job, facts, training->points + best * rgd_point_length(model));
    return rgd_report_runs_of(job, training, best);
}

static rgd_status fit(rgd_job *job) {
    rgd_settings *s = &job->copy;
    if (!s->supply || !rgd_has_labels(s->supply))
        return RGD_REFUSE(job->error, "fit needs your data: give --data FILE, or --x and --y");
    s->bias = s->given.bias = s->momentum = s->given.momentum = true;
    if (!s->given.runs)
        s->runs = STARTS, s->given.runs = true;
    if (!s->given.precision) // the scaled inputs are new values, so their own type has no claim
        s->precision =
            s->precision == RGD_F64 || rgd_precision_of(&s->supply->data.y.array) == RGD_F64
                ? RGD_F64
                : RGD_F32;
    rgd_table_facts facts;
    rgd_status status = rgd_standardise(&job->supply, &facts, job->observer, job->error);
    if (status == RGD_OK)
        status = rgd_train_and_report(job, summarise, &facts);
    free(facts.left_out);
    return status;
}

RGD_DEFINE_COMMAND(fit, RGD_FIT, fit)
