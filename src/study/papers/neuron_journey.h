// Descents on a rig, watched at every step.
#pragma once

#include "study/papers/neuron_rig.h"

// A descent has arrived once |W - V| is below this, and is not judged after that.
constexpr double RGD_ARRIVAL = 1e-6;

// Totals and extremes over the steps of any number of descents.
typedef struct {
    int count, arrivals;
    int64_t slowest_arrival;
    int64_t loss_rises, distance_rises, bias_rises;
    double least_loss; // as a multiple of F(0)
    double least_distance;
    double most_threshold; // -b/|w|
    double most_turn;      // of the angle between w and v, from its start
    double last_loss;
} rgd_journeys;

static inline rgd_journeys rgd_no_journeys() {
    return (rgd_journeys){
        .least_loss = INFINITY, .least_distance = INFINITY, .most_threshold = -INFINITY};
}

// Gives the lab the table and the figure that labelled descents are drawn in.
void rgd_chart_journeys(rgd_lab *lab, const char *title, bool log_steps);

// Descends, and adds what it sees to `journeys`. `label` is static text, or null to draw nothing.
void rgd_travel(rgd_rig *rig, rgd_neuron start, double step, int64_t max_steps, const char *label,
                rgd_journeys *journeys);

// That every descent arrived, and that its distance never rose on the way.
void rgd_find_convergence(rgd_lab *lab, int64_t samples, const rgd_journeys *journeys);
