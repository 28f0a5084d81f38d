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
        if (rgd_live_runs_pause(live))
            visit = rgd_min(visit, live->next_visit);
        if (live->descent->source->halt)
            visit = l->step + 1;
    }
    return rgd_min(last, visit) - l->step;
}

static double work_per_step(const loop *l) {
    double work = 0;
    for (const rgd_live_runs *live = l->live; live < l->end; live++)
        work += live->descent->source->work * (double)live->update.run_count;
    return work;
}

static int queue_side_by_side(const loop *l, int64_t steps) {
    if (!l->backend->ops->take_steps)
        return 0;
    int count = 0;
    for (const rgd_live_runs *live = l->live; live < l->end; live++) {
        const rgd_source *source = live->descent->source;
        if (!source->with_samples)
            return 0;
        l->steppings[count++] =
            (rgd_stepping){source->with_samples(source, rgd_live_query(live, 0)), live->update};
    }
    return l->backend->ops->take_steps(l->backend, l->steppings, count, (int)steps);
}

// Queues enough steps to hide the cost of a poll, and few enough to stay responsive. Returns how
// many. That never depends on a clock: when a run drops out can change the others' last bits.
static int64_t queue_steps(const loop *l, double work) {
    const int64_t allowed = steps_allowed(l),
                  side_by_side = queue_side_by_side(l, rgd_min(allowed, 1024));
    if (side_by_side > 0)
        return side_by_side;
    const double wanted =
        rgd_is_gpu(l->backend) ? fmax(0x1p33 / work, fmin(4, 0x1p39 / work)) : 0x1p12 / work;
    const int64_t steps = rgd_clamp((int64_t)fmin(wanted, 32), 1, allowed);
    for (const rgd_live_runs *live = l->live; live < l->end; live++) {
        rgd_source *source = live->descent->source;
        for (int64_t i = 1; i <= steps; i++) {
            source->evaluate(source, rgd_live_query(live, l->step + i));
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
    for (int64_t place = 0; place < l->live->update.run_count; place++)
        now.loss = fmax(now.loss, l->live->polled[place].loss);
    if (2 * now.step >= 3 * l->newer.step)
        l->older = l->newer, l->newer = now;
    const double rate = log(l->older.loss / now.loss) / (double)(now.step - l->older.step);
    double total = (double)rule->max_steps;
    if (!rule->fixed_length && rate > 0)
        total = fmin(total, (double)now.step + ceil(log(now.loss / rule->fitted_loss) / rate));
    return (rgd_progress){"descending", now.step, (int64_t)fmax(total, (double)now.step), now.loss};
}

// Deals with one descent after a poll. Sets *interrupted if a cancellation ends its runs.
static rgd_status attend(rgd_live_runs *live, int64_t step, bool cancelled, bool *interrupted,
                         rgd_error *error) {
    rgd_source *source = live->descent->source;
    const rgd_keeper *keeper = live->descent->method.keeper;
    RGD_TRY(rgd_live_runs_collect(live, step, error));
    rgd_stop halt = RGD_RUNNING;
    if (live->update.run_count > 0 && source->halt)
        halt = source->halt(source, rgd_live_query(live, step + 1), cancelled);
    else if (live->update.run_count > 0 && cancelled)
        halt = RGD_STOP_INTERRUPTED;
    if (keeper &&
        (halt != RGD_RUNNING || live->update.run_count == 0 || keeper->is_due(keeper->context)))
        RGD_TRY(rgd_live_runs_save(live, step, error));
    if (halt == RGD_RUNNING)
        return RGD_OK;
    *interrupted |= halt == RGD_STOP_INTERRUPTED;
    for (int64_t place = 0; place < live->update.run_count; place++)
        live->polled[place].stop = halt;
    return rgd_live_runs_collect(live, step, error);
}

static rgd_status run_loop(loop *l, const rgd_observer *observer, rgd_error *error) {
    constexpr double WORK_PER_REPORT = 0x1p22; // lest a tiny problem spend its time reporting
    double unreported = WORK_PER_REPORT;
    bool cancelled = false, interrupted = false;
    while (l->end > l->live) {
        const double work = work_per_step(l);
        const int64_t steps = queue_steps(l, work);
        l->step += steps;
        for (const rgd_live_runs *live = l->live; live < l->end; live++)
            l->backend->ops->copy(l->backend, live->polled, live->update.runs,
                                  live->update.run_count * (int)sizeof *live->polled);
        RGD_TRY(rgd_backend_finish(l->backend, error));

        unreported += work * (double)steps;
        if (observer && unreported >= WORK_PER_REPORT) {
            unreported = 0;
            cancelled |= rgd_advance(observer, forecast(l), nullptr) != RGD_OK;
        }
        for (int64_t i = l->end - l->live - 1; i >= 0; i--) {
            RGD_TRY(attend(&l->live[i], l->step, cancelled, &interrupted, error));
            if (l->live[i].update.run_count > 0)
                continue;
            const rgd_descent *done = l->live[i].descent;
            rgd_live_runs_close(&l->live[i]);
            l->live[i] = *--l->end;
            if (done->on_end)
                RGD_TRY(done->on_end(done->context, error));
        }
    }
    return interrupted ? RGD_FAIL(error, RGD_INTERRUPTED, "interrupted while descending") : RGD_OK;
}

rgd_status rgd_descend_together(const rgd_descent *descents, int count,
                                const rgd_observer *observer, rgd_error *error) {
    loop l = {.backend = descents->source->backend,
              .live = malloc((size_t)count * sizeof *l.live),
              .steppings = malloc((size_t)count * sizeof *l.steppings),
              .step = -1}; // the first evaluation is of the start
    l.end = l.live;
    const rgd_keeper *keeper = descents->method.keeper;
    if (keeper && keeper->resume_from)
        l.step = keeper->resume_from->step;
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
        [RGD_STOP_MEMORY_BUDGET] = "memory_budget",
        [RGD_STOP_INTERRUPTED] = "interrupted",
    };
    return stop <= RGD_STOP_INTERRUPTED ? NAMES[stop] : nullptr;
}
