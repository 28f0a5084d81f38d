// Samples for a caller's own buffers.
#include "base/c_locale.h"
#include "command/job.h"

typedef struct {
    rgd_backend *backend;
    int64_t length;
    char *x, *y;
} destination;

static rgd_status copy_block(void *context, int64_t rows_before, int64_t rows, const void *x,
                             const void *y, rgd_error *) {
    const destination *to = context;
    rgd_backend *backend = to->backend;
    if (to->x)
        backend->ops->copy(backend, to->x + rgd_x_bytes(backend, rows_before * to->length), x,
                           rgd_x_bytes(backend, rows * to->length));
    if (to->y)
        backend->ops->copy(backend, to->y + rgd_bytes(backend, rows_before), y,
                           rgd_bytes(backend, rows));
    return RGD_OK;
}

static rgd_status draw(rgd_job *job, int64_t first_row, int64_t rows, void *x, void *y) {
    if (first_row < 0 || rows < 0 || (double)rows > RGD_MAX_SAMPLES || first_row > INT64_MAX / 2)
        return RGD_REFUSE(job->error, "rgd_draw takes up to %g rows, from a row in [0, 2^62)",
                          RGD_MAX_SAMPLES);
    RGD_TRY(rgd_job_prepare(job, job->given, false));
    rgd_backend *backend = job->backend;
    rgd_data_set *data = &job->problem.data;
    if (data->law.bf16 && backend->engine.precision != RGD_BF16)
        return RGD_REFUSE(job->error,
                          "the reference keeps no bf16 to fill a buffer with: use the device cpu");
    if (rows == 0)
        return RGD_OK;
    // Labels need inputs with slack behind them, so only bare inputs are drawn in place.
    if (x && !y && (!backend->ops->owns || backend->ops->owns(backend, x))) {
        backend->ops->draw(backend, &data->law, first_row, rows, nullptr, x);
        return rgd_backend_finish(backend, job->error);
    }
    RGD_TRY(rgd_problem_draw_teacher(&job->problem, job->error));
    data->samples = rows;
    destination to = {backend, data->law.length, x, y};
    rgd_label_totals totals;
    return rgd_stream_samples(backend, data, first_row, copy_block, &to, &totals, job->error);
}

rgd_status rgd_draw(const rgd_settings *settings, int64_t first_row, int64_t rows, void *x, void *y,
                    rgd_error *error) {
    const locale_t locale = rgd_enter_c_locale();
    rgd_job job = {.given = settings, .error = error};
    const rgd_status status = draw(&job, first_row, rows, x, y);
    rgd_backend_close(job.backend);
    rgd_problem_release(&job.problem);
    rgd_leave_c_locale(locale);
    return status;
}
