#include "descent/descent.h"

#include "base/error.h"
#include "base/observer.h"

#include <stdlib.h>

typedef struct {
    int64_t step;
    double loss;
} milestone;

typedef struct {
    rgd_source *source;
    rgd_backend *backend;
    const rgd_watcher *watcher;
    rgd_update update;     // its columns are the runs still going
    int64_t *run_of;       // by column
    rgd_run_state *polled; // by column
    double *points;        // by run
    rgd_run_state *states; // by run
    int64_t step, next_visit;
    milestone older, newer; // for the forecast
} descent;

// A queueing back end gets enough steps to hide the wait, and few enough to stay responsive. The
// count never depends on a clock: when runs drop out can change the others' last bits.
static int64_t steps_per_poll(const descent *d) {
    if (!d->backend->ops->wait)
        return 1;
    return (int64_t)fmin(fmax(0x1p33 / (d->source->work * (double)d->update.columns), 4), 32);
}

static void queue_steps(descent *d, int64_t count) {
    const rgd_update *update = &d->update;
    const rgd_pass query = {.columns = update->columns,
                            .weights = update->weights,
                            .sums = (double *)update->sums,
                            .runs = update->runs};
    for (int64_t i = 0; i < count; i++) {
        d->source->evaluate(d->source, query);
        d->backend->ops->update(d->backend, update);
    }
    d->step += count;
}

static void move_column(descent *d, void *columns, int64_t bytes, int64_t to, int64_t from) {
    d->backend->ops->copy(d->backend, (char *)columns + to * bytes, (char *)columns + from * bytes,
                          bytes);
}

// The last column takes the place of one that is done.
static void drop_column(descent *d, int64_t column) {
    rgd_update *update = &d->update;
    const int64_t last = --update->columns, length = rgd_column_length(&update->model);
    if (column == last)
        return;
    move_column(d, update->point, length * (int)sizeof(double), column, last);
    move_column(d, update->next, length * (int)sizeof(double), column, last);
    move_column(d, update->weights, rgd_bytes(d->backend, length), column, last);
    move_column(d, update->runs, sizeof *update->runs, column, last);
    d->run_of[column] = d->run_of[last];
    d->polled[column] = d->polled[last];
}

// Fetches the points of the runs that have stopped, or of all when a visit is due.
static rgd_status collect(descent *d, bool visit_all, rgd_error *error) {
    const int64_t length = rgd_column_length(&d->update.model);
    for (int64_t column = d->update.columns - 1; column >= 0; column--) {
        const bool stopped = d->polled[column].stop != RGD_RUNNING;
        if (!stopped && !visit_all)
            continue;
        const int64_t run = d->run_of[column];
        double *point = d->points + run * length;
        d->backend->ops->copy(d->backend, point, d->update.point + column * length,
                              length * (int)sizeof *point);
        RGD_TRY(rgd_backend_finish(d->backend, error));
        d->states[run] = d->polled[column];
        if (d->watcher)
            d->watcher->visit(d->watcher->context, run, &d->states[run], point);
        if (stopped)
            drop_column(d, column);
    }
    return RGD_OK;
}

// Extends the worst loss's fall over about the last half of the steps, down to the tolerance.
static rgd_progress forecast(descent *d) {
    const rgd_stop_rule *rule = &d->update.rule;
    milestone now = {d->step, 0};
    for (int64_t column = 0; column < d->update.columns; column++)
        now.loss = fmax(now.loss, d->polled[column].loss);
    if (2 * now.step >= 3 * d->newer.step)
        d->older = d->newer, d->newer = now;
    const double rate = log(d->older.loss / now.loss) / (double)(now.step - d->older.step);
    double total = (double)rule->max_steps;
    if (!rule->fixed_length && rate > 0)
        total = fmin(total, (double)now.step + ceil(log(now.loss / rule->fitted_loss) / rate));
    return (rgd_progress){"descending", now.step, (int64_t)fmax(total, (double)now.step), now.loss};
}

static rgd_status run_loop(descent *d, const rgd_observer *observer, rgd_error *error) {
    const double WORK_PER_REPORT = 0x1p22; // lest a tiny problem spend its time reporting
    double unreported = WORK_PER_REPORT;
    rgd_status status = RGD_OK;
    while (d->update.columns > 0) {
        const int64_t horizon = d->watcher ? d->next_visit : d->update.rule.max_steps;
        const int64_t count = rgd_min(steps_per_poll(d), horizon - d->step);
        queue_steps(d, count);
        d->backend->ops->copy(d->backend, d->polled, d->update.runs,
                              d->update.columns * (int)sizeof *d->polled);
        RGD_TRY(rgd_backend_finish(d->backend, error));

        unreported += d->source->work * (double)(count * d->update.columns);
        if (observer && unreported >= WORK_PER_REPORT) {
            unreported = 0;
            status = rgd_advance(observer, forecast(d), error);
        }
        for (int64_t column = 0; column < d->update.columns && status != RGD_OK; column++)
            if (d->polled[column].stop == RGD_RUNNING)
                d->polled[column].stop = RGD_STOP_INTERRUPTED;

        const bool visit = d->watcher && d->step == d->next_visit;
        if (visit)
            d->next_visit = rgd_max(d->step + 1, (int64_t)((double)d->step * d->watcher->spacing));
        RGD_TRY(collect(d, visit, error));
    }
    return status;
}

rgd_status rgd_descend(rgd_source *source, const rgd_method *method, int64_t runs, double *points,
                       rgd_run_state *states, const rgd_observer *observer, rgd_error *error) {
    rgd_backend *backend = source->backend;
    const int64_t count = runs * rgd_column_length(&source->model);
    const int64_t bytes = count * (int)sizeof(double);
    // One allocation, since each is slow on a GPU: sums, point, next, weights, then the states.
    char *memory = rgd_allocate_zeros(backend, 4 * bytes + runs * (int)sizeof *states);
    if (!memory)
        return rgd_backend_finish(backend, error);
    const double tolerance = method->tolerance;
    descent d = {
        .source = source,
        .backend = backend,
        .watcher = method->watcher,
        .update = {.model = source->model,
                   .rule = {.fitted_loss = 0.5 * tolerance * tolerance * source->label_energy,
                            .max_steps = method->max_steps,
                            .fixed_length = tolerance == 0,
                            .no_signal = source->label_energy == 0},
                   .step = method->step,
                   .bias_step = method->bias_step,
                   .sample_weight = source->sample_weight,
                   .columns = runs,
                   .sums = (double *)memory,
                   .point = (double *)(memory + bytes),
                   .next = (double *)(memory + 2 * bytes),
                   .weights = memory + 3 * bytes,
                   .runs = (rgd_run_state *)(memory + 4 * bytes)},
        .run_of = malloc((size_t)runs * sizeof *d.run_of),
        .polled = malloc((size_t)runs * sizeof *d.polled),
        .points = points,
        .states = states,
        .step = -1, // the first evaluation is of the start
    };
    backend->ops->copy(backend, d.update.next, points, bytes);
    rgd_upload_reals(backend, d.update.weights, points, count);
    for (int64_t run = 0; run < runs && d.run_of; run++)
        d.run_of[run] = run;

    const rgd_status status =
        d.run_of && d.polled ? run_loop(&d, observer, error) : RGD_NO_MEMORY(error);
    backend->ops->release(backend, memory);
    free(d.run_of);
    free(d.polled);
    return status;
}

const char *rgd_stop_name(rgd_stop stop) {
    static const char *const NAMES[] = {
        [RGD_RUNNING] = "running",
        [RGD_STOP_FITTED] = "fitted",
        [RGD_STOP_COMPLETED] = "completed",
        [RGD_STOP_STALLED] = "stalled",
        [RGD_STOP_DEAD] = "dead",
        [RGD_STOP_DIVERGED] = "diverged",
        [RGD_STOP_NO_SIGNAL] = "no_signal",
        [RGD_STOP_MAX_STEPS] = "max_steps",
        [RGD_STOP_INTERRUPTED] = "interrupted",
    };
    return stop <= RGD_STOP_INTERRUPTED ? NAMES[stop] : NULL;
}
