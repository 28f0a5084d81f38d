// The data set, written a block at a time, so that it may be larger than memory.
#include "base/bf16.h"
#include "base/machine.h"
#include "base/observer.h"
#include "command/job.h"
#include "io/npy.h"
#include "io/output.h"
#include "source/sampled.h"

typedef struct {
    rgd_job *job;
    rgd_file x, y;
    void *staged; // a block of x, on the host
} sample_writer;

// NumPy has no bf16, so such samples are written as the floats that they are.
static rgd_status append(sample_writer *writer, rgd_file *file, const void *values, int64_t count,
                         int64_t size) {
    rgd_backend *backend = writer->job->backend;
    const int64_t bytes = rgd_bytes(backend, count);
    char *staged = writer->staged, *arrival = staged + bytes - count * size;
    backend->ops->copy(backend, arrival, values, count * size);
    RGD_TRY(rgd_backend_finish(backend, writer->job->error));
    for (int64_t i = 0; i < count && size == sizeof(rgd_bf16); i++) {
        rgd_bf16 half;
        memcpy(&half, arrival + i * size, sizeof half);
        memcpy(staged + i * sizeof(float), &(float){rgd_from_bf16(half)}, sizeof(float));
    }
    if (fwrite(staged, (size_t)bytes, 1, file->stream) != 1)
        return rgd_file_commit(file, writer->job->error); // fails, with the cause
    return RGD_OK;
}

static rgd_status write_block(void *context, int64_t rows_before, int64_t rows, const void *x,
                              const void *y, rgd_error *error) {
    sample_writer *writer = context;
    const rgd_data_set *data = &writer->job->problem.data;
    RGD_TRY(append(writer, &writer->x, x, rows * data->law.length,
                   rgd_x_bytes(writer->job->backend, 1)));
    RGD_TRY(append(writer, &writer->y, y, rows, rgd_bytes(writer->job->backend, 1)));
    return rgd_advance(writer->job->observer,
                       (rgd_progress){"writing", rows_before + rows, data->samples, NAN}, error);
}

static rgd_status write_files(sample_writer *writer, rgd_label_totals *totals) {
    rgd_job *job = writer->job;
    const rgd_data_set *data = &job->problem.data;
    const char *folder = job->given->out;
    RGD_TRY(rgd_file_begin(&writer->x, folder, "x.npy", job->error));
    RGD_TRY(rgd_file_begin(&writer->y, folder, "y.npy", job->error));
    const int64_t value_bytes = rgd_bytes(job->backend, 1);
    rgd_write_npy_header(writer->x.stream, value_bytes,
                         (rgd_shape){2, {data->samples, data->law.length}});
    rgd_write_npy_header(writer->y.stream, value_bytes, (rgd_shape){1, {data->samples}});
    RGD_TRY(rgd_stream_samples(job->backend, data, 0, write_block, writer, totals, job->error));
    RGD_TRY(rgd_file_commit(&writer->x, job->error));
    RGD_TRY(rgd_file_commit(&writer->y, job->error));

    const rgd_shape vector = {1, {data->model.dim}};
    RGD_TRY(rgd_save_npy(folder, "teacher.npy", data->teacher, vector, job->error));
    double *start =
        rgd_problem_draw_starts(&job->problem, totals->energy * (1 / (double)data->samples));
    const rgd_status status = start ? rgd_save_npy(folder, "init.npy", start, vector, job->error)
                                    : RGD_NO_MEMORY(job->error);
    free(start);
    return status;
}

static rgd_status sample(rgd_job *job) {
    static const char *const FILES[] = {"x.npy", "y.npy", "teacher.npy", "init.npy", NULL};
    const rgd_settings *s = job->given;
    const rgd_data_set *data = &job->problem.data;
    if (!s->out)
        return RGD_REFUSE(job->error, "sample needs a folder to write to: add --out DIR");
    RGD_TRY(rgd_job_prepare(job, s, false));
    const double bytes =
        rgd_set_bytes(data, job->backend->engine.precision == RGD_F64 ? RGD_F64 : RGD_F32);
    RGD_TRY(rgd_prepare_folder(s->out, FILES, bytes, s->force, job->error));
    RGD_TRY(rgd_problem_draw_teacher(&job->problem, job->error));

    const int64_t block_bytes =
        rgd_bytes(job->backend, rgd_stream_block_rows(data) * data->law.length);
    sample_writer writer = {.job = job, .staged = malloc((size_t)block_bytes)};
    rgd_label_totals totals;
    const rgd_status status =
        writer.staged ? write_files(&writer, &totals) : RGD_NO_MEMORY(job->error);
    rgd_file_abandon(&writer.x);
    rgd_file_abandon(&writer.y);
    free(writer.staged);
    RGD_TRY(status);

    rgd_job_describe(job);
    rgd_report_put(job->report, "positive_labels", json_integer(totals.positive));
    fprintf(
        job->report->prose,
        "%s, %ld with a positive label.\nWrote x.npy, y.npy, teacher.npy and init.npy (%s) to %s\n",
        rgd_problem_line(&job->problem).text, totals.positive, rgd_size(bytes).text, s->out);
    return RGD_OK;
}

RGD_DEFINE_COMMAND(sample, RGD_SAMPLE, sample)
