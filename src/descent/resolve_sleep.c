// Where rows may sleep, and where that pays.
#include "descent/problem.h"

#include "base/error.h"

static bool pays(const rgd_problem *problem) {
    // Less would not repay the keeping of heights, the norms, or on a GPU two more launches a step.
    constexpr int SHORTEST_ROW = 128;
    constexpr int FEWEST_STEPS = 16;
    constexpr int FEWEST_ENTRIES_ON_GPU = 1 << 23;
    const rgd_settings *s = &problem->settings;
    const bool large = s->samples.count * (double)s->dim >= FEWEST_ENTRIES_ON_GPU;
    return problem->descends && s->dim >= SHORTEST_ROW && s->steps >= FEWEST_STEPS &&
           (large || s->device != RGD_DEVICE_CUDA);
}

rgd_status rgd_resolve_sleep(rgd_problem *problem, rgd_error *error) {
    rgd_settings *s = &problem->settings;
    const char *need =
        !rgd_can_sleep(&problem->data.model) ? "one ReLU on one patch"
        : s->batch || s->fresh_every || s->source == RGD_SOURCE_LAZY || rgd_is_exact(s)
            ? "whole passes over one set of rows"
        : s->route != RGD_ROUTE_FUSED ? "the fused route, of the CPU or a GPU"
                                      : nullptr;
    if (s->sleep == RGD_SLEEP_ON && need)
        return RGD_REFUSE(error, "--sleep on needs %s: leave it out", need);
    if (s->sleep == RGD_SLEEP_AUTO)
        s->sleep = !need && pays(problem) ? RGD_SLEEP_ON : RGD_SLEEP_OFF;
    problem->schedule.sleeps = s->sleep == RGD_SLEEP_ON;
    return RGD_OK;
}
