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

// The same for the CPU's vectors, to which C does not apply ?:.
#ifdef VECTOR_BYTES
SPECIALISED vector rgd_backpropagate_lanes(vector z, vector error) {
    return (vector)(~(z <= 0) & (lane_mask)error);
}

SPECIALISED vector rgd_activate_lanes(vector z) {
    return rgd_backpropagate_lanes(z, z);
}
#endif
