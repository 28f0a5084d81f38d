#include "descent/live_runs.h"

#include "base/error.h"

#include <stdlib.h>

rgd_status rgd_live_runs_open(rgd_live_runs *live, const rgd_descent *descent, rgd_error *error) {
    const rgd_source *source = descent->source;
    const rgd_method *method = &descent->method;
    rgd_backend *backend = source->backend;
    const int64_t runs = descent->runs, count = runs * rgd_column_length(&source->model);
    const int64_t bytes = count * (int)sizeof(double);
    *live = (rgd_live_runs){.descent = descent,
                            .run_of = malloc((size_t)runs * sizeof *live->run_of),
                            .polled = malloc((size_t)runs * sizeof *live->polled)};
    if (!live->run_of || !live->polled)
        return RGD_NO_MEMORY(error);
    for (int64_t run = 0; run < runs; run++)
        live->run_of[run] = run;

    // One allocation, since each is slow on a GPU.
    char *memory = rgd_allocate_zeros(backend, 4 * bytes + runs * (int)sizeof *live->polled);
    if (!memory)
        return rgd_backend_finish(backend, error);
    const double tolerance = method->tolerance;
    live->update = (rgd_update){
        .model = source->model,
        .rule = {.fitted_loss = 0.5 * tolerance * tolerance * source->label_energy,
                 .max_steps = method->max_steps,
                 .fixed_length = tolerance == 0,
                 .no_signal = source->label_energy == 0},
        .step = method->step,
        .bias_step = method->bias_step,
        .sample_weight = source->sample_weight,
        .columns = runs,
        .point = (double *)memory,
        .next = (double *)(memory + bytes),
        .sums = (double *)(memory + 2 * bytes),
        .weights = memory + 3 * bytes,
        .runs = (rgd_run_state *)(memory + 4 * bytes),
    };
    backend->ops->copy(backend, live->update.next, descent->points, bytes);
    rgd_upload_reals(backend, live->update.weights, descent->points, count);
    return RGD_OK;
}

void rgd_live_runs_close(rgd_live_runs *live) {

    rgd_backend *backend = live->descent->source->backend;
    backend->ops->release(backend, live->update.point);
    free(live->run_of);
    free(live->polled);
}

static void move_column(rgd_backend *backend, void *columns, int64_t bytes, int64_t to,
                        int64_t from) {
    backend->ops->copy(backend, (char *)columns + to * bytes, (char *)columns + from * bytes,
                       bytes);
}

// The last column takes the place of one that is done.
static void drop_column(rgd_live_runs *live, int64_t column) {
    rgd_backend *backend = live->descent->source->backend;
    rgd_update *update = &live->update;
    const int64_t last = --update->columns, length = rgd_column_length(&update->model);
    if (column == last)
        return;
    move_column(backend, update->point, length * (int)sizeof(double), column, last);
    move_column(backend, update->next, length * (int)sizeof(double), column, last);
    move_column(backend, update->weights, rgd_bytes(backend, length), column, last);
    move_column(backend, update->runs, sizeof *update->runs, column, last);
    live->run_of[column] = live->run_of[last];
    live->polled[column] = live->polled[last];
}

rgd_status rgd_live_runs_collect(rgd_live_runs *live, int64_t step, rgd_error *error) {
    const rgd_descent *descent = live->descent;
    const rgd_watcher *watcher = descent->method.watcher;
    rgd_backend *backend = descent->source->backend;
    const int64_t length = rgd_column_length(&live->update.model);
    const bool visit = watcher && step == live->next_visit;
    if (visit)
        live->next_visit = rgd_max(step + 1, (int64_t)((double)step * watcher->spacing));

    for (int64_t column = live->update.columns - 1; column >= 0; column--) {
        const bool stopped = live->polled[column].stop != RGD_RUNNING;
        if (!stopped && !visit)
            continue;
        const int64_t run = live->run_of[column];
        double *point = descent->points + run * length;
        backend->ops->copy(backend, point, live->update.point + column * length,
                           length * (int)sizeof *point);
        RGD_TRY(rgd_backend_finish(backend, error));
        descent->states[run] = live->polled[column];
        if (watcher)
            watcher->visit(watcher->context, run, &descent->states[run], point);
        if (stopped)
            drop_column(live, column);
    }
    return RGD_OK;
}
