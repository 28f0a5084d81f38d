// The one host loop, for every model, source and back end. It asks for several steps at a time and
// looks at the runs in between; a run that has stopped is frozen until then, and then drops out.
#pragma once

#include "source/source.h"

// Sees each run at some of its steps, and at its last.  `point` is in host memory.
typedef struct {
    void (*visit)(void *context, int64_t run, const rgd_run_state *state, const double *point);
    void *context;
    double spacing; // the next step seen is at most this many times the last; 1 sees them all
} rgd_watcher;

constexpr double RGD_TRACE_SPACING = 1.125; // about 20 steps a decade

// With the runs' points and states, all that a descent needs to go on from a poll.
typedef struct {
    int64_t step, next_visit;
    int64_t columns; // the runs still going
    int64_t *run_of;
    double *next; // in host memory: their next points, and then any landings
} rgd_snapshot;

// Saves a descent: when that is due, when it is halted, and when its last run stops.
typedef struct {
    bool (*is_due)(void *context);
    rgd_status (*save)(void *context, const rgd_snapshot *snapshot, rgd_error *error);
    void *context;
    const rgd_snapshot *resume_from; // optional
} rgd_keeper;

typedef struct {
    double step, bias_step;
    double tolerance; // 0 takes exactly max_steps steps
    int64_t max_steps;
    const rgd_watcher *watcher; // optional
    const rgd_keeper *keeper;   // optional, for a descent on its own
    int64_t window;             // see rgd_stop_rule
    bool never_stalls;
    bool momentum, spherical, averages; // see rgd_update
    double decay;
    bool patient; // stalls only once the weights, and not just the loss, have settled
} rgd_method;

// `points` has one for each run: first the starts, and in the end the points that the states
// describe.
typedef struct {
    rgd_source *source;
    rgd_method method;
    int64_t runs;
    double *points;
    rgd_run_state *states;
    rgd_status (*on_end)(void *context, rgd_error *error); // optional: its runs have all stopped
    void *context;
} rgd_descent;

// Several descents on one back end, which a GPU can take side by side. The results are also whole
// when it returns RGD_INTERRUPTED.
rgd_status rgd_descend_together(const rgd_descent *descents, int count,
                                const rgd_observer *observer, rgd_error *error);

static inline rgd_status rgd_descend(rgd_source *source, const rgd_method *method, int64_t runs,
                                     double *points, rgd_run_state *states,
                                     const rgd_observer *observer, rgd_error *error) {
    const rgd_descent descent = {source, *method, runs, points, states};
    return rgd_descend_together(&descent, 1, observer, error);
}

static inline int64_t rgd_steps_taken(const rgd_run_state *state) {
    return state->evaluations - 1;
}
