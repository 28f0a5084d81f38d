#include "base/machine.h"
#include "base/observer.h"
#include "command/job.h"
#include "io/json.h"
#include "io/output.h"
#include "study/sweep/summary.h"

static json_t *cell_json(const rgd_grid *grid, int64_t cell, const rgd_cell_summary *s) {
    json_t *values = json_object(), *stops = json_object();
    for (int axis = 0; axis < grid->axis_count; axis++) {
        json_t *given = rgd_given_json(rgd_grid_value(grid, cell, axis)->settings);
        json_object_update(values, given);
        json_decref(given);
    }
    for (rgd_stop stop = RGD_STOP_FITTED; stop < RGD_STOP_INTERRUPTED; stop++)
        json_object_set_new(stops, rgd_stop_name(stop), json_integer(s->stops[stop]));
    return json_pack(
        "{so sI so sI so so so so so so so so so}", "values", values, "trials",
        (json_int_t)s->trials, "recovered",
        s->has_verdict ? json_integer(s->recovered) : json_null(), "unfinished",
        (json_int_t)s->unfinished, "failed", s->has_verdict ? json_integer(s->failed) : json_null(),
        "rate", rgd_json_number(s->rate.rate), "rate_low", rgd_json_number(s->rate.low),
        "rate_high", rgd_json_number(s->rate.high), "median_steps",
        rgd_json_number(s->median_steps), "median_error", rgd_json_number(s->median_error),
        "median_loss", rgd_json_number(s->median_loss), "median_population_loss",
        rgd_json_number(s->median_population_loss), "stops", stops);
}

typedef struct {
    int name_width;
    bool rates, errors, tests;
} columns;

static void write_heading(FILE *prose, columns shown) {
    fprintf(prose, "%*s", shown.name_width, "");
    if (shown.rates)
        fprintf(prose, " %11s %13s", "recovered", "95% interval");
    else
        fprintf(prose, " %13s", "loss");
    fprintf(prose, " %9s%s%s  stops\n", "steps", shown.errors ? "     error" : "",
            shown.tests ? " test loss" : "");
}

static void write_median(FILE *prose, double value) {
    if (isnan(value))
        fprintf(prose, "%9s ", "");
    else
        fprintf(prose, "%9.2g ", value);
}

static void write_cell(FILE *prose, const char *name, columns shown, const rgd_cell_summary *s) {
    fprintf(prose, "%-*s", shown.name_width, name);
    if (s->has_verdict)
        fprintf(prose, " %5ld/%-5ld", s->recovered, s->runs);
    if (s->runs == 0) {
        fputc('\n', prose);
        return;
    }
    if (s->has_verdict)
        fprintf(prose, " %4.0f%% to %3.0f%%", 100 * s->rate.low, 100 * s->rate.high);
    else if (shown.rates)
        fprintf(prose, " %25s", "");
    else
        fprintf(prose, " %13.7g", s->median_loss);
    fprintf(prose, " %9.0f ", s->median_steps);
    if (shown.errors)
        write_median(prose, s->median_error);
    if (shown.tests)
        write_median(prose, s->median_population_loss);
    for (rgd_stop stop = RGD_STOP_FITTED; stop < RGD_STOP_INTERRUPTED; stop++)
        if (s->stops[stop])
            fprintf(prose, " %ld %s", s->stops[stop], rgd_stop_name(stop));
    fputc('\n', prose);
}

static void fill_report(rgd_job *job, const rgd_sweep_state *sweep, const rgd_cell_summary *cells) {
    rgd_report *report = job->report;
    const rgd_grid *grid = &sweep->grid;
    int width = 0;
    for (int64_t cell = 0; cell < grid->cells; cell++)
        width = (int)rgd_max(width, snprintf(nullptr, 0, "%s", rgd_name_cell(grid, cell, -1).text));
    const columns shown = {width, rgd_has_rates(sweep, cells), sweep->has_errors, sweep->has_tests};
    write_heading(report->prose, shown);
    json_t *list = json_array();
    int64_t unfinished = 0;
    for (int64_t cell = 0; cell < grid->cells; cell++) {
        write_cell(report->prose, rgd_name_cell(grid, cell, -1).text, shown, &cells[cell]);
        json_array_append_new(list, cell_json(grid, cell, &cells[cell]));
        unfinished += cells[cell].unfinished;
    }
    const double seconds = rgd_seconds() - job->started;
    const int64_t trials = grid->cells * sweep->trials;
    fprintf(report->prose, "%ld of %ld trials are done, after %.3g s. %s are medians.\n",
            sweep->trials_done, trials, seconds, shown.rates ? "Steps and errors" : "The figures");
    if (unfinished > 0)
        fprintf(report->prose, "%ld run%s out of steps, which is not a failure: raise --steps.\n",
                unfinished, unfinished == 1 ? " ran" : "s ran");
    if (sweep->trials_done < trials && job->given->out)
        fputs("Add --resume to the same command to carry on.\n", report->prose);

    rgd_report_put(report, "version", json_string(rgd_version()));
    rgd_report_put(report, "settings", rgd_given_json(job->given));
    rgd_report_put(report, "seconds", json_real(seconds));
    rgd_report_put(report, "cells", list);
    job->has_results = true;
}

static rgd_status keep_outputs(const rgd_job *job, const rgd_sweep_state *sweep,
                               const rgd_cell_summary *cells) {
    FILE *trials = rgd_report_add_file(job->report, "trials.csv");
    FILE *table = rgd_report_add_file(job->report, "cells.csv");
    FILE *plot = rgd_report_add_file(job->report, "plot.svg");
    if (!trials || !table || !plot)
        return RGD_NO_MEMORY(job->error);
    rgd_write_trials(trials, sweep);
    RGD_TRY(rgd_tabulate_cells(table, sweep, cells, job->error));
    return rgd_plot_cells(plot, sweep, cells, job->error);
}

static rgd_status save(const char *folder, const char *name, rgd_cells_writer *writer,
                       const rgd_sweep_state *sweep, const rgd_cell_summary *cells,
                       rgd_error *error) {
    rgd_file file;
    RGD_TRY(rgd_file_begin(&file, folder, name, error));
    const rgd_status status = writer(file.stream, sweep, cells, error);
    if (status == RGD_OK)
        return rgd_file_commit(&file, error);
    rgd_file_abandon(&file);
    return status;
}

static rgd_status write_outputs(const rgd_job *job, rgd_sweep_state *sweep,
                                const rgd_cell_summary *cells) {
    const rgd_settings *s = job->given;
    if (s->keeps_output)
        RGD_TRY(keep_outputs(job, sweep, cells));
    if (s->out) {
        RGD_TRY(rgd_journal_close(sweep, job->error));
        RGD_TRY(save(s->out, "cells.csv", rgd_tabulate_cells, sweep, cells, job->error));
        RGD_TRY(save(s->out, "plot.svg", rgd_plot_cells, sweep, cells, job->error));
    }
    return s->plot ? save(nullptr, s->plot, rgd_plot_cells, sweep, cells, job->error) : RGD_OK;
}

static rgd_status run_sweep(rgd_job *job, rgd_sweep_state *sweep) {
    const rgd_settings *s = job->given;
    RGD_TRY(rgd_sweep_open(sweep, s, job->observer, job->error));
    RGD_TRY(rgd_job_prepare_output(job));
    if (s->out && rgd_leads(s))
        RGD_TRY(rgd_journal_open(sweep, job->error));
    const int64_t cell_count = sweep->grid.cells;
    rgd_note(job->observer, "%ld cell%s of %ld trial%s on the %s%s", cell_count,
             cell_count == 1 ? "" : "s", sweep->trials, sweep->trials == 1 ? "" : "s",
             sweep->cells[0].on_gpu ? "GPU" : "CPU", sweep->trials_done > 0 ? ", resumed" : "");

    const rgd_status ran = rgd_sweep_run(sweep, job->observer, job->error);
    rgd_cell_summary *cells = rgd_summarise(sweep);
    if (!cells)
        return RGD_NO_MEMORY(job->error);
    fill_report(job, sweep, cells);
    const rgd_status wrote = rgd_leads(s) ? write_outputs(job, sweep, cells) : RGD_OK;
    free(cells);
    return wrote != RGD_OK ? wrote : ran;
}

static rgd_status sweep(rgd_job *job) {
    rgd_sweep_state state;
    const rgd_status status = run_sweep(job, &state);
    rgd_sweep_close(&state);
    return status;
}

RGD_DEFINE_COMMAND(sweep, RGD_SWEEP, sweep)
