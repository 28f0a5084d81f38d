// argp's options, built from the library's table.
#include "cli.h"

#include <argp.h>
#include <string.h>

enum { MOST_OPTIONS = 96, FIRST_KEY = 256, KEY_JSON = FIRST_KEY + MOST_OPTIONS, KEY_QUIET };

typedef struct {
    const cli_command *command;
    cli_request *request;
    rgd_error *error;
    struct argp_option options[2 * MOST_OPTIONS];
    char names[MOST_OPTIONS][32], helps[MOST_OPTIONS][320];
} parser;

static void build_options(parser *p) {
    struct argp_option *next = p->options;
    const char *group = "";
    const rgd_option *option;
    for (int i = 0; (option = rgd_option_at((size_t)i)); i++) {
        // The others stay, hidden, so that the library can say why it refuses them.
        const bool shown = option->commands & p->command->id;
        if (shown && strcmp(option->group, group) != 0)
            *next++ = (struct argp_option){.doc = group = option->group};
        snprintf(p->names[i], sizeof p->names[i], "%s", option->name);
        for (char *underscore; (underscore = strchr(p->names[i], '_'));)
            *underscore = '-';
        const bool has_default = option->initial && option->argument;
        snprintf(p->helps[i], sizeof p->helps[i], has_default ? "%s (default: %s)" : "%s",
                 option->help, option->initial);
        *next++ = (struct argp_option){p->names[i],      FIRST_KEY + i,
                                       option->argument, shown ? 0 : OPTION_HIDDEN,
                                       p->helps[i],      0};
    }
    if (strcmp(group, "Output") != 0)
        *next++ = (struct argp_option){.doc = "Output"};
    *next++ = (struct argp_option){"json", KEY_JSON, .doc = "print the results as JSON"};
    *next++ = (struct argp_option){"quiet", KEY_QUIET, .doc = "print no plan and no progress"};
    *next = (struct argp_option){"help", 'h', .doc = "print this help"};
}

static error_t refuse(const parser *p, const char *problem, const char *word) {
    if (p->error->status == RGD_OK) {
        p->error->status = RGD_BAD_INPUT;
        snprintf(p->error->message, sizeof p->error->message, "%s '%.*s': see relugd %s --help",
                 problem, (int)strcspn(word, "\r\n"), word, p->command->name);
    }
    return EINVAL;
}

static const struct argp_option *option_spelled(const parser *p, const char *word) {
    for (const struct argp_option *option = p->options; option->doc; option++)
        if (option->name && strncmp(word, "--", 2) == 0 &&
            strcspn(word + 2, "=") == strlen(option->name) &&
            strncmp(word + 2, option->name, strlen(option->name)) == 0)
            return option;
    return nullptr;
}

static error_t take(int key, char *value, struct argp_state *state) {
    parser *p = state->input;
    const char *last = state->argv[state->next > 1 ? state->next - 1 : state->argc > 1];
    if (key >= FIRST_KEY && key < FIRST_KEY + MOST_OPTIONS) {
        // getopt takes any unique prefix, but --step must not quietly mean --steps.
        const char *word = value == last ? state->argv[state->next - 2] : last;
        if (!option_spelled(p, word))
            return refuse(p, "unknown option", word);
        const char *name = p->names[key - FIRST_KEY];
        return rgd_set(p->request->settings, name, value ? value : "true", p->error) ? EINVAL : 0;
    }
    switch (key) {
    case KEY_JSON:
        p->request->json = true;
        return 0;
    case KEY_QUIET:
        p->request->quiet = true;
        return 0;
    case 'h':
        p->request->helped = true;
        return 0;
    case ARGP_KEY_ARG:
        if (!p->command->operand || p->request->has_operand)
            return refuse(p, "unexpected word", value);
        p->request->has_operand = true;
        return rgd_set(p->request->settings, p->command->operand, value, p->error) ? EINVAL : 0;
    case ARGP_KEY_ERROR: {
        const struct argp_option *option = option_spelled(p, last);
        return refuse(p,
                      !option       ? "unknown option"
                      : option->arg ? "a value must follow"
                                    : "no value may follow the flag in",
                      last);
    }
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

rgd_status cli_parse(const cli_command *command, int argc, char **argv, cli_request *request,
                     rgd_error *error) {
    static parser p; // too large for the stack's comfort
    p = (parser){.command = command, .request = request, .error = error};
    build_options(&p);
    const struct argp argp = {.options = p.options, .parser = take, .doc = command->summary};
    error->status = RGD_OK;
    argp_parse(&argp, argc, argv, ARGP_SILENT | ARGP_IN_ORDER, nullptr, &p);
    if (error->status == RGD_OK && request->helped && !request->silent) {
        char usage[64];
        snprintf(usage, sizeof usage, "relugd %s", command->name);
        argp_help(&argp, stdout, ARGP_HELP_SHORT_USAGE | ARGP_HELP_DOC | ARGP_HELP_LONG, usage);
    }
    return error->status;
}
