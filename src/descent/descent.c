#include "descent/descent.h"

#include "base/error.h"
#include "base/observer.h"
#include "descent/live_runs.h"

#include <stdlib.h>

typedef struct {
    int64_t step;
    double loss;
} milestone;

typedef struct {
    rgd_backend *backend;
    rgd_live_runs *live, *end; // the descents with runs still going
    rgd_stepping *steppings;   // room for one each
    int64_t step;
    milestone older, newer; // for the forecast
} loop;

// The most steps that may be taken before the next poll.
static int64_t steps_allowed(const loop *l) {
    int64_t last = 0, visit = INT64_MAX / 2;
    for (const rgd_live_runs *live = l->live; live < l->end; live++) {
        last = rgd_max(last, live->update.rule.max_steps);
        if (live->descent->method.watcher)
            visit = rgd_min(visit, live->next_visit);
    }
    return rgd_min(last, visit) - l->step;
}

static double work_per_step(const loop *l) {
    double work = 0;
    for (const rgd_live_runs *live = l->live; live < l->end; live++)
        work += live->descent->source->work * (double)live->update.columns;
    return work;
}

static bool queue_side_by_side(const loop *l, int64_t steps) {
    if (!l->backend->ops->take_steps)
        return false;
    int count = 0;
    for (const rgd_live_runs *live = l->live; live < l->end; live++) {
        const rgd_source *source = live->descent->source;
        if (!source->with_samples)
            return false;
        l->steppings[count++] =
            (rgd_stepping){source->with_samples(source, rgd_live_query(live)), live->update};
    }
    return l->backend->ops->take_steps(l->backend, l->steppings, count, (int)steps);
}

// Queues enough steps to hide the cost of a poll, and few enough to stay responsive. Returns how
// many. That never depends on a clock: when a run drops out can change the others' last bits.
static int64_t queue_steps(const loop *l, double work) {
    const int64_t allowed = steps_allowed(l), side_by_side = rgd_min(allowed, 1024);
    if (queue_side_by_side(l, side_by_side))
        return side_by_side;
    const double wanted = l->backend->ops->wait ? fmax(0x1p33 / work, 4) : 0x1p12 / work;
    const int64_t steps = rgd_clamp((int64_t)fmin(wanted, 32), 1, allowed);
    for (const rgd_live_runs *live = l->live; live < l->end; live++) {
        rgd_source *source = live->descent->source;
        const rgd_pass query = rgd_live_query(live);
        for (int64_t i = 0; i < steps; i++) {
            source->evaluate(source, query);
            l->backend->ops->update(l->backend, &live->update);
        }
    }
    return steps;
}

// Extends the first descent's worst loss, as it fell over about the last half of the steps, down to
// the tolerance.
static rgd_progress forecast(loop *l) {
    const rgd_stop_rule *rule = &l->live->update.rule;
    milestone now = {l->step, 0};
    for (int64_t column = 0; column < l->live->update.columns; column++)
        now.loss = fmax(now.loss, l->live->polled[column].loss);
    if (2 * now.step >= 3 * l->newer.step)
        l->older = l->newer, l->newer = now;
    const double rate = log(l->older.loss / now.loss) / (double)(now.step - l->older.step);
    double total = (double)rule->max_steps;
    if (!rule->fixed_length && rate > 0)
        total = fmin(total, (double)now.step + ceil(log(now.loss / rule->fitted_loss) / rate));
    return (rgd_progress){"descending", now.step, (int64_t)fmax(total, (double)now.step), now.loss};
}

static rgd_status collect(loop *l, bool interrupted, rgd_error *error) {
    for (int64_t i = l->end - l->live - 1; i >= 0; i--) {
        rgd_live_runs *live = &l->live[i];
        for (int64_t column = 0; column < live->update.columns && interrupted; column++)
            if (live->polled[column].stop == RGD_RUNNING)
                live->polled[column].stop = RGD_STOP_INTERRUPTED;
        RGD_TRY(rgd_live_runs_collect(live, l->step, error));
        if (live->update.columns == 0) {
            rgd_live_runs_close(live);
            *live = *--l->end;
        }
    }
    return RGD_OK;
}

static rgd_status run_loop(loop *l, const rgd_observer *observer, rgd_error *error) {
    const double WORK_PER_REPORT = 0x1p22; // lest a tiny problem spend its time reporting
    double unreported = WORK_PER_REPORT;
    rgd_status status = RGD_OK;
    while (l->end > l->live) {
        const double work = work_per_step(l);
        const int64_t steps = queue_steps(l, work);
        l->step += steps;
        for (const rgd_live_runs *live = l->live; live < l->end; live++)
            l->backend->ops->copy(l->backend, live->polled, live->update.runs,
                                  live->update.columns * (int)sizeof *live->polled);
        RGD_TRY(rgd_backend_finish(l->backend, error));

        unreported += work * (double)steps;
        if (observer && unreported >= WORK_PER_REPORT) {
            unreported = 0;
            status = rgd_advance(observer, forecast(l), error);
        }
        RGD_TRY(collect(l, status != RGD_OK, error));
    }
    return status;
}

rgd_status rgd_descend_together(const rgd_descent *descents, int count,
                                const rgd_observer *observer, rgd_error *error) {
    loop l = {.backend = descents->source->backend,
              .live = malloc((size_t)count * sizeof *l.live),
              .steppings = malloc((size_t)count * sizeof *l.steppings),
              .step = -1}; // the first evaluation is of the start
    l.end = l.live;
    rgd_status status = l.live && l.steppings ? RGD_OK : RGD_NO_MEMORY(error);
    for (int i = 0; i < count && status == RGD_OK; i++)
        status = rgd_live_runs_open(l.end++, &descents[i], error);
    if (status == RGD_OK)
        status = run_loop(&l, observer, error);
    while (l.end > l.live)
        rgd_live_runs_close(--l.end);
    free(l.live);
    free(l.steppings);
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
