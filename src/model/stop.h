// The stop rules. They run beside the weights, on the device, so the host need not wait for them.
#pragma once

#include "base/portable.h"

#include <relugd/relugd.h>

#include <float.h>

typedef struct {
    double fitted_loss;
    int64_t max_steps;
    bool fixed_length; // take exactly max_steps steps, unless the run diverges
    bool no_signal;
} rgd_stop_rule;

// All zeros before the first evaluation.
typedef struct {
    rgd_stop stop;
    int64_t evaluations;   // one more than the steps taken
    double loss, gradient; // at the last point evaluated; the gradient's squared length
    double first_loss;
    double record_loss; // the last loss that was a real improvement, and its step
    int64_t record_step;
    double probe_gradient; // the gradient as the last quarter of a quiet spell began
    int64_t probe_step;    // 0 until then
} rgd_run_state;

// True once the best loss has fallen by less than a relative 1e-6 over max(100, t/4) steps, unless
// the gradient grew over the last quarter of them: that is a plateau being left.
RGD_SHARED bool rgd_has_stalled(rgd_run_state *run, int64_t step) {
    if (step == 0 || run->loss < run->record_loss * (1 - 1e-6)) {
        run->record_loss = run->loss;
        run->record_step = step;
        run->probe_step = 0;
        return false;
    }
    const int64_t window = rgd_max(100, step / 4), quiet = step - run->record_step;
    const bool probed = run->probe_step > 0;
    if (probed && (quiet < window || step - run->probe_step < window / 4))
        return false;
    if (probed && run->gradient <= run->probe_gradient)
        return true;
    if (quiet >= window - window / 4) {
        run->probe_gradient = run->gradient;
        run->probe_step = step;
    }
    return false;
}

RGD_SHARED rgd_stop rgd_verdict(const rgd_stop_rule *rule, rgd_run_state *run, int64_t step,
                                bool any_active) {
    if (rule->no_signal && !rule->fixed_length)
        return RGD_STOP_NO_SIGNAL;
    if (!(run->loss <= DBL_MAX) || run->loss > 1e8 * run->first_loss)
        return RGD_STOP_DIVERGED;
    if (rule->fixed_length)
        return step < rule->max_steps ? RGD_RUNNING : RGD_STOP_COMPLETED;
    if (run->loss <= rule->fitted_loss)
        return RGD_STOP_FITTED;
    if (!any_active)
        return RGD_STOP_DEAD;
    if (rgd_has_stalled(run, step))
        return RGD_STOP_STALLED;
    return step < rule->max_steps ? RGD_RUNNING : RGD_STOP_MAX_STEPS;
}

// Records one evaluation of a running run, and decides whether it goes on.
RGD_SHARED void rgd_judge(const rgd_stop_rule *rule, rgd_run_state *run, double loss,
                          double squared_gradient, bool any_active) {
    const int64_t step = run->evaluations++;
    run->loss = loss;
    run->gradient = squared_gradient;
    if (step == 0)
        run->first_loss = loss;
    run->stop = rgd_verdict(rule, run, step, any_active);
}
