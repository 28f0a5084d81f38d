#include "cli.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

constexpr int BAR_WIDTH = 20;
constexpr double SECONDS_PER_FRAME = 0.1;

static volatile sig_atomic_t stop_requested;

static double now() {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// A step may take long, so a second Ctrl-C ends the process there and then. One that follows the
// first within a second does not count: `timeout` and schedulers send one request twice.
static void request_stop(int number) {
    static double first_time;
    if (!stop_requested) {
        first_time = now();
        stop_requested = 1;
    } else if (number == SIGINT && now() - first_time > 1) {
        _exit(128 + SIGINT);
    }
}

void cli_clear_bar(cli_display *display) {
    if (display->bar_shown)
        fputs("\r\033[K", stderr);
    display->bar_shown = false;
}

static void show_note(void *context, const char *line) {
    cli_clear_bar(context);
    fprintf(stderr, "%s\n", line);
}

static void draw_bar(cli_display *display, const rgd_progress *progress, double elapsed) {
    const double done = (double)progress->done, total = fmax(1, (double)progress->total);
    const double left = elapsed * (total - done) / (done - (double)display->done_at_start);
    char bar[BAR_WIDTH + 1] = "", detail[48], wait[32] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i + 1 <= BAR_WIDTH * done / total ? '#' : '.';
    if (isnan(progress->loss))
        snprintf(detail, sizeof detail, "%.0f%%", 100 * done / total);
    else
        snprintf(detail, sizeof detail, "step %ld, loss %.2e", progress->done, progress->loss);
    if (isfinite(left))
        snprintf(wait, sizeof wait, ", %.0f %s left",
                 left < 120    ? ceil(left)
                 : left < 7200 ? left / 60
                               : left / 3600,
                 left < 120    ? "s"
                 : left < 7200 ? "min"
                               : "h");
    fprintf(stderr, "\r%s [%s] %s%s\033[K", progress->phase, bar, detail, wait);
    display->bar_shown = true;
}

static bool show_progress(void *context, const rgd_progress *progress) {
    cli_display *display = context;
    if (display->terminal) {
        const double time = now();
        if (strcmp(progress->phase, display->phase) != 0) {
            display->phase = progress->phase;
            display->phase_began = display->last_drawn = time;
            display->done_at_start = progress->done;
        }
        if (time - display->last_drawn >= SECONDS_PER_FRAME) {
            display->last_drawn = time;
            draw_bar(display, progress, time - display->phase_began);
        }
    }
    return !stop_requested;
}

rgd_observer cli_observe(cli_display *display, bool quiet) {

    const struct sigaction action = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    *display = (cli_display){.terminal = !quiet && isatty(STDERR_FILENO), .phase = ""};
    return (rgd_observer){quiet ? nullptr : show_note, show_progress, display, show_note};
}
