#include "command/train.h"

#include "base/observer.h"
#include "descent/checkpoint.h"
#include "descent/standardise.h"
#include "io/npy.h"
#include "source/shared.h"

#include <string.h>
#include <unistd.h>

typedef struct {
    rgd_checkpoint checkpoint;
    rgd_training training;
    rgd_trace trace;
    rgd_source labels_only; // all that a finished run needs of its samples
    rgd_summariser *summarise;
    const void *context;
} workings;

static const char *const FILES[] = {RGD_CHECKPOINT_NAME, "summary.json", "weights.npy", "bias.npy",
                                    "trace.csv",         "plot.svg",     nullptr};

static rgd_status prepare_folder(rgd_job *job, rgd_checkpoint *checkpoint) {

    const rgd_settings *s = &job->problem.settings;
    RGD_TRY(rgd_checkpoint_open(checkpoint, job->given, &job->problem, job->error));
    const bool ours = s->force || checkpoint->loaded.header;
    if (!ours && access(checkpoint->path, F_OK) == 0)
        return RGD_REFUSE(
            job->error,
            "%.300s holds a run: add --resume to carry on with it, or --force to replace it",
            s->out);
    if (rgd_leads(s))
        RGD_TRY(rgd_prepare_folder(s->out, FILES,
                                   5 * (double)(s->runs * s->units * s->dim) * sizeof(double), ours,
                                   job->error));
    RGD_TRY(rgd_agree_on_kept(&job->problem, job->error));

    // Every process reads the file for itself.
    const double step =
        rgd_checkpoint_has_progress(checkpoint) ? (double)checkpoint->snapshot.step : -1;
    double leaders = rgd_leads(s) ? step : 0;
    RGD_TRY(rgd_team_sum(&s->team, &leaders, 1, job->error));
    if (step != leaders)
        return RGD_REFUSE(
            job->error,
            "the processes do not see the same checkpoint: put --out on a disk that they share");
    return RGD_OK;
}

static bool wants_trace(const rgd_settings *s) {
    return s->out || s->plot || s->keeps_output;
}

static rgd_status keep_trace(const rgd_job *job, const rgd_table *table, const rgd_figure *figure) {
    const int64_t count = table->rows * table->columns;
    double *cells = rgd_report_add_array(job->report, "trace", count);
    FILE *plot = rgd_report_add_file(job->report, "plot.svg");
    if (!cells || !plot)
        return RGD_NO_MEMORY(job->error);
    memcpy(cells, table->cells, (size_t)count * sizeof *cells);
    rgd_write_figure(plot, figure);
    json_t *names = json_array();
    for (const char *name = table->header; (int)json_array_size(names) < table->columns;
         name += strcspn(name, ",") + 1)
        json_array_append_new(names, json_stringn(name, strcspn(name, ",")));
    rgd_report_put(job->report, "trace_columns", names);
    return RGD_OK;
}

static rgd_status write_outputs(const rgd_job *job, rgd_trace *trace) {
    const rgd_settings *s = &job->problem.settings;
    rgd_error *error = job->error;
    RGD_TRY(rgd_trace_end(trace, error));
    rgd_titled_figure plot;
    rgd_trace_figure(trace, rgd_problem_line(&job->problem).text, &plot);
    if (s->keeps_output)
        RGD_TRY(keep_trace(job, &trace->table, &plot.figure));
    if (s->out && rgd_leads(s)) {
        RGD_TRY(rgd_save_npy(s->out, "weights.npy",
                             rgd_report_array(job->report, "weights", nullptr),
                             (rgd_shape){3, {s->runs, s->units, s->dim}}, error));
        RGD_TRY(rgd_save_npy(s->out, "bias.npy", rgd_report_array(job->report, "bias", nullptr),
                             (rgd_shape){2, {s->runs, s->units}}, error));
        RGD_TRY(rgd_save_csv(s->out, "trace.csv", &trace->table, error));
        RGD_TRY(rgd_save_figure(s->out, "plot.svg", &plot.figure, error));
        RGD_TRY(rgd_report_save(job->report, s->out, error));
    }
    return s->plot && rgd_leads(s) ? rgd_save_figure(nullptr, s->plot, &plot.figure, error)
                                   : RGD_OK;
}

static rgd_status open_source(rgd_job *job, rgd_checkpoint *checkpoint, rgd_source *labels_only) {
    rgd_problem *problem = &job->problem;
    if (rgd_checkpoint_has_progress(checkpoint)) {
        rgd_note(job->observer,
                 rgd_checkpoint_is_final(checkpoint) ? "The run finished at step %ld."
                                                     : "Resuming after step %ld.",
                 checkpoint->snapshot.step);
        rgd_limit_kept(problem, checkpoint->kept);
        job->started -= checkpoint->seconds;
    }
    checkpoint->started = job->started;
    if (!rgd_checkpoint_is_final(checkpoint) || problem->data.supply) // whose scale is measured

        return rgd_job_open_source(job);
    *labels_only = (rgd_source){.model = problem->data.model,
                                .label_energy = checkpoint->label_energy,
                                .teacher_loss = checkpoint->teacher_loss,
                                .positive_labels = checkpoint->positive_labels};
    job->source = labels_only;
    return rgd_problem_draw_teacher(problem, job->error);
}

static rgd_status descend(rgd_job *job, workings *w) {
    const rgd_settings *s = job->given;
    rgd_descent descent;
    RGD_TRY(rgd_training_begin(&job->problem, job->source, &w->training, &descent, job->error));
    rgd_watcher watcher;
    rgd_keeper keeper;
    if (wants_trace(s)) {
        RGD_TRY(rgd_trace_begin(&w->trace, &job->problem, &watcher, job->error));
        descent.method.watcher = &watcher;
    }
    if (s->out) {
        keeper = rgd_checkpoint_attach(&w->checkpoint, job->source, &w->training, &w->trace);
        descent.method.keeper = &keeper;
    }
    return rgd_checkpoint_is_final(&w->checkpoint)
               ? RGD_OK
               : rgd_descend_together(&descent, 1, job->observer, job->error);
}

static rgd_status run(rgd_job *job, workings *w) {
    const rgd_settings *s = job->given;
    if (s->given.checkpoint_every && !s->out)
        return RGD_REFUSE(job->error, "--checkpoint-every has nowhere to save: add --out");
    RGD_TRY(rgd_job_prepare(job, s, true));
    RGD_TRY(rgd_job_prepare_output(job));
    if (s->out)
        RGD_TRY(prepare_folder(job, &w->checkpoint));
    RGD_TRY(open_source(job, &w->checkpoint, &w->labels_only));

    // Only once the samples have been accepted. Any later, a kill would leave two runs' files side
    // by side.
    if (s->out && s->force && rgd_leads(s)) {
        RGD_TRY(rgd_checkpoint_claim(&w->checkpoint, job->error));
        rgd_remove_files(s->out, FILES + 1);
    }
    const rgd_status status = descend(job, w);
    if (status != RGD_OK && status != RGD_INTERRUPTED)
        return status;
    RGD_TRY(rgd_training_judge(&job->problem, job->backend, true, &w->training, job->error));
    rgd_to_own_units(s->supply, &job->problem.data.model, w->training.points, w->training.count);
    RGD_TRY(w->summarise(job, &w->training, w->context));
    if (wants_trace(s))
        RGD_TRY(write_outputs(job, &w->trace));
    return status;
}

rgd_status rgd_train_and_report(rgd_job *job, rgd_summariser *summarise, const void *context) {
    workings w = {.summarise = summarise, .context = context};
    const rgd_status status = run(job, &w);
    if (job->source == &w.labels_only)
        job->source = nullptr;
    rgd_checkpoint_close(&w.checkpoint);
    rgd_training_release(&w.training);
    rgd_trace_release(&w.trace);
    return status;
}

static rgd_status train(rgd_job *job) {
    return rgd_train_and_report(job, rgd_summarise_training, nullptr);
}

RGD_DEFINE_COMMAND(train, RGD_TRAIN, train)
