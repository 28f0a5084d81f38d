#pragma once

#include "backend/backend.h"

// Whether this build and this processor can run the instruction set.
bool rgd_cpu_supports(rgd_isa isa);

// The engine's thread count must be resolved.
rgd_status rgd_cpu_open(rgd_engine engine, rgd_backend **backend, rgd_error *error);
