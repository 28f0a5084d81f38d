#include "cli.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

constexpr int EXIT_RAN = 0;
constexpr int EXIT_FAILED = 1;
constexpr int EXIT_REFUSED = 2;
constexpr int EXIT_INTERRUPTED = 130;

static const cli_command COMMANDS[] = {
    {"train", RGD_TRAIN, rgd_train, "Run gradient descent."},
    {"grad", RGD_GRAD, rgd_grad, "Estimate the loss and the gradient at the start."},
    {"sample", RGD_SAMPLE, rgd_sample, "Write the data set as .npy files."},
    {"sweep", RGD_SWEEP, rgd_sweep, "Train on fresh problems over a grid of options."},
    {"fit", RGD_FIT, rgd_fit, "Find the best fit of a neuron to your table FILE.", "data"},
    {"reproduce", RGD_REPRODUCE, rgd_reproduce,
     "Test the claims of the two papers: NAME, all or --list.", "experiment"},
    {"hardness", RGD_HARDNESS, rgd_hardness,
     "Turn the 3SAT formula FILE.cnf into a ConvNet's training set.", "formula"},
    {"check", RGD_CHECK, rgd_check, "Hold every back end against the reference."},
    {"bench", RGD_BENCH, rgd_bench, "Measure throughput, beside the hardware's ceiling."},
    {"info", RGD_INFO, rgd_info, "Show the version, the build and the devices."},
    {},
};

static void print_overview(FILE *stream) {
    fputs("Usage: relugd COMMAND [OPTION...]\n"
          "Gradient descent on teacher-student ReLU problems, on a GPU or the CPU.\n\n",
          stream);
    for (const cli_command *command = COMMANDS; command->name; command++)
        fprintf(stream, "  %-10s %s\n", command->name, command->summary);
    fputs("\nrelugd COMMAND --help lists a command's options. To begin with:\n"
          "  relugd train --dim 4096 --samples 8d\n",
          stream);
}

// With a crew, it ends them all.
static int complain(const rgd_error *error, const cli_crew *crew) {
    const int code = error->status == RGD_BAD_INPUT     ? EXIT_REFUSED
                     : error->status == RGD_INTERRUPTED ? EXIT_INTERRUPTED
                                                        : EXIT_FAILED;
    if (crew)
        crew->abort(&crew->team, error->message, code);
    fprintf(stderr, "relugd: %s\n", error->message);
    return code;
}

static int run(const cli_command *command, const cli_request *request, const cli_crew *crew) {
    const bool leads = !crew || crew->team.rank == 0;
    cli_display display;
    const rgd_observer observer = cli_observe(&display, request->quiet || !leads);
    rgd_report *report;
    rgd_error error;
    const rgd_status status = command->run(request->settings, &observer, &report, &error);
    cli_clear_bar(&display);
    if (report && leads && request->json)
        puts(rgd_report_json(report));
    else if (report && leads)
        fputs(rgd_report_text(report), stdout);
    const bool all_know = status == RGD_OK || (status == RGD_INTERRUPTED && report);
    const bool holds = report && rgd_report_holds(report);
    rgd_report_destroy(report);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "relugd: cannot write the results: %s\n", strerror(errno));
        return EXIT_FAILED;
    }
    if (status != RGD_OK)
        return all_know && !leads ? EXIT_RAN : complain(&error, all_know ? nullptr : crew);
    return holds ? EXIT_RAN : EXIT_FAILED;
}

static int parse_and_run(const cli_command *command, int argc, char **argv, const cli_crew *crew) {
    const bool leads = !crew || crew->team.rank == 0;
    const bool shared = crew && command->id & (RGD_TRAIN | RGD_GRAD | RGD_SWEEP | RGD_FIT);
    cli_request request = {.settings = rgd_settings_create(), .silent = !leads};
    rgd_error error = {RGD_FAILURE, "out of memory"};
    int code = EXIT_RAN;
    if (!request.settings || cli_parse(command, argc, argv, &request, &error) != RGD_OK ||
        (shared && rgd_set_team(request.settings, &crew->team, &error) != RGD_OK)) {
        code = complain(&error, crew);
    } else if (!request.helped && (shared || leads)) {
        code = run(command, &request, shared ? crew : nullptr);
    }
    rgd_settings_destroy(request.settings);
    return code;
}

int cli_main(int argc, char **argv, const cli_crew *crew) {
    for (const cli_command *command = COMMANDS; command->name && argc > 1; command++)
        if (strcmp(argv[1], command->name) == 0)
            return parse_and_run(command, argc - 1, argv + 1, crew);
    if (crew && crew->team.rank > 0)
        return EXIT_RAN;
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_REFUSED;
    }
    const char *word = argv[1];
    if (strcmp(word, "--version") == 0) {
        printf("relugd %s\n", rgd_version());
    } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 ||
               strcmp(word, "help") == 0) {
        print_overview(stdout);
    } else {
        fprintf(stderr, "relugd: unknown command '%s': see relugd --help\n", word);
        return EXIT_REFUSED;
    }
    return EXIT_RAN;
}
