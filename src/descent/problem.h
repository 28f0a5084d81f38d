// Settings made whole: conflicts refused, and every default worked out.
#pragma once

#include "settings/settings.h"
#include "source/generator.h"
#include "source/schedule.h"

typedef struct {
    rgd_settings settings; // as resolved; borrows from the caller's
    rgd_data_set data;
    double sigma;           // the rms of an input entry
    double input_curvature; // of one linear unit's loss, as a step sees it
    rgd_schedule schedule;
    bool descends;           // and so needs a step size
    int64_t window;          // the steps that the stop rules judge together
    bool may_regenerate;     // what does not fit
    int64_t lazy_directions; // the most that a lazy source may hold on each side
} rgd_problem;

// Whether gradients are exact, and there are no samples.
static inline bool rgd_is_exact(const rgd_settings *settings) {
    return settings->source == RGD_SOURCE_POPULATION;
}

// Whether the loss is a sum over pairs of units, which loses half its digits near the teacher.
static inline bool rgd_sums_pairs(const rgd_problem *problem) {
    const rgd_model *model = &problem->data.model;
    return rgd_is_exact(&problem->settings) &&
           (model->units > 1 || model->activation.kind == RGD_SQUARE ||
            !rgd_same_form(model, &problem->data.teacher_model));
}

// Whether there is a teacher to hold the student against.
static inline bool rgd_has_teacher(const rgd_settings *settings) {
    return !settings->supply || settings->given.teacher;
}

// Allocates nothing, so sizes can be judged first.
rgd_status rgd_problem_resolve(rgd_problem *problem, const rgd_settings *settings,
                               rgd_error *error);

// The parts of that which concern the model and the source, and why the lazy one cannot serve, or
// null.
rgd_status rgd_resolve_model(rgd_problem *problem, rgd_error *error);
rgd_status rgd_resolve_source(rgd_problem *problem, rgd_error *error);
const char *rgd_lazy_obstacle(const rgd_problem *problem);

// Sets the steps that were not given, once the labels' mean square and the starts are known.
void rgd_problem_set_steps(rgd_problem *problem, double label_energy, const double *starts);

// Once the engine is known.
rgd_status rgd_resolve_sleep(rgd_problem *problem, rgd_error *error);

rgd_engine rgd_engine_of(const rgd_settings *settings);

// Refuses settings that the back end would ignore, and records what it resolved.
rgd_status rgd_problem_adopt_engine(rgd_problem *problem, const rgd_engine *engine,
                                    rgd_error *error);

// starts.c
rgd_status rgd_problem_draw_teacher(rgd_problem *problem, rgd_error *error);

// A new array with a point for each run. The default start is sized by the mean of y^2.
double *rgd_problem_draw_starts(rgd_problem *problem, double label_energy);

void rgd_problem_release(rgd_problem *problem);
