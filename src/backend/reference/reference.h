#pragma once

#include "backend/backend.h"

rgd_status rgd_reference_open(rgd_backend **backend, rgd_error *error);
