// The data set, made a block at a time, so that on a disk it may be larger than memory.
#include "backend/host_memory.h"
#include "base/bf16.h"
#include "base/machine.h"
#include "base/observer.h"
#include "command/job.h"
#include "io/npy.h"
#include "io/output.h"
#include "source/sampled.h"

// Where x or y goes: to the report, to a file, or to both.
typedef struct {
    char *kept; // the place of the next block; null unless the report keeps the samples
    rgd_file file;
} outlet;

typedef struct {
    rgd_job *job;
    outlet x, y;
    char *staged; // on the host, for a block that is not kept
} sample_writer;

// NumPy has no bf16, so such samples are given as the floats that they are.
static rgd_status append(sample_writer *writer, outlet *to, const void *values, int64_t count,
                         int64_t size) {
    rgd_backend *backend = writer->job->backend;
    const int64_t bytes = rgd_bytes(backend, count);
    char *block = to->kept ? to->kept : writer->staged, *arrival = block + bytes - count * size;
    backend->ops->copy(backend, arrival, values, count * size);
    RGD_TRY(rgd_backend_finish(backend, writer->job->error));
    for (int64_t i = 0; i < count && size == sizeof(rgd_bf16); i++) {
        rgd_bf16 half;
        memcpy(&half, arrival + i * size, sizeof half);
        memcpy(block + i * sizeof(float), &(float){rgd_from_bf16(half)}, sizeof(float));
    }
    if (to->kept)
        to->kept += bytes;
    if (to->file.stream && fwrite(block, (size_t)bytes, 1, to->file.stream) != 1)
        return rgd_file_commit(&to->file, writer->job->error); // fails, with the cause
    return RGD_OK;
}

static rgd_status take_block(void *context, int64_t rows_before, int64_t rows, const void *x,
                             const void *y, rgd_error *error) {
    sample_writer *writer = context;
    const rgd_job *job = writer->job;
    const rgd_data_set *data = &job->problem.data;
    RGD_TRY(append(writer, &writer->x, x, rows * data->law.length, rgd_x_bytes(job->backend, 1)));
    RGD_TRY(append(writer, &writer->y, y, rows, rgd_bytes(job->backend, 1)));
    const char *phase = job->given->out ? "writing" : "drawing";
    return rgd_advance(job->observer, (rgd_progress){phase, rows_before + rows, data->samples, NAN},
                       error);
}

static rgd_status open_outlet(rgd_job *job, outlet *to, const char *name, rgd_shape shape,
                              rgd_array *kept) {
    const int64_t size = rgd_bytes(job->backend, 1), rows = shape.extents[0];
    const int64_t columns = shape.rank == 2 ? shape.extents[1] : 1;
    if (job->given->keeps_output) {
        to->kept = rgd_host_allocate(job->backend, rows * columns * size);
        *kept = (rgd_array){to->kept, RGD_FLOAT, (int)size, rows, columns, columns * size, size};
        RGD_TRY(rgd_backend_finish(job->backend, job->error));
    }
    if (job->given->out) {
        RGD_TRY(rgd_file_begin(&to->file, job->given->out, name, job->error));
        rgd_write_npy_header(to->file.stream, size, shape);
    }
    return RGD_OK;
}

static rgd_status give_samples(sample_writer *writer, rgd_label_totals *totals) {
    rgd_job *job = writer->job;
    const rgd_data_set *data = &job->problem.data;
    const rgd_shape inputs = {2, {data->samples, data->law.length}}, labels = {1, {data->samples}};
    RGD_TRY(open_outlet(job, &writer->x, "x.npy", inputs, &job->report->x));
    RGD_TRY(open_outlet(job, &writer->y, "y.npy", labels, &job->report->y));
    RGD_TRY(rgd_stream_samples(job->backend, data, 0, take_block, writer, totals, job->error));
    if (!job->given->out)
        return RGD_OK;
    RGD_TRY(rgd_file_commit(&writer->x.file, job->error));
    return rgd_file_commit(&writer->y.file, job->error);
}

// A vector for one unit, and else a row for each.
static rgd_status give_weights(rgd_job *job, const char *name, const char *file,
                               const rgd_model *model, const double *point) {
    double *weights = rgd_report_add_array(job->report, name, model->units * model->dim);
    if (!weights)
        return RGD_NO_MEMORY(job->error);
    rgd_split_points(model, point, 1, weights, nullptr);
    const rgd_shape shape = model->units > 1 ? (rgd_shape){2, {model->units, model->dim}}
                                             : (rgd_shape){1, {model->dim}};
    const char *folder = job->given->out;
    return folder ? rgd_save_npy(folder, file, weights, shape, job->error) : RGD_OK;
}

static rgd_status give_teacher_and_start(rgd_job *job, const rgd_label_totals *totals) {
    const rgd_data_set *data = &job->problem.data;
    RGD_TRY(give_weights(job, "teacher", "teacher.npy", &data->teacher_model, data->teacher));
    double *start =
        rgd_problem_draw_starts(&job->problem, totals->energy * (1 / (double)data->samples));
    const rgd_status status = start ? give_weights(job, "init", "init.npy", &data->model, start)
                                    : RGD_NO_MEMORY(job->error);
    free(start);
    return status;
}

static rgd_status make_room(rgd_job *job, double bytes) {
    static const char *const FILES[] = {"x.npy", "y.npy", "teacher.npy", "init.npy", nullptr};
    const rgd_settings *s = job->given;
    const double room = s->keeps_output ? rgd_host_memory() : INFINITY;
    if (bytes > room)
        return RGD_REFUSE(job->error,
                          "the samples take %s and the free memory is %s: lower --samples or "
                          "--dim, or only write them to --out",
                          rgd_size(bytes).text, rgd_size(room).text);
    return s->out ? rgd_prepare_folder(s->out, FILES, bytes, s->force, job->error)
                  : rgd_job_prepare_output(job);
}

static rgd_status sample(rgd_job *job) {
    const rgd_settings *s = job->given;
    const rgd_data_set *data = &job->problem.data;
    if (!s->out && !s->keeps_output)
        return RGD_REFUSE(job->error, "sample needs a folder to write to: add --out DIR");
    RGD_TRY(rgd_job_prepare(job, s, false));
    const double bytes =
        rgd_set_bytes(data, job->backend->engine.precision == RGD_F64 ? RGD_F64 : RGD_F32);
    RGD_TRY(make_room(job, bytes));
    RGD_TRY(rgd_problem_draw_teacher(&job->problem, job->error));

    const int64_t block_bytes =
        rgd_bytes(job->backend, rgd_stream_block_rows(data) * data->law.length);
    sample_writer writer = {.job = job, .staged = malloc((size_t)block_bytes)};
    rgd_label_totals totals;
    const rgd_status status =
        writer.staged ? give_samples(&writer, &totals) : RGD_NO_MEMORY(job->error);
    rgd_file_abandon(&writer.x.file);
    rgd_file_abandon(&writer.y.file);
    free(writer.staged);
    RGD_TRY(status);
    RGD_TRY(give_teacher_and_start(job, &totals));

    rgd_job_describe(job);
    rgd_report_put(job->report, "positive_labels", json_integer(totals.positive));
    fprintf(job->report->prose, "%s, %ld with a positive label.\n",
            rgd_problem_line(&job->problem).text, totals.positive);
    if (s->out)
        fprintf(job->report->prose, "Wrote x.npy, y.npy, teacher.npy and init.npy (%s) to %s\n",
                rgd_size(bytes).text, s->out);
    return RGD_OK;
}

RGD_DEFINE_COMMAND(sample, RGD_SAMPLE, sample)
