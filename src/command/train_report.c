// What `train` says of its runs.
#include "command/train.h"

#include "descent/advice.h"
#include "descent/geometry.h"
#include "io/json.h"

#include "study/interval.h"

#include <string.h>

constexpr int RUNS_LISTED = 20;

static json_t *run_json(const rgd_job *job, const rgd_training *training, int64_t index) {
    const rgd_run *run = &training->runs[index];
    const rgd_advice advice = rgd_advise(&job->problem, job->source, training, index);
    const rgd_test_error *test = &training->tests[index];
    const bool estimated = !rgd_test_is_exact(&job->problem.data);
    const int64_t positive = job->source->positive_labels;
    return json_pack("{ss sI so so so so so so so so ss?}", "stop", rgd_stop_name(run->stop),
                     "steps", (json_int_t)run->steps, "loss", rgd_json_number(run->loss),
                     "population_loss", rgd_json_number(test->loss), "population_loss_kind",
                     job->problem.data.supply ? json_null()
                                              : json_string(estimated ? "estimated" : "exact"),
                     "population_loss_se", rgd_json_number(test->standard_error), "error",
                     rgd_json_number(run->error), "recovered",
                     run->has_verdict ? json_boolean(run->recovered) : json_null(), "teacher_loss",
                     rgd_json_number(job->source->teacher_loss), "positive_labels",
                     positive < 0 ? json_null() : json_integer(positive), "advice",
                     advice.text[0] ? advice.text : nullptr);
}

// Which of a run's measures there are to show, beside its loss.
typedef struct {
    bool error, test;
    int64_t test_samples; // 0 if that is exact
    double teacher_loss;
} measures;

static void summarise_one(FILE *prose, const rgd_training *training, measures shown,
                          double seconds) {
    const rgd_run *run = training->runs;
    if (run->has_verdict)
        fprintf(prose, "%s the teacher.\n",
                run->stop == RGD_STOP_NO_SIGNAL ? "There is nothing to learn from"
                : run->recovered                ? "Recovered"
                                                : "Did not recover");
    fprintf(prose, "  stop   %s, after %ld step%s and %.3g s\n  loss   %.*g\n",
            rgd_stop_name(run->stop), run->steps, run->steps == 1 ? "" : "s", seconds,
            run->has_verdict ? 3 : 7, run->loss);
    if (shown.teacher_loss > 0)
        fprintf(prose, "  noise  %.3g (the teacher's own loss)\n", shown.teacher_loss);
    if (shown.test && shown.test_samples)
        fprintf(prose,
                "  test   %.3g (estimated from %ld fresh samples, with standard error %.2g)\n",
                training->tests->loss, shown.test_samples, training->tests->standard_error);
    else if (shown.test)
        fprintf(prose, "  test   %.3g (the exact loss on the population%s)\n",
                training->tests->loss, shown.teacher_loss > 0 ? ", without noise" : "");
    if (shown.error)
        fprintf(prose, "  error  %.3g (distance from the teacher, over its length)\n", run->error);
}

static void report_success(rgd_report *report, const rgd_training *training, double seconds) {
    int64_t recovered = 0;
    for (int64_t i = 0; i < training->count; i++)
        recovered += training->runs[i].recovered;
    const rgd_interval success = rgd_wilson(recovered, training->count, RGD_Z_TWO_SIDED_95);
    rgd_report_put(report, "success_rate", json_real(success.rate));
    rgd_report_put(report, "success_interval", json_pack("[ff]", success.low, success.high));
    fprintf(report->prose,
            "%ld of %ld runs recovered the teacher, in %.3g s: %.3g%% (95%% Wilson interval "
            "%.3g%% to %.3g%%).\n",
            recovered, training->count, seconds, 100 * success.rate, 100 * success.low,
            100 * success.high);
}

static void summarise_many(rgd_report *report, const rgd_training *training, measures shown,
                           double seconds) {
    FILE *prose = report->prose;
    if (training->runs->has_verdict)
        report_success(report, training, seconds);
    else
        fprintf(prose, "%ld runs, in %.3g s:\n", training->count, seconds);
    int64_t stops[RGD_STOP_INTERRUPTED + 1] = {};
    for (int64_t i = 0; i < training->count; i++)
        stops[training->runs[i].stop]++;
    for (rgd_stop stop = RGD_STOP_FITTED; stop <= RGD_STOP_INTERRUPTED; stop++)
        if (stops[stop])
            fprintf(prose, "  %ld %s%s\n", stops[stop], rgd_stop_name(stop),
                    stop >= RGD_STOP_MAX_STEPS ? " (unfinished)" : "");
    if (training->count > RUNS_LISTED)
        return;
    fprintf(prose, "\n  run  %-11s %8s %10s%s%s\n", "stop", "steps", "loss",
            shown.error ? "      error" : "", shown.test ? "  test loss" : "");
    for (int64_t i = 0; i < training->count; i++) {
        const rgd_run *run = &training->runs[i];
        fprintf(prose, "  %3ld  %-11s %8ld %10.3g", i, rgd_stop_name(run->stop), run->steps,
                run->loss);
        if (shown.error)
            fprintf(prose, " %10.3g", run->error);
        if (shown.test)
            fprintf(prose, " %10.3g", training->tests[i].loss);
        if (shown.test && shown.test_samples)
            fprintf(prose, " +- %.2g (estimated)", training->tests[i].standard_error);
        fputc('\n', prose);
    }
}

rgd_status rgd_report_runs_of(rgd_job *job, const rgd_training *training, int64_t advised) {
    rgd_report *report = job->report;
    const rgd_model *model = &job->problem.data.model;
    json_t *runs = json_array();
    for (int64_t i = 0; i < training->count; i++) {
        json_t *run = run_json(job, training, i);
        const char *advice = json_string_value(json_object_get(run, "advice"));
        if (advice && (advised < 0 || advised == i) && fflush(report->prose) == 0 &&
            !strstr(report->text, advice)) {
            if (training->count > 1 && advised < 0)
                fprintf(report->prose, "Run %ld: ", i);
            fprintf(report->prose, "%s\n", advice);
        }
        json_array_append_new(runs, run);
    }
    rgd_report_put(report, "runs", runs);

    const size_t run_bytes = (size_t)training->count * sizeof *report->runs;
    report->runs = malloc(run_bytes);
    double *weights =
        rgd_report_add_array(report, "weights", training->count * model->units * model->dim);
    double *biases = rgd_report_add_array(report, "bias", training->count * model->units);
    if (!report->runs || !weights || !biases)
        return RGD_NO_MEMORY(job->error);
    report->run_count = (size_t)training->count;
    memcpy(report->runs, training->runs, run_bytes);
    rgd_split_points(model, training->points, training->count, weights, biases);
    job->has_results = true;
    return RGD_OK;
}

rgd_status rgd_summarise_training(rgd_job *job, const rgd_training *training, const void *) {
    const rgd_settings *s = &job->problem.settings;
    const rgd_data_set *data = &job->problem.data;
    const double seconds = rgd_job_describe(job);
    const measures shown = {rgd_weights_compare(data), !rgd_is_exact(s) && !s->supply,
                            rgd_test_is_exact(data) ? 0 : rgd_test_samples(data),
                            job->source->teacher_loss};
    if (training->count == 1)
        summarise_one(job->report->prose, training, shown, seconds);
    else
        summarise_many(job->report, training, shown, seconds);
    return rgd_report_runs_of(job, training, -1);
}
