// The ways through a pass over samples that are in the back end's memory. The general route takes
// a block of rows at a time, so `scratch` stays small.
#pragma once

#include "backend/backend.h"

// The sums: fused where the back end serves the shape and its route allows.
void rgd_gradient_pass(rgd_backend *backend, const rgd_pass *pass, rgd_scratch *scratch);

// The slots, those for standard errors included.
void rgd_spread_pass(rgd_backend *backend, const rgd_pass *pass, rgd_scratch *scratch);

// The patches' second moment times the first column: its gradient as a linear unit, were each patch
// a sample with the label zero.
void rgd_moment_pass(rgd_backend *backend, const rgd_pass *pass, rgd_scratch *scratch);

// For one run: replaces y by f - y, which for zeros is the labels. Adds to the slots.
void rgd_label_pass(rgd_backend *backend, const rgd_pass *pass, rgd_scratch *scratch);
