// What `train` says of its runs.
#include "command/train_report.h"

#include "descent/advice.h"
#include "io/json.h"
#include "study/interval.h"

#include <string.h>

enum { RUNS_LISTED = 20 };

static json_t *run_json(const rgd_job *job, const rgd_training *training, int64_t index) {
    const rgd_run *run = &training->runs[index];
    const rgd_advice advice = rgd_advise(&job->problem, job->source, training, index);
    const int64_t positive = job->source->positive_labels;
    // The labels are the teacher's own outputs, so its loss is zero.
    return json_pack("{ss sI so so so sb sf so ss?}", "stop", rgd_stop_name(run->stop), "steps",
                     (json_int_t)run->steps, "loss", rgd_json_number(run->loss), "population_loss",
                     rgd_json_number(training->population_losses[index]), "error",
                     rgd_json_number(run->error), "recovered", run->recovered, "teacher_loss", 0.0,
                     "positive_labels", positive < 0 ? json_null() : json_integer(positive),
                     "advice", advice.text[0] ? advice.text : NULL);
}

static void summarise_one(FILE *prose, const rgd_training *training, bool sampled, double seconds) {
    const rgd_run *run = training->runs;
    fprintf(prose,
            "%s the teacher.\n"
            "  stop   %s, after %ld step%s and %.3g s\n"
            "  loss   %.3g\n",
            run->stop == RGD_STOP_NO_SIGNAL ? "There is nothing to learn from"
            : run->recovered                ? "Recovered"
                                            : "Did not recover",
            rgd_stop_name(run->stop), run->steps, run->steps == 1 ? "" : "s", seconds, run->loss);
    if (sampled)
        fprintf(prose, "  test   %.3g (the exact loss on the population)\n",
                training->population_losses[0]);
    fprintf(prose, "  error  %.3g (distance from the teacher, over its length)\n", run->error);
}

static void summarise_many(rgd_report *report, const rgd_training *training, bool sampled,
                           double seconds) {
    int64_t recovered = 0, stops[RGD_STOP_INTERRUPTED + 1] = {0};
    for (int64_t i = 0; i < training->count; i++) {
        recovered += training->runs[i].recovered;
        stops[training->runs[i].stop]++;
    }
    const rgd_interval success = rgd_wilson(recovered, training->count, RGD_Z_TWO_SIDED_95);
    rgd_report_put(report, "success_rate", json_real(success.rate));
    rgd_report_put(report, "success_interval", json_pack("[ff]", success.low, success.high));

    FILE *prose = report->prose;
    fprintf(prose,
            "%ld of %ld runs recovered the teacher, in %.3g s: %.3g%% (95%% Wilson interval "
            "%.3g%% to %.3g%%).\n",
            recovered, training->count, seconds, 100 * success.rate, 100 * success.low,
            100 * success.high);
    for (rgd_stop stop = RGD_STOP_FITTED; stop <= RGD_STOP_INTERRUPTED; stop++)
        if (stops[stop])
            fprintf(prose, "  %ld %s%s\n", stops[stop], rgd_stop_name(stop),
                    stop >= RGD_STOP_MAX_STEPS ? " (unfinished)" : "");
    if (training->count > RUNS_LISTED)
        return;
    fprintf(prose, "\n  run  %-11s %8s %10s %10s%s\n", "stop", "steps", "loss", "error",
            sampled ? "  test loss" : "");
    for (int64_t i = 0; i < training->count; i++) {
        const rgd_run *run = &training->runs[i];
        fprintf(prose, "  %3ld  %-11s %8ld %10.3g %10.3g", i, rgd_stop_name(run->stop), run->steps,
                run->loss, run->error);
        if (sampled)
            fprintf(prose, " %10.3g", training->population_losses[i]);
        fputc('\n', prose);
    }
}

rgd_status rgd_report_training(rgd_job *job, const rgd_training *training) {
    rgd_report *report = job->report;
    const rgd_model *model = &job->problem.data.model;
    const double seconds = rgd_job_describe(job);
    const bool sampled = !rgd_is_exact(&job->problem.settings);
    if (training->count == 1)
        summarise_one(report->prose, training, sampled, seconds);
    else
        summarise_many(report, training, sampled, seconds);

    json_t *runs = json_array();
    for (int64_t i = 0; i < training->count; i++) {
        json_t *run = run_json(job, training, i);
        const char *advice = json_string_value(json_object_get(run, "advice"));
        if (advice && fflush(report->prose) == 0 && !strstr(report->text, advice)) {
            if (training->count > 1)
                fprintf(report->prose, "Run %ld: ", i);
            fprintf(report->prose, "%s\n", advice);
        }
        json_array_append_new(runs, run);
    }
    rgd_report_put(report, "runs", runs);

    const size_t run_bytes = (size_t)training->count * sizeof *report->runs;
    report->runs = malloc(run_bytes);
    double *weights = rgd_report_add_array(report, "weights", training->count * model->dim);
    double *biases = rgd_report_add_array(report, "bias", training->count);
    if (!report->runs || !weights || !biases)
        return RGD_NO_MEMORY(job->error);
    report->run_count = (size_t)training->count;
    memcpy(report->runs, training->runs, run_bytes);
    rgd_split_columns(model, training->points, training->count, weights, biases);
    job->has_results = true;
    return RGD_OK;
}
