// The population as a source. Its back end must be the CPU's, in f64.
#pragma once

#include "population/population.h"
#include "source/source.h"

// The threads that a source on this back end shares its runs among.
int rgd_population_workers(const rgd_backend *backend, const rgd_data_set *data);

rgd_status rgd_population_source(rgd_backend *backend, const rgd_data_set *data,
                                 rgd_source **source, rgd_error *error);
