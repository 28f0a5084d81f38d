#pragma once

#include "descent/training.h"

typedef struct {
    char text[240]; // empty when there is nothing to say
} rgd_advice;

// What a run's outcome means, and the mend, in a sentence or two.
rgd_advice rgd_advise(const rgd_problem *problem, const rgd_source *source,
                      const rgd_training *training, int64_t run);
