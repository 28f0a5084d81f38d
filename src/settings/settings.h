#pragma once

#include "settings/options.h"
#include "settings/values.h"

enum { RGD_GAUSSIAN, RGD_BALL };
enum {
    RGD_SOURCE_AUTO,
    RGD_SOURCE_STORED,
    RGD_SOURCE_REGENERATED,
    RGD_SOURCE_LAZY,
    RGD_SOURCE_POPULATION
};

enum { RGD_SLEEP_AUTO, RGD_SLEEP_ON, RGD_SLEEP_OFF };

#define RGD_VALUE_FIELD(name, kind, ...) rgd_##kind name;
#define RGD_GIVEN_FIELD(name, ...) bool name;

// A plain copy borrows the original's vectors and paths.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is that of the help
struct rgd_settings {
    RGD_OPTIONS(RGD_VALUE_FIELD)
    struct {
        RGD_OPTIONS(RGD_GIVEN_FIELD)
    } given;
    rgd_team team; // all zeros for one process
    bool keeps_output;

    // Set in a command's own copy, once it has loaded the data that the options name.
    const struct rgd_supply *supply;
    int gpu;              // as in rgd_engine
    uint64_t fingerprint; // of the values, if there is a folder to resume in
};

// Whether this is the process that writes files.
static inline bool rgd_leads(const rgd_settings *settings) {
    return settings->team.rank == 0;
}

// The defaults, which own no memory.
rgd_settings rgd_default_settings();

// Refuses an option that was given and that `command` would ignore.
rgd_status rgd_refuse_unused(const rgd_settings *settings, rgd_command command,
                             const char *command_name, rgd_error *error);

// Every option that `command` takes; null where it does not apply.
json_t *rgd_settings_json(const rgd_settings *settings, rgd_command command);

// Only the options that were given.
json_t *rgd_given_json(const rgd_settings *settings);

// By a name with '-' or '_'.
rgd_status rgd_find_option(const char *name, const rgd_option_row **row, rgd_error *error);
bool rgd_is_given(const rgd_settings *settings, const rgd_option_row *row);
// The option takes its value from `from`, borrowing any memory.
void rgd_borrow_option(rgd_settings *settings, const rgd_settings *from, const rgd_option_row *row);

// An option's name as the command line spells it.
typedef struct {
    char text[48];
} rgd_spelling;
rgd_spelling rgd_spell(const char *name);
