// Sleeping rows. Where z = w.x + b < 0, a row adds nothing to a ReLU neuron's gradient and y^2 to
// its loss, so it need not be read. Each row has a height, which is a bound on its z from above: a
// pass that reads the row sets it to z, and each move of the weights raises it by the most that z
// can rise.
#pragma once

#include "model/model.h"

#include <float.h>
#include <math.h>

// Every pointer is in the back end's memory and precision.
typedef struct {
    rgd_model model;
    int64_t rows;
    const void *weights; // a column, as is the next
    void *last_weights;
    void *norms, *heights; // of the rows
} rgd_sleepers;

// A NaN is awake. Drawing and the passes must agree on this, in whichever precision.
#define RGD_IS_ASLEEP(height) ((height) < 0)

RGD_SHARED bool rgd_can_sleep(const rgd_model *model) {
    return model->units == 1 && model->patches == 1 && model->activation.kind == RGD_RELU;
}

// The sums of squares of the weights, of the last weights, and of their difference.
typedef struct {
    double now, before, moved;
} rgd_motion;

typedef struct {
    double per_norm, flat;
} rgd_rise;

// By Cauchy and Schwarz, with a margin for the rounding of z at both points and of the height
// itself. The margin is over twice what the longest chain of any kernel can lose. Heights never
// fall by themselves, so a row that a pass does not know to put to sleep stays awake.
RGD_SHARED rgd_rise rgd_rise_of(const rgd_model *model, rgd_motion motion, double bias,
                                double last_bias, bool single) {
    const double rounding = single ? 96 * FLT_EPSILON : 1e-9;
    const double least = single ? FLT_MIN : DBL_MIN;
    const rgd_rise rise = {
        sqrt(motion.moved) + rounding * (sqrt(motion.now) + sqrt(motion.before)) + least,
        (bias < last_bias ? 0 : bias - last_bias) + rounding * (fabs(bias) + fabs(last_bias)) +
            (double)model->dim * least};
    return rise;
}
