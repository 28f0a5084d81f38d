#include "study/sweep/summary.h"

#include "base/portable.h"
#include "base/sort.h"
#include "io/table.h"

#include <stdlib.h>

// Of one of a run's doubles, over a cell. A run that diverged counts as the worst, and any other
// that lacks the value is left out.
static double median_of(const rgd_sweep_state *sweep, int64_t cell, size_t field, double *scratch) {
    int64_t count = 0;
    for (int64_t trial = 0; trial < sweep->trials; trial++)
        for (int64_t i = 0; i < sweep->cells[cell].runs && rgd_trial_is_done(sweep, cell, trial);
             i++) {
            const rgd_run *run = rgd_trial_runs(sweep, cell, trial) + i;
            const double value = *(const double *)((const char *)run + field);
            scratch[count] = isnan(value) ? INFINITY : value;
            count += !isnan(value) || run->stop == RGD_STOP_DIVERGED;
        }
    return rgd_median(scratch, count);
}

static rgd_cell_summary summarise_cell(const rgd_sweep_state *sweep, int64_t cell, double *steps) {
    rgd_cell_summary s = {.has_verdict =
                              !sweep->grid.base->supply || sweep->cells[cell].has_errors};
    for (int64_t trial = 0; trial < sweep->trials; trial++) {
        if (!rgd_trial_is_done(sweep, cell, trial))
            continue;
        s.trials++;
        const rgd_run *run = rgd_trial_runs(sweep, cell, trial);
        for (int64_t i = 0; i < sweep->cells[cell].runs; i++, run++, s.runs++) {
            s.stops[run->stop]++;
            s.has_verdict &= run->has_verdict;
            s.recovered += run->recovered;
            s.unfinished += !run->recovered && run->stop >= RGD_STOP_MAX_STEPS;
            steps[s.runs] = (double)run->steps;
        }
    }
    s.failed = s.runs - s.recovered - s.unfinished;
    // A trial's runs share their data, so only trials count as independent.
    s.rate = rgd_wilson_of_rate((double)s.recovered / (double)s.runs, (double)s.trials,
                                RGD_Z_TWO_SIDED_95);
    if (!s.has_verdict)
        s.rate = (rgd_interval){NAN, NAN, NAN};
    s.median_steps = rgd_median(steps, s.runs);
    s.median_error = sweep->cells[cell].has_errors
                         ? median_of(sweep, cell, offsetof(rgd_run, error), steps)
                         : NAN;
    s.median_loss = median_of(sweep, cell, offsetof(rgd_run, loss), steps);
    s.median_population_loss =
        sweep->cells[cell].has_tests
            ? median_of(sweep, cell, offsetof(rgd_run, population_loss), steps)
            : NAN;
    return s;
}

rgd_cell_summary *rgd_summarise(const rgd_sweep_state *sweep) {
    double *scratch = malloc((size_t)sweep->run_count * sizeof *scratch);
    rgd_cell_summary *cells = scratch ? malloc((size_t)sweep->grid.cells * sizeof *cells) : nullptr;
    for (int64_t cell = 0; cell < sweep->grid.cells && cells; cell++)
        cells[cell] = summarise_cell(sweep, cell, scratch);
    free(scratch);
    return cells;
}

bool rgd_has_rates(const rgd_sweep_state *sweep, const rgd_cell_summary *cells) {
    for (int64_t cell = 0; cell < sweep->grid.cells; cell++)
        if (cells[cell].has_verdict)
            return true;
    return false;
}

static void write_count(FILE *csv, int64_t count, bool is_known) {
    fputc(',', csv);
    if (is_known)
        fprintf(csv, "%ld", count);
}

rgd_status rgd_tabulate_cells(FILE *csv, const rgd_sweep_state *sweep,
                              const rgd_cell_summary *cells, rgd_error *) {
    rgd_write_axis_names(csv, &sweep->grid);
    fputs("cell,trials,recovered,unfinished,failed,rate,rate_low,rate_high,median_steps,median_"
          "error,median_loss,median_population_loss",
          csv);
    for (rgd_stop stop = RGD_STOP_FITTED; stop < RGD_STOP_INTERRUPTED; stop++)
        fprintf(csv, ",%s", rgd_stop_name(stop));
    for (int64_t cell = 0; cell < sweep->grid.cells; cell++) {
        const rgd_cell_summary *s = &cells[cell];
        fputc('\n', csv);
        rgd_write_axis_values(csv, sweep, cell);
        fprintf(csv, "%ld,%ld", cell, s->trials);
        write_count(csv, s->recovered, s->has_verdict);
        write_count(csv, s->unfinished, true);
        write_count(csv, s->failed, s->has_verdict);
        const double numbers[] = {s->rate.rate,
                                  s->rate.low,
                                  s->rate.high,
                                  s->median_steps,
                                  s->median_error,
                                  s->median_loss,
                                  s->median_population_loss};
        for (int i = 0; i < RGD_LENGTH(numbers); i++)
            fprintf(csv, ",%s", isnan(numbers[i]) ? "" : rgd_exact(numbers[i]).text);
        for (rgd_stop stop = RGD_STOP_FITTED; stop < RGD_STOP_INTERRUPTED; stop++)
            fprintf(csv, ",%ld", s->stops[stop]);
    }
    fputc('\n', csv);
    return RGD_OK;
}
