#include "study/sweep/sweep.h"

#include "base/error.h"
#include "descent/geometry.h"
#include "descent/training.h"

#include <stdlib.h>
#include <string.h>

constexpr double MAX_RUNS = 1e7;
// Up to here, trials side by side beat one trial at a time on all the cores or multiprocessors.
constexpr double SMALL_TRIAL_BYTES = 0x1p24;
constexpr int MOST_ABREAST = 1024;

bool rgd_same_engine(const rgd_engine *a, const rgd_engine *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

rgd_status rgd_backend_for(rgd_backend_slot *slot, rgd_engine engine, const rgd_observer *observer,
                           rgd_error *error) {
    if (slot->backend && rgd_same_engine(&slot->asked, &engine))
        return RGD_OK;
    rgd_backend_close(slot->backend);
    *slot = (rgd_backend_slot){nullptr, engine};
    return rgd_backend_open(engine, observer, &slot->backend, error);
}

static rgd_status plan_cell(rgd_sweep_state *sweep, int64_t index, rgd_backend_slot *slot,
                            const rgd_observer *observer, rgd_error *error) {
    const rgd_settings settings = rgd_trial_settings(&sweep->grid, index, 0);
    rgd_problem problem;
    RGD_TRY(rgd_problem_resolve(&problem, &settings, error));
    RGD_TRY(rgd_backend_for(slot, rgd_engine_of(&settings), observer, error));
    rgd_backend *backend = slot->backend;
    RGD_TRY(rgd_problem_adopt_engine(&problem, &backend->engine, error));
    RGD_TRY(rgd_plan_memory(&problem, backend, settings.runs, error));

    const double columns = (double)(settings.runs * rgd_point_length(&problem.data.model));
    const double bytes = rgd_planned_bytes(&problem, backend) + 64 * columns;
    const double room =
        fmin(backend->ops->free_bytes(backend) / 4 / (double)rgd_max(1, settings.team.local_size),
             settings.given.memory ? settings.memory : INFINITY);
    sweep->cells[index] = (rgd_cell){
        .runs = settings.runs,
        .first_run = sweep->run_count,
        .samples = problem.data.samples,
        .engine = slot->asked,
        .abreast =
            bytes > SMALL_TRIAL_BYTES ? 1 : (int64_t)fmax(1, fmin(room / bytes, MOST_ABREAST)),
        .on_gpu = backend->engine.device == RGD_DEVICE_CUDA,
        .has_errors = rgd_weights_compare(&problem.data),
        .has_tests =
            !settings.supply && (settings.noise > 0 || !rgd_weights_compare(&problem.data)),
        .kept = problem.schedule.kept,
        .lazy_directions = problem.lazy_directions,
    };
    sweep->has_errors |= sweep->cells[index].has_errors;
    sweep->has_tests |= sweep->cells[index].has_tests;
    sweep->run_count += sweep->trials * settings.runs;
    return RGD_OK;
}

rgd_status rgd_sweep_open(rgd_sweep_state *sweep, const rgd_settings *settings,
                          const rgd_observer *observer, rgd_error *error) {
    *sweep = (rgd_sweep_state){.trials = settings->trials};
    RGD_TRY(rgd_grid_parse(&sweep->grid, settings, error));
    sweep->cells = malloc((size_t)sweep->grid.cells * sizeof *sweep->cells);
    if (!sweep->cells)
        return RGD_NO_MEMORY(error);

    rgd_backend_slot slot = {};
    rgd_error reason = {RGD_OK};
    int64_t cell = 0;
    while (cell < sweep->grid.cells && (double)sweep->run_count <= MAX_RUNS &&
           plan_cell(sweep, cell, &slot, cell == 0 ? observer : nullptr, &reason) == RGD_OK)
        cell++;
    rgd_backend_close(slot.backend);
    if (reason.status != RGD_OK && sweep->grid.axis_count > 0)
        return RGD_FAIL(error, reason.status, "in the cell %s: %s",
                        rgd_name_cell(&sweep->grid, cell, -1).text, reason.message);
    if (reason.status != RGD_OK)
        return RGD_FAIL(error, reason.status, "%s", reason.message);
    if ((double)sweep->run_count > MAX_RUNS)
        return RGD_REFUSE(error, "a sweep may have up to %g runs in all: lower --trials", MAX_RUNS);
    sweep->runs = calloc((size_t)rgd_max(1, sweep->run_count), sizeof *sweep->runs);
    return sweep->runs ? RGD_OK : RGD_NO_MEMORY(error);
}

void rgd_sweep_close(rgd_sweep_state *sweep) {
    if (sweep->journal)
        fclose(sweep->journal);
    rgd_grid_release(&sweep->grid);
    free(sweep->cells);
    free(sweep->runs);
}
