#include "command/job.h"

#include "base/c_locale.h"
#include "base/machine.h"
#include "base/observer.h"
#include "descent/own_data.h"
#include "io/output.h"

#include <string.h>
#include <unistd.h>

static rgd_status load_own_data(rgd_job *job) {
    rgd_settings *s = &job->copy;
    const bool may_stay = !(job->command & (RGD_SWEEP | RGD_FIT)); // they read it on the host
    RGD_TRY(rgd_load_own_data(&job->supply, s, may_stay, job->observer, job->error));
    if (s->out)
        RGD_TRY(rgd_fingerprint(&job->supply, &s->x.array, &s->fingerprint, job->error));
    s->fingerprint += job->command == RGD_FIT; // whose steps are on other values
    return RGD_OK;
}

rgd_status rgd_run_job(rgd_command command, const char *name, rgd_status (*body)(rgd_job *),
                       const rgd_settings *settings, const rgd_observer *observer,
                       rgd_report **report, rgd_error *error) {
    const locale_t locale = rgd_enter_c_locale();
    rgd_job job = {.command = command,
                   .given = &job.copy,
                   .copy = *settings,
                   .observer = observer,
                   .error = error,
                   .report = rgd_report_create(),
                   .started = rgd_seconds(),
                   .lock = -1};
    rgd_status status =
        job.report ? rgd_refuse_unused(settings, command, name, error) : RGD_NO_MEMORY(error);
    if (status == RGD_OK && settings->team.size > 1 && !(command & RGD_ON_OWN_DATA))
        status = RGD_REFUSE(error, "%s cannot be shared among processes: run it in one", name);
    if (status == RGD_OK && rgd_names_own_data(settings))
        status = load_own_data(&job);
    if (status == RGD_OK)
        status = body(&job);
    rgd_source_destroy(job.source);
    rgd_backend_close(job.backend);
    rgd_problem_release(&job.problem);
    rgd_supply_release(&job.supply);
    if (job.lock >= 0)
        close(job.lock);

    bool keep = status == RGD_OK || job.has_results;
    if (keep && rgd_report_seal(job.report, error) != RGD_OK)
        status = RGD_FAILURE, keep = false;
    if (report)
        *report = keep ? job.report : nullptr;
    if (!report || !keep)
        rgd_report_destroy(job.report);
    rgd_leave_c_locale(locale);
    return status;
}

rgd_status rgd_job_prepare(rgd_job *job, const rgd_settings *settings, bool keeps_samples) {
    RGD_TRY(rgd_problem_resolve(&job->problem, settings, job->error));
    job->problem.descends = job->command & RGD_ON_FITTING;
    RGD_TRY(rgd_backend_open(rgd_engine_of(settings), job->observer, &job->backend, job->error));
    job->started = rgd_seconds(); // starting CUDA is no part of the job's time
    RGD_TRY(rgd_problem_adopt_engine(&job->problem, &job->backend->engine, job->error));
    return rgd_plan_memory(&job->problem, job->backend, keeps_samples ? settings->runs : 0,
                           job->error);
}

rgd_status rgd_job_prepare_output(rgd_job *job) {
    const rgd_settings *s = job->given;
    if (s->force && !s->out && !s->plot)
        return RGD_REFUSE(job->error, "--force has nothing to replace: add --out");
    if (s->resume && (!s->out || s->force))
        return RGD_REFUSE(job->error,
                          "--resume carries on in a folder: give it --out, and no --force");
    const char *ending = s->plot ? strrchr(s->plot, '.') : ".svg";
    if (!ending || strcasecmp(ending, ".svg") != 0)
        return RGD_REFUSE(job->error, "--plot writes SVG: end the file's name with .svg");
    if (s->plot && rgd_leads(s))
        RGD_TRY(rgd_prepare_file(s->plot, s->force || s->resume, job->error));
    return s->out && rgd_leads(s) ? rgd_lock_folder(s->out, &job->lock, job->error) : RGD_OK;
}

rgd_status rgd_job_open_source(rgd_job *job) {
    char team[48] = "";
    if (job->given->team.size > 1)
        snprintf(team, sizeof team, ", in each of %d processes", job->given->team.size);
    rgd_note(job->observer, "%s: %s on %s%s", rgd_problem_line(&job->problem).text,
             rgd_source_line(&job->problem, job->backend).text, rgd_backend_line(job->backend).text,
             team);
    if (job->command == RGD_TRAIN && rgd_lazy_would_pay(&job->problem))
        rgd_note(
            job->observer,
            "--source lazy would be much faster here. It has the same law, but is another draw.");
    return rgd_open_source(&job->problem, job->backend, job->observer, &job->source, job->error);
}

void rgd_job_name_columns(rgd_job *job) {
    const rgd_array *x = &job->supply.data.x.array;
    if (!x->names)
        return;
    json_t *names = json_array();
    for (int64_t j = 0; j < x->columns; j++)
        json_array_append_new(names, json_string(x->names[j]));
    rgd_report_put(job->report, "columns", names);
}

double rgd_job_describe(rgd_job *job) {
    const double seconds = rgd_seconds() - job->started;
    rgd_report *report = job->report;
    rgd_report_put(report, "version", json_string(rgd_version()));
    rgd_report_put(report, "settings", rgd_settings_json(&job->problem.settings, job->command));
    rgd_report_put(report, "device", json_string(rgd_device_name(job->backend->engine.device)));
    rgd_report_put(report, "hardware", json_string(job->backend->description));
    rgd_report_put(report, "seconds", json_real(seconds));
    rgd_job_name_columns(job);
    return seconds;
}

void rgd_split_points(const rgd_model *model, const double *columns, int64_t count, double *weights,
                      double *biases) {
    for (int64_t i = 0; i < count * model->units; i++, columns += rgd_column_length(model)) {
        memcpy(weights + i * model->dim, columns, (size_t)model->dim * sizeof *weights);
        if (biases)
            biases[i] = columns[rgd_slot(model, RGD_BIAS)];
    }
}
