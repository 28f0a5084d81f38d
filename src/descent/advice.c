#include "descent/advice.h"

#include "descent/geometry.h"

#include <float.h>
#include <stdarg.h>
#include <stdio.h>

[[gnu::format(printf, 1, 2)]] static rgd_advice say(const char *format, ...) {
    rgd_advice advice;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(advice.text, sizeof advice.text, format, arguments);
    va_end(arguments);
    return advice;
}

// The step sizes that the user chose, if any.
static const char *given_step(const rgd_settings *s) {
    if (s->given.lr)
        return s->given.bias_lr ? "--lr or --bias-lr" : "--lr";
    return s->given.bias_lr ? "--bias-lr" : nullptr;
}

static bool suits_fit(const rgd_settings *s) {
    return s->supply && rgd_has_labels(s->supply) && s->units == 1 && s->patches == 1 &&
           s->activation.kind == RGD_RELU;
}

// What keeps the student from being the teacher, if the settings say so.
static const char *handicap(const rgd_problem *problem, const rgd_run_state *state,
                            const double *point) {
    const rgd_settings *s = &problem->settings;
    const rgd_data_set *data = &problem->data;
    const double length = rgd_point_norm(&data->model, point, 0);
    if (s->weight_decay * length * length > state->loss / 10 && s->weight_decay > 0)
        return "The weights have settled where --weight-decay balances the fit.";
    if (!rgd_has_teacher(s))
        return nullptr;
    if (s->units < s->teacher_units)
        return "The student has fewer units than the teacher, so it may be unable to do better.";
    if (s->activation.kind != s->teacher_activation.kind ||
        s->activation.leak != s->teacher_activation.leak)
        return "The student lacks the teacher's activation, so it may be unable to do better.";
    if (s->spherical &&
        fabs(length / rgd_point_norm(&data->teacher_model, data->teacher, 0) - 1) > 1e-6)
        return "The teacher is not on the student's sphere: give --init sphere:R the teacher's "
               "length.";
    return nullptr;
}

static rgd_advice explain_stall(const rgd_problem *problem, const rgd_source *source,
                                const rgd_training *training, int64_t run) {
    const rgd_settings *s = &problem->settings;
    const rgd_run_state *state = &training->states[run];
    const double epsilon = s->precision != RGD_F64   ? FLT_EPSILON
                           : rgd_sums_pairs(problem) ? sqrt(DBL_EPSILON) / 10
                                                     : DBL_EPSILON;
    if (s->supply && s->supply->scales) // a fit is meant to end so
        return (rgd_advice){""};
    if (sqrt(2 * state->loss / source->label_energy) < 100 * epsilon)
        return say("The loss is down to rounding error: raise --tol%s.",
                   s->precision != RGD_F64 ? ", or use --precision f64" : "");
    if (s->noise > 0 && state->loss <= source->teacher_loss)
        return say("The loss is at the noise floor, below the teacher's own: more --samples would "
                   "lower the error.");
    if (s->bias && s->bias_lr == 0)
        return say("The bias is frozen, which may be what holds the loss up: raise --bias-lr.");
    // To first order a step lowers the loss by lr |g|^2, which a stall says that it does not.
    const double promised = fmax(s->lr, s->bias_lr) * state->gradient / state->loss;
    const double curvature = problem->sigma * problem->sigma;
    if (promised > 1e-2 && given_step(s) && !s->batch && !s->spherical)
        return say(
            "The run is oscillating, because the step is too large: lower %s, or leave it out.",
            given_step(s));
    if (s->given.lr && s->lr * curvature < 1e-5)
        return say("The step is too small to move the loss: raise --lr, or leave it out.");
    const char *cause =
        handicap(problem, state, training->points + run * rgd_point_length(&problem->data.model));
    if (cause || training->runs[run].recovered)
        return say("%s", cause ? cause : "");
    if (s->batch && s->noise > 0)
        return say(
            "The batches keep the run moving about the noise floor: add --average, or lower --lr.");
    if (s->supply)
        return say("The loss has stopped falling, as it does at the best fit to real data.%s",
                   suits_fit(s) ? " `relugd fit` tries harder." : "");
    return say("The run is at a local minimum or on a plateau: try other starts with --runs%s.",
               rgd_is_exact(s) ? "" : ", or raise --samples");
}

rgd_advice rgd_advise(const rgd_problem *problem, const rgd_source *source,
                      const rgd_training *training, int64_t run) {
    const rgd_run *outcome = &training->runs[run];
    const int64_t parameters = rgd_parameter_count(&source->model);
    const bool gated = problem->settings.activation.kind == RGD_RELU;
    const bool underdetermined =
        gated && source->positive_labels >= 0 && source->positive_labels < parameters;
    const bool exact = rgd_is_exact(&problem->settings);
    const char *step = given_step(&problem->settings);
    const bool own = problem->data.supply;
    if (own && gated && source->positive_labels == 0)
        return say("No label is positive, and a ReLU's output is never negative: shift or negate "
                   "the labels.");
    if (own && problem->data.supply->scales && outcome->stop == RGD_STOP_DEAD)
        return say("No start did better than zero everywhere, as most labels are negative: shift "
                   "or negate them.");
    if (suits_fit(&problem->settings) && outcome->stop == RGD_STOP_MAX_STEPS &&
        !problem->settings.momentum && !problem->settings.batch)
        return say("The run is unfinished: raise --steps, add --momentum, or use `relugd fit`, "
                   "which also scales the columns.");
    switch (outcome->stop) {
    case RGD_STOP_NO_SIGNAL:
        return say("Every label is zero, so there is nothing to learn: raise --teacher-bias%s, or "
                   "change --teacher.",
                   exact ? "" : " or --samples");
    case RGD_STOP_DIVERGED:
        return step ? say("The loss blew up: lower %s, or leave it out.", step)
                    : say("The loss blew up: give a smaller --lr.");
    case RGD_STOP_DEAD:
        if (step && outcome->steps > 0)
            return say("No input is active any more, so the gradient is zero: lower %s, or start "
                       "elsewhere with --init.",
                       step);
        return say("No %s is active, so the gradient is zero: start elsewhere, with --init, "
                   "--init-bias or --runs.",
                   exact ? "input" : "sample");
    case RGD_STOP_MEMORY_BUDGET:
        return say(
            "The run is unfinished: the lazy source grows with each step, and has reached %s.",
            problem->settings.given.memory
                ? "--memory: raise that"
                : "the memory that is free: lower --samples, or use --source regenerated");
    case RGD_STOP_INTERRUPTED:
        return say("The run was interrupted; these are its results so far.%s",
                   problem->settings.out ? " Add --resume to carry on." : "");
    default:
        break;
    }
    if (underdetermined && !outcome->recovered)
        return say("%ld positive label%s cannot determine %ld parameters: %s.",
                   source->positive_labels, source->positive_labels == 1 ? "" : "s", parameters,
                   own ? "other weights fit as well" : "raise --samples");

    if (outcome->stop == RGD_STOP_MAX_STEPS)
        return say("The run is unfinished: raise --steps.");
    if (outcome->stop == RGD_STOP_STALLED)
        return explain_stall(problem, source, training, run);
    if (own || !outcome->has_verdict)
        return (rgd_advice){""};
    if (outcome->stop == RGD_STOP_FITTED && !outcome->recovered && exact)
        return say(
            "The loss is within the tolerance, but the weights are not yet close: lower --tol.");
    if (outcome->stop == RGD_STOP_FITTED && !outcome->recovered)
        return say("The samples are fitted, but do not pin the teacher down that closely: raise "
                   "--samples, or lower --tol.");
    return (rgd_advice){""};
}
