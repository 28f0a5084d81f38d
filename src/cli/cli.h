// The command line. It knows the library through the public header alone.
#pragma once

#include <relugd/relugd.h>

typedef struct {
    const char *name;
    rgd_command id;
    rgd_command_function *run;
    const char *summary;
    const char *operand; // the option that a bare word sets, if any
} cli_command;

typedef struct {
    rgd_settings *settings;
    bool silent; // prints no help
    bool json, quiet, helped, has_operand;
} cli_request;

// argv[0] is the command's name. Prints the help if it is asked for.
rgd_status cli_parse(const cli_command *command, int argc, char **argv, cli_request *request,
                     rgd_error *error);

// Notes and the progress bar, on standard error.
typedef struct {
    bool terminal, bar_shown;
    const char *phase;
    double phase_began, last_drawn;
    int64_t done_at_start;
} cli_display;

// The observer cancels once SIGINT or SIGTERM has arrived.
rgd_observer cli_observe(cli_display *display, bool quiet);
void cli_clear_bar(cli_display *display);

// Several processes that run the command line together.
typedef struct {
    rgd_team team;
    // For a failure that the others may know nothing of. Does not return.
    void (*abort)(const rgd_team *team, const char *message, int status);
} cli_crew;

// Returns the exit status. The crew may be null.
int cli_main(int argc, char **argv, const cli_crew *crew);
