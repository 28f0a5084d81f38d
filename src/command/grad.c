#include "command/job.h"
#include "descent/estimate.h"
#include "descent/geometry.h"
#include "io/json.h"

constexpr int ENTRIES_SHOWN = 6;

static void write_line(FILE *prose, const char *name, double value, double standard_error) {
    fprintf(prose, "%-14s %.9g", name, value);
    if (!isnan(standard_error))
        fprintf(prose, "  (standard error %.3g)", standard_error);
    fputc('\n', prose);
}

static void write_entries(FILE *prose, const char *name, const double *values, int64_t count) {
    fprintf(prose, "%-14s", name);
    for (int64_t t = 0; t < rgd_min(count, ENTRIES_SHOWN); t++)
        fprintf(prose, " %.6g", values[t]);
    fputs(count > ENTRIES_SHOWN ? " ... (--json has them all)\n" : "\n", prose);
}

static rgd_status report_estimate(rgd_job *job, const double *start, double *gradient) {
    const rgd_model *model = &job->problem.data.model;
    rgd_report *report = job->report;
    rgd_estimate estimate;
    RGD_TRY(rgd_estimate_at(job->source, start, gradient, &estimate, job->error));
    double *grad_w = rgd_report_add_array(report, "grad_w", model->units * model->dim);
    double *grad_b = rgd_report_add_array(report, "grad_b", model->units);
    if (!grad_w || !grad_b)
        return RGD_NO_MEMORY(job->error);
    rgd_split_points(model, gradient, 1, grad_w, grad_b);

    rgd_job_describe(job);
    rgd_report_put(report, "loss", rgd_json_number(estimate.loss));
    rgd_report_put(report, "loss_se", rgd_json_number(estimate.loss_se));
    rgd_report_put(report, "grad_w", rgd_json_rows(grad_w, model->units, model->dim));
    rgd_report_put(report, "grad_b",
                   !model->bias       ? json_null()
                   : model->units > 1 ? rgd_json_numbers(grad_b, model->units)
                                      : rgd_json_number(*grad_b));
    rgd_report_put(report, "grad_se", rgd_json_number(estimate.gradient_se));

    write_line(report->prose, "loss", estimate.loss, estimate.loss_se);
    write_line(report->prose, "gradient norm", rgd_point_norm(model, gradient, 1),
               estimate.gradient_se);
    for (int64_t unit = 0; unit < rgd_min(model->units, ENTRIES_SHOWN); unit++)
        write_entries(report->prose, unit ? "" : "grad_w", grad_w + unit * model->dim, model->dim);
    if (model->units > ENTRIES_SHOWN)
        fprintf(report->prose, "%-14s ...\n", "");
    if (model->bias)
        write_entries(report->prose, "grad_b", grad_b, model->units);
    return RGD_OK;
}

static rgd_status grad(rgd_job *job) {
    RGD_TRY(rgd_job_prepare(job, job->given, true));
    RGD_TRY(rgd_job_open_source(job));
    double *start = rgd_problem_draw_starts(&job->problem, job->source->label_energy);
    double *gradient = malloc((size_t)rgd_point_length(&job->source->model) * sizeof *gradient);
    const rgd_status status =
        start && gradient ? report_estimate(job, start, gradient) : RGD_NO_MEMORY(job->error);
    free(start);
    free(gradient);
    return status;
}

RGD_DEFINE_COMMAND(grad, RGD_GRAD, grad)
