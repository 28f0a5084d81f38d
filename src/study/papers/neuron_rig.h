// A teacher neuron with a bias on the product's engine, as Vardi, Yehudai and Shamir set it up.
//
// Like a back end, a rig keeps its first failure. Readings are NaN from then on and rgd_rig_close
// reports it, so that an experiment reads as its mathematics does.
#pragma once

#include "descent/geometry.h"
#include "study/papers/lab.h"

constexpr int RGD_RIG_MAX_DIM = RGD_COLUMN_ALIGNMENT;

// For up to RGD_RIG_MAX_DIM weights, this is the engine's column. Unused entries are zero.
typedef union {
    struct {
        double w[RGD_RIG_MAX_DIM], b;
        double other_slots[RGD_SLOT_COUNT - 1]; // or an initialiser need not clear them
    };
    double column[RGD_RIG_MAX_DIM + RGD_SLOT_COUNT];
} rgd_neuron;

// These three treat (w, b) as one vector.
double rgd_neuron_dot(rgd_neuron x, rgd_neuron y);
double rgd_neuron_length(rgd_neuron x);
rgd_neuron rgd_neuron_plus(rgd_neuron x, double scale, rgd_neuron y);

// |w|
static inline double rgd_weight_norm(rgd_neuron x) {
    return rgd_norm(x.w, RGD_RIG_MAX_DIM);
}

// With weights of this norm, at this angle from the first axis.
static inline rgd_neuron rgd_neuron_at(double norm, double angle, double bias) {
    return (rgd_neuron){{{norm * cos(angle), norm * sin(angle)}, bias}};
}

typedef struct {
    int dim;
    double radius;   // of the ball; 0 for Gaussian inputs
    int64_t samples; // 0 for exact gradients
    rgd_neuron teacher;
    uint64_t seed; // of the samples and of the rig's draws
} rgd_rig_plan;

typedef struct {
    rgd_lab *lab;
    rgd_rig_plan plan;
    rgd_setup setup;
    rgd_status status;
    double origin_loss; // F(0)
    int64_t draws, readings;
} rgd_rig;

void rgd_rig_open(rgd_rig *rig, rgd_lab *lab, rgd_rig_plan plan);
rgd_status rgd_rig_close(rgd_rig *rig);

// All dim + 1 parameters are standard normal, or uniform on (0, 1).
rgd_neuron rgd_draw_normal_neuron(rgd_rig *rig);
rgd_neuron rgd_draw_uniform_neuron(rgd_rig *rig);

// Weights uniform on a sphere, and no bias.
rgd_neuron rgd_draw_on_sphere(rgd_rig *rig, double radius);

typedef struct {
    double loss, active;
    rgd_neuron gradient;
    double distance; // |W - V|
    double pull;     // grad F . (W - V)
} rgd_observation;

rgd_observation rgd_read_at(rgd_rig *rig, rgd_neuron point);

// The exact probability that two neurons are both active.
double rgd_shared_mass(const rgd_rig *rig, rgd_neuron x, rgd_neuron y);

// The least density of a two-dimensional marginal on the disc of radius alpha: the paper's beta.
double rgd_spread_density(const rgd_rig_plan *plan, double alpha);

// The share of a sphere in `dim` dimensions that lies within an acute angle of a pole.
double rgd_sphere_cap(int dim, double angle);

// Unlike fmin and fmax, these keep a NaN, so that it fails its finding.
static inline void rgd_keep_least(double *least, double value) {
    *least = value < *least || isnan(value) ? value : *least;
}

static inline void rgd_keep_most(double *most, double value) {
    *most = value > *most || isnan(value) ? value : *most;
}

// The distance of an observed rate from its probability, in standard errors.
static inline double rgd_rate_score(double rate, double probability, int trials) {
    return fabs(rate - probability) / sqrt(probability * (1 - probability) / trials);
}

// A finding whose claim ends by saying which gradients it was measured on. An extreme over no
// cases is still infinite, so an infinite measurement fails.
void rgd_find_on(rgd_lab *lab, int64_t samples, const char *claim, rgd_relation relation,
                 double predicted, double measured);

// `slack` is the least ratio of the two sides of an inequality, the safe way up.
void rgd_find_slack(rgd_lab *lab, int64_t samples, const char *inequality, double slack);
