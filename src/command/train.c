#include "command/job.h"
#include "descent/advice.h"
#include "descent/trace.h"
#include "io/json.h"
#include "io/npy.h"
#include "io/output.h"
#include "study/interval.h"

#include <string.h>

enum { RUNS_LISTED = 20 };

static rgd_status prepare_outputs(const rgd_job *job) {
    static const char *const FILES[] = {"summary.json", "weights.npy", "bias.npy",
                                        "trace.csv",    "plot.svg",    NULL};
    const rgd_settings *s = &job->problem.settings;
    RGD_TRY(rgd_job_prepare_plot(job));
    const double bytes = (double)(s->runs * s->dim) * sizeof(double);
    return s->out ? rgd_prepare_folder(s->out, FILES, bytes, s->force, job->error) : RGD_OK;
}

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

static rgd_status fill_report(rgd_job *job, const rgd_training *training) {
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

static rgd_status write_outputs(const rgd_job *job, rgd_trace *trace) {
    const rgd_settings *s = &job->problem.settings;
    const rgd_line title = rgd_problem_line(&job->problem);
    rgd_error *error = job->error;
    RGD_TRY(rgd_trace_end(trace, error));
    if (s->out) {
        RGD_TRY(rgd_save_npy(s->out, "weights.npy", rgd_report_array(job->report, "weights", NULL),
                             (rgd_shape){3, {s->runs, 1, s->dim}}, error));
        RGD_TRY(rgd_save_npy(s->out, "bias.npy", rgd_report_array(job->report, "bias", NULL),
                             (rgd_shape){2, {s->runs, 1}}, error));
        RGD_TRY(rgd_save_csv(s->out, "trace.csv", &trace->table, error));
        RGD_TRY(rgd_trace_plot(trace, title.text, s->out, "plot.svg", error));
        RGD_TRY(rgd_report_save(job->report, s->out, error));
    }
    return s->plot ? rgd_trace_plot(trace, title.text, NULL, s->plot, error) : RGD_OK;
}

static rgd_status descend_and_report(rgd_job *job, rgd_training *training, rgd_trace *trace) {
    const bool writes = job->given->out || job->given->plot;
    const rgd_watcher watcher = writes ? rgd_trace_begin(trace, &job->problem) : (rgd_watcher){0};
    const rgd_status status = rgd_train_runs(&job->problem, job->source, writes ? &watcher : NULL,
                                             job->observer, training, job->error);
    if (status != RGD_OK && status != RGD_INTERRUPTED)
        return status;
    RGD_TRY(rgd_test_runs(&job->problem, training, job->error));
    RGD_TRY(fill_report(job, training));
    if (writes)
        RGD_TRY(write_outputs(job, trace));
    return status;
}

static rgd_status train(rgd_job *job) {
    RGD_TRY(rgd_job_prepare(job, job->given, true));
    RGD_TRY(prepare_outputs(job));
    RGD_TRY(rgd_job_open_source(job));
    rgd_training training = {0};
    rgd_trace trace = {0};
    const rgd_status status = descend_and_report(job, &training, &trace);
    rgd_training_release(&training);
    rgd_trace_release(&trace);
    return status;
}

RGD_DEFINE_COMMAND(train, RGD_TRAIN, train)
