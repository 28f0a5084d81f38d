#include "study/sweep/sweep.h"

#include "base/error.h"
#include "io/output.h"
#include "io/table.h"
#include "settings/identity.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr int FORMAT = 2;

// ---- Rows ----

void rgd_write_axis_names(FILE *csv, const rgd_grid *grid) {
    for (const rgd_axis *axis = grid->axes; axis < grid->axes + grid->axis_count; axis++)
        fprintf(csv, "%s,%s", axis->row->option.name, axis->per_dim ? "samples_per_dim," : "");
}

void rgd_write_axis_values(FILE *csv, const rgd_sweep_state *sweep, int64_t cell) {
    for (int axis = 0; axis < sweep->grid.axis_count; axis++) {
        const rgd_axis_value *value = rgd_grid_value(&sweep->grid, cell, axis);
        if (sweep->grid.axes[axis].per_dim)
            fprintf(csv, "%ld,%s,", sweep->cells[cell].samples, rgd_exact(value->number).text);
        else
            fprintf(csv, "%s,", value->text);
    }
}

static void write_trial(FILE *csv, const rgd_sweep_state *sweep, int64_t cell, int64_t trial) {
    const int64_t seed = rgd_trial_settings(&sweep->grid, cell, trial).seed;
    const rgd_run *run = rgd_trial_runs(sweep, cell, trial);
    for (int64_t i = 0; i < sweep->cells[cell].runs; i++, run++) {
        const char *verdict = !run->has_verdict ? "" : run->recovered ? "1" : "0";
        rgd_write_axis_values(csv, sweep, cell);
        fprintf(csv, "%ld,%ld,%ld,%ld,%s,%ld,%s,%s,%s,%s\n", cell, trial, i, seed,
                rgd_stop_name(run->stop), run->steps, rgd_exact(run->loss).text,
                rgd_exact(run->error).text, verdict,
                isnan(run->population_loss) ? "" : rgd_exact(run->population_loss).text);
    }
}

// The fields that follow the axes'. Format 1 lacks the last.
static const char HEADER_END[] = "cell,trial,run,seed,stop,steps,loss,error,recovered";
enum { CELL, TRIAL, RUN, SEED, STOP, STEPS, LOSS, ERROR, RECOVERED, POPULATION_LOSS, FIELDS };

void rgd_write_trials(FILE *csv, const rgd_sweep_state *sweep) {
    rgd_write_axis_names(csv, &sweep->grid);
    fprintf(csv, "%s,population_loss\n", HEADER_END);
    for (int64_t cell = 0; cell < sweep->grid.cells; cell++)
        for (int64_t trial = 0; trial < sweep->trials; trial++)
            if (rgd_trial_is_done(sweep, cell, trial))
                write_trial(csv, sweep, cell, trial);
}

static rgd_status write_all(const rgd_sweep_state *sweep, rgd_file *file, rgd_error *error) {
    RGD_TRY(rgd_file_begin(file, sweep->grid.base->out, "trials.csv", error));
    rgd_write_trials(file->stream, sweep);
    return rgd_file_commit(file, error);
}

// ---- Reading them back ----

static bool read_row(rgd_sweep_state *sweep, char *line, int count) {
    char *fields[FIELDS] = {[POPULATION_LOSS] = ""};
    double numbers[FIELDS] = {};

    for (int i = count - 1; i >= 0; i--) {
        char *comma = strrchr(line, ','), *end;
        if (!comma && i > 0)
            return false;
        fields[i] = comma ? comma + 1 : line;
        numbers[i] = strtod(fields[i], &end);
        if (i != STOP && (*end || (end == fields[i] && i < RECOVERED)))
            return false;
        if (i != STOP && i < LOSS && !(numbers[i] >= 0 && numbers[i] < 0x1p53))
            return false;
        if (comma)
            *comma = '\0';
    }
    const int64_t cell = (int64_t)numbers[CELL], trial = (int64_t)numbers[TRIAL],
                  run = (int64_t)numbers[RUN];
    rgd_stop stop = RGD_STOP_FITTED;
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): every format has that field
    while (stop < RGD_STOP_INTERRUPTED && strcmp(fields[STOP], rgd_stop_name(stop)) != 0)
        stop++;
    if (stop == RGD_STOP_INTERRUPTED || cell >= sweep->grid.cells || trial >= sweep->trials ||
        run >= sweep->cells[cell].runs ||
        (int64_t)numbers[SEED] != rgd_trial_settings(&sweep->grid, cell, trial).seed)
        return false;
    rgd_trial_runs(sweep, cell, trial)[run] =
        (rgd_run){stop,
                  (int64_t)numbers[STEPS],
                  numbers[LOSS],
                  numbers[ERROR],
                  numbers[RECOVERED] != 0,
                  *fields[RECOVERED] != '\0',
                  *fields[POPULATION_LOSS] ? numbers[POPULATION_LOSS] : NAN};
    return true;
}

// A kill may have cut a trial's rows short. Such a trial is run again.
static void count_whole_trials(rgd_sweep_state *sweep) {
    for (int64_t cell = 0; cell < sweep->grid.cells; cell++)
        for (int64_t trial = 0; trial < sweep->trials; trial++) {
            rgd_run *runs = rgd_trial_runs(sweep, cell, trial);
            for (int64_t run = 1; run < sweep->cells[cell].runs; run++)
                if (runs[run].stop == RGD_RUNNING)
                    runs[0].stop = RGD_RUNNING;
            sweep->trials_done += rgd_trial_is_done(sweep, cell, trial);
        }
}

// A spreadsheet may have added quotes. No field needs them.
static char *bare(char *line) {
    char *kept = line;
    for (const char *c = line; *c; c++)
        if (!strchr("\"\r\n", *c))
            *kept++ = *c;
    *kept = '\0';
    return line;
}

static rgd_status read_rows(rgd_sweep_state *sweep, const char *path, rgd_error *error) {
    int count = FIELDS;
    FILE *csv = fopen(path, "re");
    if (!csv)
        return errno == ENOENT ? RGD_OK
                               : RGD_REFUSE(error, "cannot read %s: %s", path, strerror(errno));
    char *line = nullptr;
    size_t capacity = 0;
    int64_t number = 0;
    bool sound = true;
    // A last line without its end was being written, and is left out.
    for (ssize_t length;
         sound && (length = getline(&line, &capacity, csv)) > 0 && line[length - 1] == '\n';)
        if (++number > 1)
            sound = strspn(line, " \t\r\n") == strlen(line) || read_row(sweep, bare(line), count);
        else if ((sound = strstr(bare(line), HEADER_END)))
            count -= !strstr(line, "population_loss");
    sound &= number > 0 && !ferror(csv);
    free(line);
    fclose(csv);
    if (!sound)
        return RGD_REFUSE(error,
                          "line %ld of %s is not as this sweep wrote it: mend it, or start "
                          "afresh with --force",
                          rgd_max(number, 1), path);
    count_whole_trials(sweep);
    return RGD_OK;
}

// ---- Which sweep they belong to ----

// The axes' values as they were read, since a file may have changed under its name.
static json_t *axes_json(const rgd_grid *grid) {
    json_t *values = json_array();
    for (const rgd_axis *axis = grid->axes; axis < grid->axes + grid->axis_count; axis++)
        for (int64_t i = 0; i < axis->count && axis->row->kind == &rgd_VECTOR_kind; i++)
            json_array_append_new(values, rgd_given_json(axis->values[i].settings));
    return values;
}

static rgd_status match(const rgd_sweep_state *sweep, json_t *saved, const char *path,
                        rgd_error *error) {
    int format = 0;
    json_int_t trials;
    json_t *before;
    if (json_unpack(saved, "{si sI so}", "format", &format, "trials", &trials, "settings",
                    &before) ||
        format < 1 || format > FORMAT)
        return RGD_REFUSE(error,
                          "%s is %s, so the sweep cannot be resumed: start afresh with --force",
                          path, format > FORMAT ? "from a later relugd" : "missing or damaged");
    RGD_TRY(rgd_match_identity(before, sweep->grid.base, path, error));
    json_t *vectors = axes_json(&sweep->grid);
    const bool same_vectors = json_equal(vectors, json_object_get(saved, "vectors"));
    json_decref(vectors);
    if (!same_vectors)
        return RGD_REFUSE(
            error,
            "a file that --vary names has changed since %s: put it back, or use another --out",
            path);
    if (sweep->trials < trials)
        return RGD_REFUSE(error, "--trials was %lld, and fewer would drop rows: give at least that",
                          trials);
    return RGD_OK;
}

static rgd_status take_over(rgd_sweep_state *sweep, rgd_error *error) {
    char manifest[PATH_MAX], rows[PATH_MAX];
    snprintf(manifest, sizeof manifest, "%s/sweep.json", sweep->grid.base->out);
    snprintf(rows, sizeof rows, "%s/trials.csv", sweep->grid.base->out);
    if (access(manifest, F_OK) != 0 && access(rows, F_OK) != 0) // nothing was saved yet
        return RGD_OK;
    json_t *saved = json_load_file(manifest, 0, nullptr);
    const rgd_status status = match(sweep, saved, manifest, error);
    json_decref(saved);
    return status == RGD_OK ? read_rows(sweep, rows, error) : status;
}

static rgd_status write_manifest(const rgd_sweep_state *sweep, rgd_error *error) {
    rgd_file file;
    RGD_TRY(rgd_file_begin(&file, sweep->grid.base->out, "sweep.json", error));
    json_t *manifest =
        json_pack("{si so sI so}", "format", FORMAT, "vectors", axes_json(&sweep->grid), "trials",
                  (json_int_t)sweep->trials, "settings", rgd_identity(sweep->grid.base));
    json_dumpf(manifest, file.stream, JSON_INDENT(2));
    json_decref(manifest);
    fputc('\n', file.stream);
    return rgd_file_commit(&file, error);
}

rgd_status rgd_journal_open(rgd_sweep_state *sweep, rgd_error *error) {
    static const char *const FILES[] = {"sweep.json", "trials.csv", "cells.csv", "plot.svg",
                                        nullptr};
    const rgd_settings *s = sweep->grid.base;
    if (s->resume)
        RGD_TRY(take_over(sweep, error));

    RGD_TRY(rgd_prepare_folder(s->out, FILES, 100 * (double)sweep->run_count, s->force || s->resume,
                               error));
    rgd_remove_files(s->out, FILES + 2); // they describe other rows than there will be
    // Whenever this is cut short, the manifest describes the rows that are there.
    if (s->resume)
        RGD_TRY(write_manifest(sweep, error));
    rgd_file file;
    RGD_TRY(write_all(sweep, &file, error));
    if (!s->resume)
        RGD_TRY(write_manifest(sweep, error));
    sweep->journal = fopen(file.path, "ae");
    if (!sweep->journal)
        return RGD_FAIL(error, RGD_FAILURE, "cannot write %.300s: %s", file.path, strerror(errno));
    return RGD_OK;
}

rgd_status rgd_journal_append(rgd_sweep_state *sweep, int64_t cell, int64_t trial,
                              rgd_error *error) {
    write_trial(sweep->journal, sweep, cell, trial);
    if (fflush(sweep->journal) != 0)
        return RGD_FAIL(error, RGD_FAILURE, "cannot write trials.csv: %s", strerror(errno));
    return RGD_OK;
}

rgd_status rgd_journal_close(rgd_sweep_state *sweep, rgd_error *error) {
    fclose(sweep->journal);
    sweep->journal = nullptr;
    rgd_file file;
    return write_all(sweep, &file, error);
}
