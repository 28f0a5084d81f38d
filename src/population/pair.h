// The expectations that two ReLU units share, under the law d of marginal.h.
#pragma once

#include "population/angular.h"

// relu(norm Y + bias). With a norm of zero it is a constant.
typedef struct {
    double norm, bias;
    double offset; // bias / norm
    double active; // the probability of a positive output
    double mean;
} rgd_unit;

rgd_unit rgd_unit_of(double d, double norm, double bias);

// For a student u = w.x + b and another unit t = v.x + c:
//
//     E[1(u > 0) relu(t) x] = along_other v + along_student w
typedef struct {
    double distance; // E (relu u - relu t)^2 / 2
    double along_other, along_student;
    double gated_mean; // E[1(u > 0) relu t]
} rgd_pair;

rgd_pair rgd_pair_of(double d, const rgd_unit *u, const rgd_unit *t, rgd_half_angle half);

// The same when t is u itself.
rgd_pair rgd_pair_with_itself(double d, const rgd_unit *u);
