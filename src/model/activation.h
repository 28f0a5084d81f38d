// The activation, forward and backward. `z <= 0 ? 0 : ...` lets a NaN through, so that it shows.
#pragma once

#include "base/portable.h"

RGD_SHARED_OVER_REAL real rgd_activate(real z) {
    return z <= 0 ? 0 : z;
}

// relu'(z) times the error, with relu'(0) = 0.
RGD_SHARED_OVER_REAL real rgd_backpropagate(real z, real error) {
    return z <= 0 ? 0 : error;
}
