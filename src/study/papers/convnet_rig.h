// What the ConvNet experiments share: short filters passed by value, and a rig that puts one
// problem after another on the engine. The rig keeps its first failure and reads NaN from then on,
// so an experiment checks once, when it closes the rig.
#pragma once

#include "descent/geometry.h"
#include "study/papers/lab.h"

constexpr int RGD_FILTER_ROOM = RGD_COLUMN_ALIGNMENT;

// A column, for a filter of up to RGD_FILTER_ROOM weights. Those not in use are zero.
typedef struct {
    double w[RGD_FILTER_ROOM], slots[RGD_SLOT_COUNT];
} rgd_filter;

// In the plane of the first two weights, at an angle from the first.
static inline rgd_filter rgd_polar_filter(double norm, double angle) {
    return (rgd_filter){{norm * cos(angle), norm * sin(angle)}};
}

static inline double rgd_filter_norm(rgd_filter a) {
    return rgd_norm(a.w, RGD_FILTER_ROOM);
}

static inline double rgd_filter_distance(rgd_filter a, rgd_filter b) {
    return rgd_distance(a.w, b.w, RGD_FILTER_ROOM);
}

// The paper's alpha(k), for patches that do not overlap: E f^2 = alpha |w|^2 / 2.
static inline double rgd_convnet_alpha(double k) {
    return (1 + (k - 1) / M_PI) / k;
}

// Unlike fmax and fmin, these keep a NaN.
static inline void rgd_keep_largest(double *largest, double value) {
    if (value > *largest || isnan(value))
        *largest = value;
}

static inline void rgd_keep_least(double *least, double value) {
    if (value < *least || isnan(value))
        *least = value;
}

typedef struct {
    rgd_lab *lab;
    rgd_status status;
    rgd_setup setup;
    int64_t draws;
} rgd_convnet_rig;

#define RGD_EXACT_GRADIENTS "source=population"

// Replaces the rig's problem, and gives the observer a chance to cancel.
void rgd_convnet_load(rgd_convnet_rig *rig, rgd_filter teacher, int dim, int patches, int stride,
                      const char *options);
rgd_status rgd_convnet_close(rgd_convnet_rig *rig);

// The next of the rig's seeded draws.
double rgd_convnet_uniform(rgd_convnet_rig *rig, double low, double high);
rgd_filter rgd_convnet_on_sphere(rgd_convnet_rig *rig, int dim, double radius);

typedef struct {
    double loss, loss_se, gradient_se;
    rgd_filter gradient;
} rgd_convnet_reading;

rgd_convnet_reading rgd_convnet_read(rgd_convnet_rig *rig, rgd_filter point);

// Where descent from `start` ends.
rgd_filter rgd_convnet_descend(rgd_convnet_rig *rig, rgd_filter start, rgd_method method);

static inline rgd_filter rgd_convnet_step(rgd_convnet_rig *rig, rgd_filter start, double step) {
    return rgd_convnet_descend(rig, start, (rgd_method){.step = step, .max_steps = 1});
}

// Draws column y against column x of the lab's table, over the rows from `first_row` to its present
// end.
void rgd_convnet_draw(rgd_lab *lab, int panel, const char *label, int x, int y, int64_t first_row,
                      rgd_stroke stroke, int colour);
