// What a saved run or sweep must have in common with the settings that resume it.
#pragma once

#include "settings/settings.h"

// The options that were given, less those that change no result.
json_t *rgd_identity(const rgd_settings *settings);

// Refuses, by name, the first option that is not as it was in the identity saved at `path`.
rgd_status rgd_match_identity(json_t *saved, const rgd_settings *settings, const char *path,
                              rgd_error *error);
