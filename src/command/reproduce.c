#include "base/machine.h"
#include "base/observer.h"
#include "command/job.h"
#include "io/output.h"
#include "study/papers/lab.h"

#include <string.h>

typedef struct {
    char csv[64], svg[64];
} file_names;

static file_names files_of(const rgd_experiment *experiment) {
    file_names names;
    snprintf(names.csv, sizeof names.csv, "%s.csv", experiment->name);
    snprintf(names.svg, sizeof names.svg, "%s.svg", experiment->name);
    return names;
}

static bool is_chosen(const rgd_settings *s, const rgd_experiment *experiment) {
    return strcmp(s->experiment, "all") == 0 || strcmp(s->experiment, experiment->name) == 0;
}

static double number_at(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static void write_finding(FILE *prose, const json_t *finding) {
    const bool holds = json_is_true(json_object_get(finding, "holds"));
    const bool as_printed = json_is_true(json_object_get(finding, "as_printed"));
    const double predicted = number_at(finding, "predicted"),
                 tolerance = number_at(finding, "tolerance");
    fprintf(prose, "  %-8s %s%s\n           predicted ",
            holds        ? "holds"
            : as_printed ? "does not"
                         : "FAILS",
            as_printed ? "as printed: " : "", json_string_value(json_object_get(finding, "claim")));
    if (isnan(tolerance))
        fprintf(prose, "%s %.6g", json_string_value(json_object_get(finding, "relation")),
                predicted);
    else
        fprintf(prose, tolerance > 0 ? "%.9g +- %.2g" : "%.9g", predicted, tolerance);
    fprintf(prose, isnan(tolerance) ? ", measured %.6g\n" : ", measured %.9g\n",
            number_at(finding, "measured"));
}

static rgd_status run_in(rgd_job *job, const rgd_experiment *experiment, rgd_lab *lab) {
    const double began = rgd_seconds();
    RGD_TRY(experiment->run(lab));
    if (lab->table.out_of_memory || json_array_size(lab->findings) == 0)
        return RGD_NO_MEMORY(job->error);
    const double seconds = rgd_seconds() - began;

    rgd_report *report = job->report;
    fprintf(report->prose, "%s: %s (%.1f s)\n", experiment->name, experiment->claim, seconds);
    for (size_t i = 0; i < json_array_size(lab->findings); i++)
        write_finding(report->prose, json_array_get(lab->findings, i));
    for (size_t i = 0; i < json_array_size(lab->notes); i++)
        fprintf(report->prose, "  note     %s\n", json_string_value(json_array_get(lab->notes, i)));
    fputc('\n', report->prose);
    json_array_append_new(report->json,
                          json_pack("{ss ss sb sO sO sf}", "name", experiment->name, "claim",
                                    experiment->claim, "holds", lab->holds, "findings",
                                    lab->findings, "notes", lab->notes, "seconds", seconds));
    report->holds &= lab->holds;
    job->has_results = true;

    const char *folder = job->given->out;
    if (!folder)
        return RGD_OK;
    RGD_TRY(rgd_save_csv(folder, files_of(experiment).csv, &lab->table, job->error));
    return rgd_save_figure(folder, files_of(experiment).svg, &lab->figure, job->error);
}

static rgd_status prepare(rgd_job *job, int *chosen) {
    const rgd_settings *s = job->given;
    const rgd_experiment *experiment;
    for (int i = 0; s->experiment && (experiment = rgd_experiment_at(i)); i++)
        *chosen += is_chosen(s, experiment);
    if (*chosen == 0)
        return RGD_REFUSE(job->error, "%s: name one that --list shows, or all",
                          s->experiment ? "there is no such experiment" : "no experiment is named");
    RGD_TRY(rgd_job_prepare_output(job));
    RGD_TRY(rgd_backend_open(rgd_engine_of(s), job->observer, &job->backend, job->error));
    for (int i = 0; s->out && (experiment = rgd_experiment_at(i)); i++) {
        const file_names names = files_of(experiment);
        if (is_chosen(s, experiment))
            RGD_TRY(rgd_prepare_folder(s->out, (const char *[]){names.csv, names.svg, nullptr}, 0,
                                       s->force, job->error));
    }
    return RGD_OK;
}

static rgd_status list(rgd_job *job) {
    if (job->given->experiment || job->given->out)
        return RGD_REFUSE(job->error, "--list runs nothing and writes nothing: give it alone");
    const rgd_experiment *experiment;
    for (int i = 0; (experiment = rgd_experiment_at(i)); i++) {
        fprintf(job->report->prose, "%-17s %s\n", experiment->name, experiment->claim);
        json_array_append_new(job->report->json, json_pack("{ss ss}", "name", experiment->name,
                                                           "claim", experiment->claim));
    }
    return RGD_OK;
}

static rgd_status reproduce(rgd_job *job) {
    json_decref(job->report->json);
    job->report->json = json_array();
    if (job->given->list)
        return list(job);
    int chosen = 0, done = 0, held = 0;
    RGD_TRY(prepare(job, &chosen));
    rgd_note(job->observer, "%d experiment%s; sampled gradients on %s", chosen,
             chosen == 1 ? "" : "s", rgd_backend_line(job->backend).text);
    const rgd_experiment *experiment;
    for (int i = 0; (experiment = rgd_experiment_at(i)); i++) {
        if (!is_chosen(job->given, experiment))
            continue;
        RGD_TRY(rgd_advance(job->observer, (rgd_progress){"reproducing", done++, chosen, NAN},
                            job->error));
        rgd_lab lab = rgd_lab_open(experiment->premise, job->backend->engine.device,
                                   (int)job->given->threads, job->observer, job->error);
        const rgd_status status = run_in(job, experiment, &lab);
        held += lab.holds;
        rgd_lab_close(&lab);
        RGD_TRY(status);
    }
    fprintf(job->report->prose, "%d of %d experiment%s.\n", held, chosen,
            chosen == 1 ? " holds" : "s hold");
    return RGD_OK;
}

RGD_DEFINE_COMMAND(reproduce, RGD_REPRODUCE, reproduce)
