#include "command/job.h"
#include "descent/estimate.h"
#include "descent/geometry.h"
#include "io/json.h"

enum { ENTRIES_SHOWN = 6 };

static void write_line(FILE *prose, const char *name, double value, double standard_error) {
    fprintf(prose, "%-14s %.9g", name, value);
    if (!isnan(standard_error))
        fprintf(prose, "  (standard error %.3g)", standard_error);
    fputc('\n', prose);
}

static rgd_status report_estimate(rgd_job *job, const double *start, double *gradient) {
    const rgd_model *model = &job->problem.data.model;
    rgd_report *report = job->report;
    rgd_estimate estimate;
    RGD_TRY(rgd_estimate_at(job->source, start, gradient, &estimate, job->error));
    double *grad_w = rgd_report_add_array(report, "grad_w", model->dim);
    double *grad_b = rgd_report_add_array(report, "grad_b", 1);
    if (!grad_w || !grad_b)
        return RGD_NO_MEMORY(job->error);
    rgd_split_columns(model, gradient, 1, grad_w, grad_b);

    rgd_job_describe(job);
    rgd_report_put(report, "loss", rgd_json_number(estimate.loss));
    rgd_report_put(report, "loss_se", rgd_json_number(estimate.loss_se));
    rgd_report_put(report, "grad_w", rgd_json_numbers(grad_w, model->dim));
    rgd_report_put(report, "grad_b", rgd_json_number(model->bias ? *grad_b : NAN));
    rgd_report_put(report, "grad_se", rgd_json_number(estimate.gradient_se));

    write_line(report->prose, "loss", estimate.loss, estimate.loss_se);
    write_line(report->prose, "gradient norm", hypot(rgd_norm(grad_w, model->dim), *grad_b),
               estimate.gradient_se);
    fprintf(report->prose, "%-14s", "grad_w");
    for (int64_t t = 0; t < rgd_min(model->dim, ENTRIES_SHOWN); t++)
        fprintf(report->prose, " %.6g", grad_w[t]);
    fputs(model->dim > ENTRIES_SHOWN ? " ... (--json has them all)\n" : "\n", report->prose);
    if (model->bias)
        write_line(report->prose, "grad_b", *grad_b, NAN);
    return RGD_OK;
}

static rgd_status grad(rgd_job *job) {
    RGD_TRY(rgd_job_prepare(job, job->given, true));
    RGD_TRY(rgd_job_open_source(job));
    double *start = rgd_problem_draw_starts(&job->problem, job->source->label_energy);
    double *gradient = malloc((size_t)rgd_column_length(&job->source->model) * sizeof *gradient);
    const rgd_status status =
        start && gradient ? report_estimate(job, start, gradient) : RGD_NO_MEMORY(job->error);
    free(start);
    free(gradient);
    return status;
}

RGD_DEFINE_COMMAND(grad, RGD_GRAD, grad)
