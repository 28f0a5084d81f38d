// Small trials on the CPU take a thread each. Small ones on a GPU go in batches, a block each.
// Large ones have the whole machine, one at a time.
#include "study/sweep/sweep.h"

#include "base/c_locale.h"
#include "base/error.h"
#include "base/machine.h"
#include "base/observer.h"
#include "descent/training.h"

#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

// What the threads share. They touch it only in `critical (rgd_sweep)`.
typedef struct {
    rgd_sweep_state *sweep;
    const rgd_observer *observer;
    int threads;
    int64_t next, step, end; // the trials still to be handed out
    bool threaded;           // which of them are, for now
    int busy;
    rgd_error failure;
} crew;

typedef struct {
    rgd_sweep_state *sweep;
    int64_t cell, index;
    rgd_problem problem;
    rgd_training training;
    rgd_backend *backend;
} trial;

typedef struct {
    crew *crew;
    bool is_caller; // only that thread may call the user's observer
    rgd_backend_slot slot;
    int count;
    trial *trials;
    rgd_descent *descents;
} worker;

static bool is_threaded(const crew *c, const rgd_cell *cell) {
    const int64_t trials = c->sweep->grid.cells * c->sweep->trials;
    return !cell->on_gpu && cell->abreast >= c->threads && trials >= c->threads;
}

static void fail(crew *c, const rgd_error *error) {
#pragma omp critical(rgd_sweep)
    if (c->failure.status == RGD_OK)
        c->failure = *error;
}

static bool may_go_on(void *context, const rgd_progress *) {
    const worker *w = context;
    crew *c = w->crew;
    rgd_progress progress = {"sweeping", 0, c->sweep->grid.cells * c->sweep->trials, NAN};
    rgd_error error;
#pragma omp critical(rgd_sweep)
    progress.done = c->sweep->trials_done, error.status = c->failure.status;
    if (error.status == RGD_OK && w->is_caller &&
        rgd_advance(c->observer, progress, &error) != RGD_OK)
        fail(c, &error);
    return error.status == RGD_OK;
}

// Takes the next trials: one for the CPU, and for a GPU as many as have one engine and fit
// together.
static void take_batch(worker *w) {
    crew *c = w->crew;
    double filled = 0;
    for (w->count = 0; c->next < c->end; c->next += c->step) {
        const int64_t index = c->next / c->sweep->trials, number = c->next % c->sweep->trials;
        const rgd_cell *cell = &c->sweep->cells[index];
        if (is_threaded(c, cell) != c->threaded || rgd_trial_is_done(c->sweep, index, number))
            continue;
        filled += cell->on_gpu ? 1 / (double)cell->abreast : 1;
        if (w->count > 0 &&
            (filled > 1 ||
             !rgd_same_engine(&cell->engine, &c->sweep->cells[w->trials->cell].engine)))
            break;
        w->trials[w->count++] = (trial){c->sweep, index, number};
    }
    c->busy += w->count > 0;
}

// A trial that was cut short is left for --resume to run again.
static rgd_status keep_if_whole(void *context, rgd_error *error) {
    trial *t = context;
    for (int64_t run = 0; run < t->training.count; run++)
        if (t->training.states[run].stop == RGD_STOP_INTERRUPTED)
            return RGD_OK;
    RGD_TRY(rgd_training_judge(&t->problem, t->backend, false, &t->training, error));
    rgd_status status;
#pragma omp critical(rgd_sweep)
    {
        for (int64_t run = 0; run < t->training.count; run++)
            rgd_trial_runs(t->sweep, t->cell, t->index)[run] = t->training.runs[run];
        t->sweep->trials_done++;
        status =
            t->sweep->journal ? rgd_journal_append(t->sweep, t->cell, t->index, error) : RGD_OK;
    }
    return status;
}

static rgd_status run_batch(worker *w, rgd_error *error) {
    const rgd_sweep_state *sweep = w->crew->sweep;
    const rgd_observer observer = {.progress = may_go_on, .context = w};
    rgd_engine engine = sweep->cells[w->trials->cell].engine;
    if (w->crew->threaded)
        engine.threads = 1;
    RGD_TRY(rgd_backend_for(&w->slot, engine, nullptr, error));
    rgd_backend *backend = w->slot.backend;
    backend->recycles = true;
    for (int i = 0; i < w->count; i++) {
        trial *t = &w->trials[i];
        rgd_descent *descent = &w->descents[i];
        const rgd_settings settings = rgd_trial_settings(&sweep->grid, t->cell, t->index);
        RGD_TRY(rgd_problem_resolve(&t->problem, &settings, error));
        RGD_TRY(rgd_problem_adopt_engine(&t->problem, &backend->engine, error));
        t->backend = backend;
        t->problem.schedule.kept = sweep->cells[t->cell].kept;
        t->problem.lazy_directions = sweep->cells[t->cell].lazy_directions;
        RGD_TRY(rgd_open_source(&t->problem, backend, &observer, &descent->source, error));
        RGD_TRY(rgd_training_begin(&t->problem, descent->source, &t->training, descent, error));
        descent->on_end = keep_if_whole, descent->context = t;
    }
    return rgd_descend_together(w->descents, w->count, &observer, error);
}

static void work(worker *w) {
    crew *c = w->crew;
    while (may_go_on(w, nullptr)) {
#pragma omp critical(rgd_sweep)
        take_batch(w);
        if (w->count == 0)
            return;
        rgd_error error;
        if (run_batch(w, &error) != RGD_OK)
            fail(c, &error);
        for (int i = 0; i < w->count; i++) {
            rgd_training_release(&w->trials[i].training);
            rgd_problem_release(&w->trials[i].problem);
            rgd_source_destroy(w->descents[i].source);
            w->descents[i].source = nullptr;
        }
#pragma omp critical(rgd_sweep)
        c->busy--;
    }
}

// The caller stays on duty until the others are done, so that a cancellation still reaches them.
static void wait_for_others(worker *w) {
    for (int busy = 1; may_go_on(w, nullptr) && busy > 0;) {
#pragma omp critical(rgd_sweep)
        busy = w->crew->busy;
        if (busy > 0)
            usleep(200);
    }
}

static void join(crew *c, bool is_caller, int64_t largest_batch) {
    const locale_t locale = rgd_enter_c_locale();
    worker w = {.crew = c,
                .is_caller = is_caller,
                .trials = malloc((size_t)largest_batch * sizeof *w.trials),
                .descents = calloc((size_t)largest_batch, sizeof *w.descents)};
    if (w.trials && w.descents)
        work(&w);
    else
        fail(c, &(rgd_error){RGD_FAILURE, "out of memory"});
    if (is_caller)
        wait_for_others(&w);
    rgd_backend_close(w.slot.backend);
    free(w.trials);
    free(w.descents);
    rgd_leave_c_locale(locale);
}

rgd_status rgd_run_trials(rgd_sweep_state *sweep, int64_t first, int64_t step, int64_t end,
                          const rgd_observer *observer, rgd_error *error) {
    const int asked = (int)sweep->grid.base->threads;
    crew c = {sweep, observer,        asked ? asked : rgd_default_threads(), first, step,
              end,   .threaded = true};
#pragma omp parallel num_threads(c.threads)
    join(&c, omp_get_thread_num() == 0, 1);

    int64_t largest_batch = 1;
    for (int64_t cell = 0; cell < sweep->grid.cells; cell++)
        largest_batch = rgd_max(largest_batch, sweep->cells[cell].abreast);
    c.threaded = false, c.next = first;
    join(&c, true, largest_batch);
    return c.failure.status == RGD_OK ? RGD_OK
                                      : RGD_FAIL(error, c.failure.status, "%s", c.failure.message);
}
