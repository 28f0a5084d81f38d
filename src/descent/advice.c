#include "descent/advice.h"

#include <float.h>
#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 1, 2))) static rgd_advice say(const char *format, ...) {
    rgd_advice advice;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(advice.text, sizeof advice.text, format, arguments);
    va_end(arguments);
    return advice;
}

static rgd_advice explain_stall(const rgd_problem *problem, const rgd_source *source,
                                const rgd_run_state *state) {
    const rgd_settings *s = &problem->settings;
    const double epsilon = s->precision == RGD_F32 ? FLT_EPSILON : DBL_EPSILON;
    if (sqrt(2 * state->loss / source->label_energy) < 100 * epsilon)
        return say("The loss is down to rounding error: raise --tol%s.",
                   s->precision == RGD_F32 ? ", or use --precision f64" : "");
    // To first order a step lowers the loss by lr |g|^2, which a stall says that it does not.
    const double promised = s->lr * state->gradient / state->loss;
    const double curvature = problem->sigma * problem->sigma;
    if (promised > 1e-2 && (s->given.lr || s->given.bias_lr))
        return say("The run is oscillating, because the step is too large: lower --lr, or leave it "
                   "out.");
    if (s->lr * curvature < 1e-5)
        return say("The step is too small to move the loss: raise --lr, or leave it out.");
    return say("The run is at a local minimum or on a plateau: try other starts with --runs%s.",
               rgd_is_exact(s) ? "" : ", or raise --samples");
}

rgd_advice rgd_advise(const rgd_problem *problem, const rgd_source *source,
                      const rgd_training *training, int64_t run) {
    const rgd_run *outcome = &training->runs[run];
    const int64_t parameters = rgd_parameter_count(&source->model);
    const bool underdetermined =
        source->positive_labels >= 0 && source->positive_labels < parameters;
    const bool exact = rgd_is_exact(&problem->settings);
    switch (outcome->stop) {
    case RGD_STOP_NO_SIGNAL:
        return say("Every label is zero, so there is nothing to learn: raise --teacher-bias%s, or "
                   "change --teacher.",
                   exact ? "" : " or --samples");
    case RGD_STOP_DIVERGED:
        return say("The loss blew up: lower --lr, or leave it out.");
    case RGD_STOP_DEAD:
        return say("No %s is active, so the gradient is zero: %s.", exact ? "input" : "sample",
                   outcome->steps > 0 && problem->settings.given.lr
                       ? "lower --lr, or start elsewhere with --init"
                       : "start elsewhere, with --init, --init-bias or --runs");
    case RGD_STOP_INTERRUPTED:
        return say("The run was interrupted; these are its results so far.");
    default:
        break;
    }
    if (underdetermined && !outcome->recovered)
        return say("%ld positive label%s cannot determine %ld parameters: raise --samples.",
                   source->positive_labels, source->positive_labels == 1 ? "" : "s", parameters);
    if (outcome->stop == RGD_STOP_MAX_STEPS)
        return say("The run is unfinished: raise --steps.");
    if (outcome->stop == RGD_STOP_STALLED)
        return explain_stall(problem, source, &training->states[run]);
    if (outcome->stop == RGD_STOP_FITTED && !outcome->recovered && exact)
        return say(
            "The loss is within the tolerance, but the weights are not yet close: lower --tol.");
    if (outcome->stop == RGD_STOP_FITTED && !outcome->recovered)
        return say("The samples are fitted, but do not pin the teacher down that closely: lower "
                   "--tol, or raise --samples.");
    return (rgd_advice){""};
}
