// What a user's own samples change about a problem.
#pragma once

#include "descent/problem.h"
#include "source/source.h"

static inline bool rgd_names_own_data(const rgd_settings *s) {
    return s->given.x || s->given.y || s->given.data || s->given.label;
}

// Loads what the settings name, points them at it, and has their precision and device follow it.
// `may_stay` lets inputs on a GPU stay there. The supply must be released, whatever it returns.
rgd_status rgd_load_own_data(rgd_supply *supply, rgd_settings *settings, bool may_stay,
                             const rgd_observer *observer, rgd_error *error);
void rgd_supply_release(rgd_supply *supply);

// Changes with any of the values. If the inputs were `lent` on a GPU, wherever they are now, only a
// sample of their rows counts.
rgd_status rgd_fingerprint(const rgd_supply *supply, const rgd_array *lent, uint64_t *hash,
                           rgd_error *error);

// own_curvature.c. Works out the inputs' sigma and curvature, from a source that has just been
// opened.
rgd_status rgd_measure_own_data(rgd_problem *problem, rgd_source *source,
                                const rgd_supply_totals *totals, const rgd_observer *observer,
                                rgd_error *error);
