#include "descent/live_runs.h"

#include "base/error.h"

#include <stdlib.h>

rgd_status rgd_live_runs_open(rgd_live_runs *live, const rgd_descent *descent, rgd_error *error) {
    const rgd_source *source = descent->source;
    const rgd_method *method = &descent->method;
    rgd_backend *backend = source->backend;
    const int64_t runs = descent->runs, count = runs * rgd_point_length(&source->model);
    const int64_t bytes = count * (int)sizeof(double);
    *live = (rgd_live_runs){.descent = descent,
                            .run_of = malloc((size_t)runs * sizeof *live->run_of),
                            .polled = malloc((size_t)runs * sizeof *live->polled)};
    if (!live->run_of || !live->polled)
        return RGD_NO_MEMORY(error);
    const rgd_snapshot *saved = method->keeper ? method->keeper->resume_from : nullptr;
    const int64_t places = saved ? saved->columns : runs;
    live->last_visit = -1, live->next_visit = saved ? saved->next_visit : 0;
    for (int64_t place = 0; place < places; place++) {
        live->run_of[place] = saved ? saved->run_of[place] : place;
        live->polled[place] = saved ? descent->states[live->run_of[place]] : (rgd_run_state){};
    }

    // One allocation, since each is slow on a GPU.
    const int64_t vector_bytes = (4 + method->momentum) * bytes;
    char *memory = rgd_allocate_zeros(backend, vector_bytes + runs * (int)sizeof *live->polled);
    if (!memory)
        return rgd_backend_finish(backend, error);
    const double tolerance = method->tolerance;
    live->update = (rgd_update){
        .model = source->model,
        .rule = {.fitted_loss = 0.5 * tolerance * tolerance * source->label_energy,
                 .least_progress = method->patient ? 1e-11 : 1e-6,
                 .max_steps = method->max_steps,
                 .fixed_length = tolerance == 0,
                 .no_signal = source->label_energy == 0,
                 .never_stalls = method->never_stalls,
                 .window = method->window},
        .step = method->step,
        .bias_step = method->bias_step,
        .sample_weight = source->sample_weight,
        .run_count = places,
        .point = (double *)memory,
        .next = (double *)(memory + bytes),
        .sums = (double *)(memory + 2 * bytes),
        .weights = memory + 3 * bytes,
        .runs = (rgd_run_state *)(memory + vector_bytes),
        .landing = method->momentum ? (double *)(memory + 4 * bytes) : nullptr,
        .decay = method->decay,
        .spherical = method->spherical,
        .averages = method->averages,
    };
    const double *next = saved ? saved->next : descent->points;
    const int64_t entries = places * rgd_point_length(&source->model);
    backend->ops->copy(backend, live->update.next, next, entries * (int)sizeof *next);
    rgd_upload_reals(backend, live->update.weights, next, entries);
    if (method->momentum)
        backend->ops->copy(backend, live->update.landing, saved ? next + entries : next,
                           entries * (int)sizeof *next);
    if (!saved)
        return RGD_OK;
    backend->ops->copy(backend, live->update.runs, live->polled,
                       places * (int)sizeof *live->polled);
    const int64_t length = rgd_point_length(&source->model);
    for (int64_t place = 0; place < places; place++) // a mean goes on from where it was
        backend->ops->copy(backend, live->update.point + place * length,
                           descent->points + live->run_of[place] * length,
                           length * (int)sizeof(double));
    return RGD_OK;
}

void rgd_live_runs_close(rgd_live_runs *live) {

    rgd_backend *backend = live->descent->source->backend;
    backend->ops->release(backend, live->update.point);
    free(live->run_of);
    free(live->polled);
}

static void move_place(rgd_backend *backend, void *places, int64_t bytes, int64_t to,
                       int64_t from) {
    backend->ops->copy(backend, (char *)places + to * bytes, (char *)places + from * bytes, bytes);
}

// The last place takes the place of one that is done.
static void drop_place(rgd_live_runs *live, int64_t place) {
    rgd_backend *backend = live->descent->source->backend;
    rgd_update *update = &live->update;
    const int64_t last = --update->run_count, length = rgd_point_length(&update->model);
    if (place == last)
        return;
    move_place(backend, update->point, length * (int)sizeof(double), place, last);
    move_place(backend, update->next, length * (int)sizeof(double), place, last);
    if (update->landing)
        move_place(backend, update->landing, length * (int)sizeof(double), place, last);
    move_place(backend, update->weights, rgd_bytes(backend, length), place, last);
    move_place(backend, update->runs, sizeof *update->runs, place, last);
    live->run_of[place] = live->run_of[last];
    live->polled[place] = live->polled[last];
}

// Brings a run's point and state up to date on the host.
static rgd_status fetch(const rgd_live_runs *live, int64_t place, rgd_error *error) {
    const rgd_descent *descent = live->descent;
    rgd_backend *backend = descent->source->backend;
    const int64_t run = live->run_of[place], length = rgd_point_length(&live->update.model);
    backend->ops->copy(backend, descent->points + run * length, live->update.point + place * length,
                       length * (int)sizeof(double));
    RGD_TRY(rgd_backend_finish(backend, error));
    descent->states[run] = live->polled[place];
    return RGD_OK;
}

rgd_status rgd_live_runs_collect(rgd_live_runs *live, int64_t step, rgd_error *error) {
    const rgd_descent *descent = live->descent;
    const rgd_watcher *watcher = descent->method.watcher;
    const bool seen = step == live->last_visit, visit = watcher && step == live->next_visit;
    if (step == live->next_visit) {
        live->last_visit = step;
        live->next_visit = rgd_max(
            step + 1, (int64_t)((double)step * (watcher ? watcher->spacing : RGD_TRACE_SPACING)));
    }
    for (int64_t place = live->update.run_count - 1; place >= 0; place--) {
        const bool stopped = live->polled[place].stop != RGD_RUNNING;
        if (!stopped && !visit)
            continue;
        RGD_TRY(fetch(live, place, error));
        const int64_t run = live->run_of[place];
        if (watcher && !seen)
            watcher->visit(watcher->context, run, &descent->states[run],
                           descent->points + run * rgd_point_length(&live->update.model));
        if (stopped)
            drop_place(live, place);
    }
    return RGD_OK;
}

rgd_status rgd_live_runs_save(rgd_live_runs *live, int64_t step, rgd_error *error) {
    const rgd_keeper *keeper = live->descent->method.keeper;
    rgd_backend *backend = live->descent->source->backend;
    const int64_t places = live->update.run_count;
    for (int64_t place = 0; place < places; place++)
        RGD_TRY(fetch(live, place, error));
    const int64_t bytes = places * rgd_point_length(&live->update.model) * (int)sizeof(double);
    const rgd_snapshot snapshot = {step, live->next_visit, places, live->run_of,
                                   malloc(2 * (size_t)bytes + 1)};
    if (!snapshot.next)
        return RGD_NO_MEMORY(error);
    backend->ops->copy(backend, snapshot.next, live->update.next, bytes);
    if (live->update.landing)
        backend->ops->copy(backend, (char *)snapshot.next + bytes, live->update.landing, bytes);
    rgd_status status = rgd_backend_finish(backend, error);
    if (status == RGD_OK)
        status = keeper->save(keeper->context, &snapshot, error);
    free(snapshot.next);
    return status;
}
