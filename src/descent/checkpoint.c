// Format 2. The header has the settings and the counts. The numbers are: the labels' mean square,
// the trace's budget and the seconds so far; each run's state; each run's point; for each column
// still going, its run; each such column's next point; under momentum, each one's landing; and the
// trace's rows. A point is each unit's `dim` weights, then its bias. In format 1 a state ends at
// pooled_active, and a row of the trace has no overlaps.
#include "descent/checkpoint.h"

#include "base/error.h"
#include "base/machine.h"
#include "io/json.h"
#include "settings/identity.h"

#include <string.h>
#include <unistd.h>

constexpr int FORMAT = 2;
constexpr int SCALARS = 3;

// clang-format off
#define STATE_FIELDS(X)                                                                            \
    X(stop) X(evaluations) X(loss) X(gradient) X(first_loss) X(record_loss) X(record_step)         \
    X(probe_gradient) X(probe_step) X(windows) X(pooled) X(pooled_loss) X(pooled_active)           \
    X(downhill_steps)
// clang-format on
#define PLACE(field) field##_place,
enum { STATE_FIELDS(PLACE) STATE_LENGTH };

static int64_t stored_length(const rgd_model *model) {
    return model->units * (model->dim + 1);
}

static int64_t vectors_per_column(const rgd_checkpoint *c) {
    return 1 + c->problem->settings.momentum;
}

// ---- Saving ----

static void put_points(rgd_archive_writer *writer, const rgd_model *model, const double *columns,
                       int64_t count) {
    for (int64_t i = 0; i < count * model->units; i++, columns += rgd_column_length(model)) {
        rgd_archive_put(writer, columns, model->dim);
        rgd_archive_put(writer, columns + rgd_slot(model, RGD_BIAS), 1);
    }
}

static void put_progress(rgd_archive_writer *writer, const rgd_checkpoint *c,
                         const rgd_snapshot *snapshot) {
    const rgd_model *model = &c->problem->data.model;
    const rgd_table *table = &c->trace->table;
    rgd_archive_put(writer,
                    (double[SCALARS]){c->source->label_energy, c->trace->spare_work,
                                      rgd_seconds() - c->started},
                    SCALARS);
    for (const rgd_run_state *state = c->training->states;
         state < c->training->states + c->training->count; state++) {
#define AS_DOUBLE(field) (double)state->field,
        rgd_archive_put(writer, (double[STATE_LENGTH]){STATE_FIELDS(AS_DOUBLE)}, STATE_LENGTH);
    }
    put_points(writer, model, c->training->points, c->training->count);
    for (int64_t column = 0; column < snapshot->columns; column++)
        rgd_archive_put(writer, &(double){(double)snapshot->run_of[column]}, 1);
    put_points(writer, model, snapshot->next, vectors_per_column(c) * snapshot->columns);
    rgd_archive_put(writer, table->cells, table->rows * table->columns);
}

static rgd_status write_file(rgd_checkpoint *c, const rgd_snapshot *snapshot, rgd_error *error) {
    const bool begun = snapshot->step >= 0;
    if (!rgd_leads(c->given))
        return RGD_OK;
    json_t *header = json_pack(
        "{si si so so sI sI sI sI sI sI}", "format", FORMAT, "trace_columns",
        begun ? c->trace->table.columns : 0, "teacher_loss",
        rgd_json_number(begun ? c->source->teacher_loss : NAN), "settings", rgd_identity(c->given),
        "step", (json_int_t)snapshot->step, "next_visit", (json_int_t)snapshot->next_visit,
        "columns", (json_int_t)snapshot->columns, "kept", (json_int_t)rgd_kept_limit(c->problem),
        "positive_labels", (json_int_t)(begun ? c->source->positive_labels : 0), "trace_rows",
        (json_int_t)(begun ? c->trace->table.rows : 0));
    rgd_archive_writer writer;
    RGD_TRY(rgd_archive_begin(&writer, c->path, header, error));
    if (begun)
        put_progress(&writer, c, snapshot);
    RGD_TRY(rgd_archive_commit(&writer, error));
    c->due = rgd_seconds() + c->given->checkpoint_every;
    return RGD_OK;
}

static bool is_due(void *context) {
    const rgd_checkpoint *c = context;
    return rgd_leads(c->given) && c->problem->settings.source != RGD_SOURCE_LAZY &&
           rgd_seconds() >= c->due;
}

rgd_status rgd_checkpoint_claim(rgd_checkpoint *checkpoint, rgd_error *error) {
    return write_file(checkpoint, &(rgd_snapshot){.step = -1}, error);
}

static rgd_status save(void *context, const rgd_snapshot *snapshot, rgd_error *error) {
    rgd_checkpoint *c = context;
    // A lazy run's state is as large as its memory, so one that is under way is replayed instead.
    if (snapshot->columns > 0 && c->problem->settings.source == RGD_SOURCE_LAZY)
        return rgd_checkpoint_claim(c, error);
    return write_file(c, snapshot, error);
}

// ---- Loading ----

static const double *take_points(const double *values, const rgd_model *model, double *columns,
                                 int64_t count) {
    for (int64_t i = 0; i < count * model->units;
         i++, columns += rgd_column_length(model), values += model->dim + 1) {
        memcpy(columns, values, (size_t)model->dim * sizeof *values);
        columns[rgd_slot(model, RGD_BIAS)] = values[model->dim];
    }
    return values;
}

static bool is_count_below(double value, double limit) {
    return value >= 0 && value < limit;
}

// The hash has vouched for the bytes. This is for a file that was made to pass it.
static bool take_snapshot(rgd_checkpoint *c, int64_t trace_rows) {
    const rgd_model *model = &c->problem->data.model;
    const int64_t runs = c->problem->settings.runs, columns = c->snapshot.columns;
    const int64_t vectors = vectors_per_column(c) * rgd_clamp(columns, 0, runs);
    if (columns < 0 || columns > runs ||
        !is_count_below((double)trace_rows, (double)c->loaded.count) || c->kept < 0 ||
        c->trace_columns < RGD_TRACE_BASICS || c->trace_columns > UINT16_MAX ||
        c->snapshot.step > c->problem->settings.steps ||
        (columns > 0 && c->snapshot.next_visit <= c->snapshot.step) ||
        c->loaded.count != SCALARS + runs * (c->state_length + stored_length(model)) + columns +
                               vectors * stored_length(model) + trace_rows * c->trace_columns)
        return false;
    const double *values = c->loaded.values + SCALARS;
    for (int64_t run = 0; run < runs; run++, values += c->state_length) {
        double state[STATE_LENGTH] = {};
        memcpy(state, values, (size_t)c->state_length * sizeof *state);
#define FITS(field)                                                                                \
    _Generic(((rgd_run_state *)0)->field,                                                          \
        double: true,                                                                              \
        default: is_count_below(state[field##_place], 0x1p53)) &&
        if (!(STATE_FIELDS(FITS) values[stop_place] < RGD_STOP_INTERRUPTED))
            return false;
    }
    values += runs * stored_length(model);
    c->snapshot.run_of = calloc((size_t)columns + 1, sizeof *c->snapshot.run_of);
    c->snapshot.next =
        calloc((size_t)(vectors * rgd_point_length(model)) + 1, sizeof *c->snapshot.next);
    if (!c->snapshot.run_of || !c->snapshot.next)
        return false;
    for (int64_t column = 0; column < columns; column++) {
        if (!is_count_below(*values, (double)runs))
            return false;
        c->snapshot.run_of[column] = (int64_t)*values++;
    }
    values = take_points(values, model, c->snapshot.next, vectors);
    for (int64_t row = 0; row < trace_rows; row++) // each begins with its run
        if (!is_count_below(values[row * c->trace_columns], (double)runs))
            return false;
    c->label_energy = c->loaded.values[0], c->seconds = c->loaded.values[2];
    return true;
}

static rgd_status load(rgd_checkpoint *c, rgd_error *error) {
    RGD_TRY(rgd_archive_load(&c->loaded, c->path, error));
    const json_int_t format = json_integer_value(json_object_get(c->loaded.header, "format"));
    if (format > FORMAT)
        return RGD_REFUSE(error,
                          "%.300s has format %lld, from a later relugd: resume it with that one",
                          c->path, format);
    json_t *settings;
    json_int_t step, next_visit, columns, kept, positive, trace_rows;
    const bool complete =
        format >= 1 &&
        json_unpack(c->loaded.header, "{so sI sI sI sI sI sI}", "settings", &settings, "step",
                    &step, "next_visit", &next_visit, "columns", &columns, "kept", &kept,
                    "positive_labels", &positive, "trace_rows", &trace_rows) == 0;
    if (complete) {
        RGD_TRY(rgd_match_identity(settings, c->given, c->path, error));
        c->snapshot = (rgd_snapshot){step, next_visit, columns};
        c->state_length = format == 1 ? pooled_active_place + 1 : STATE_LENGTH;
        c->trace_columns =
            format == 1 ? RGD_TRACE_BASICS
                        : json_integer_value(json_object_get(c->loaded.header, "trace_columns"));
        c->teacher_loss = json_number_value(json_object_get(c->loaded.header, "teacher_loss"));
        c->kept = kept, c->positive_labels = positive;
    }
    if (!complete || (step >= 0 && !take_snapshot(c, trace_rows)))
        return RGD_REFUSE(error, "%.300s is damaged: start afresh with --force", c->path);
    return RGD_OK;
}

rgd_status rgd_checkpoint_open(rgd_checkpoint *checkpoint, const rgd_settings *given,
                               const rgd_problem *problem, rgd_error *error) {
    *checkpoint = (rgd_checkpoint){.given = given, .problem = problem};
    snprintf(checkpoint->path, sizeof checkpoint->path, "%s/" RGD_CHECKPOINT_NAME, given->out);
    return given->resume && access(checkpoint->path, F_OK) == 0 ? load(checkpoint, error) : RGD_OK;
}

void rgd_checkpoint_close(rgd_checkpoint *checkpoint) {
    rgd_archive_release(&checkpoint->loaded);
    free(checkpoint->snapshot.run_of);
    free(checkpoint->snapshot.next);
}

rgd_keeper rgd_checkpoint_attach(rgd_checkpoint *c, const rgd_source *source,
                                 rgd_training *training, rgd_trace *trace) {
    c->source = source, c->training = training, c->trace = trace;
    c->due = rgd_seconds() + c->given->checkpoint_every;
    if (!rgd_checkpoint_has_progress(c))
        return (rgd_keeper){is_due, save, c, nullptr};

    const rgd_model *model = &c->problem->data.model;
    const double *values = c->loaded.values + SCALARS;
    trace->spare_work = c->loaded.values[1];
    for (rgd_run_state *state = training->states; state < training->states + training->count;
         state++) {
#define FROM_DOUBLE(field)                                                                         \
    state->field = (typeof(state->field))(field##_place < c->state_length ? *values++ : 0);
        STATE_FIELDS(FROM_DOUBLE)
    }
    values = take_points(values, model, training->points, training->count) +
             c->snapshot.columns * (1 + vectors_per_column(c) * stored_length(model));
    for (; values < c->loaded.values + c->loaded.count; values += c->trace_columns)
        rgd_trace_restore(trace, values, c->trace_columns);
    return (rgd_keeper){is_due, save, c, &c->snapshot};
}
