// A model's outputs on a user's inputs: the labels that it would give them as a teacher.
#include "base/observer.h"
#include "command/job.h"
#include "io/json.h"

typedef struct {
    rgd_job *job;
    rgd_courier courier;
    double *predictions;
} forecast;

static rgd_status take_block(void *context, int64_t rows_before, int64_t rows, const void *x,
                             const void *y, rgd_error *error) {
    forecast *f = context;
    RGD_TRY(rgd_inspect(&f->courier, rows_before, rows, x, &(rgd_supply_totals){}, error));
    rgd_download_reals(f->job->backend, f->predictions + rows_before, y, rows);
    return rgd_advance(
        f->job->observer,
        (rgd_progress){"predicting", rows_before + rows, f->job->problem.data.samples, NAN}, error);
}

static rgd_status predict(rgd_job *job) {
    rgd_settings s = *job->given;
    if (!s.supply || s.init.form != RGD_LISTED)
        return RGD_REFUSE(job->error, "predict needs inputs and weights: give --x, and --init");
    s.teacher = s.init, s.teacher_bias = s.init_bias, s.given.teacher = true;
    const rgd_array *x = &s.supply->data.x.array;
    if (!s.given.precision && !x->gpu) // a fit's weights may cancel in many digits
        s.precision = RGD_F64;
    if (x->columns == 1 && x->rows > 1 && x->rows * s.init.rows == s.init.count)
        return RGD_REFUSE(
            job->error, "the inputs are one column of %ld values: give a sample as a row", x->rows);
    RGD_TRY(rgd_job_prepare(job, &s, false));
    RGD_TRY(rgd_problem_draw_teacher(&job->problem, job->error));
    const rgd_data_set *data = &job->problem.data;
    forecast f = {job,
                  {job->backend, s.supply},
                  rgd_report_add_array(job->report, "predictions", data->samples)};
    rgd_label_totals totals;
    const rgd_status status = f.predictions ? rgd_stream_samples(job->backend, data, 0, take_block,
                                                                 &f, &totals, job->error)
                                            : RGD_NO_MEMORY(job->error);
    free(f.courier.staged);
    rgd_job_name_columns(job);
    rgd_report_put(job->report, "samples", json_integer(data->samples));
    fprintf(job->report->prose, "%ld predictions\n", data->samples);
    return status;
}

RGD_DEFINE_COMMAND(predict, RGD_PREDICT, predict)
