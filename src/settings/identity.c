#include "settings/identity.h"

#include "base/error.h"
#include "base/portable.h"

#include <string.h>

json_t *rgd_identity(const rgd_settings *settings) {
    static const char *const FREE[] = {"out", "plot",    "force",  "resume", "checkpoint_every",
                                       "isa", "threads", "memory", "trials", "x",
                                       "y",   "data",    "label"};
    json_t *given = rgd_given_json(settings);
    for (int i = 0; i < RGD_LENGTH(FREE); i++)
        json_object_del(given, FREE[i]);
    if (settings->supply) // what counts is the values, wherever they are now
        json_object_set_new(given, "data", json_sprintf("%016lx", settings->fingerprint));
    // Of the devices, only the reference changes the defaults.
    const char *device = json_string_value(json_object_get(given, "device"));
    if (device && strcmp(device, "reference") != 0)
        json_object_del(given, "device");

    // Spelling a default out changes nothing, except that giving a bias a value turns biases on.
    const rgd_settings defaults = rgd_default_settings();
    json_t *initial = rgd_settings_json(&defaults, ~0U);
    const rgd_option *option;
    for (size_t i = 0; (option = rgd_option_at(i)); i++)
        if (option->initial && !strstr(option->name, "_bias") &&
            json_equal(json_object_get(given, option->name),
                       json_object_get(initial, option->name)))
            json_object_del(given, option->name);
    json_decref(initial);
    return given;
}

// The first option that has another value in `other`, or none there.
static const char *first_difference(json_t *one, const json_t *other) {
    const char *name;
    json_t *value;
    json_object_foreach(one, name, value) {
        if (!json_equal(value, json_object_get(other, name)))
            return name;
    }
    return nullptr;
}

rgd_status rgd_match_identity(json_t *saved, const rgd_settings *settings, const char *path,
                              rgd_error *error) {
    json_t *now = rgd_identity(settings);
    const char *changed = first_difference(saved, now);
    changed = changed ? changed : first_difference(now, saved);
    const bool other_data = changed && strcmp(changed, "data") == 0;
    const rgd_status status =
        other_data ? RGD_REFUSE(error,
                                "the data are not those that %s was made with: give the same, or "
                                "use another --out",
                                path)
        : changed  ? RGD_REFUSE(
                         error,
                         "%s is not as it was given for %s: give it as before, or use another --out",
                         rgd_spell(changed).text, path)
                   : RGD_OK;
    json_decref(now);
    return status;
}
