#include "descent/training.h"

#include "base/error.h"
#include "base/machine.h"
#include "descent/geometry.h"
#include "population/source.h"
#include "source/stored.h"

#include <stdlib.h>

static rgd_status refuse_beyond(double needed, double room, const char *place, const char *mend,
                                rgd_error *error) {
    if (needed <= room)
        return RGD_OK;
    return RGD_REFUSE(error, "this needs %s, but %s %s: lower %s", rgd_size(needed).text, place,
                      rgd_size(room).text, mend);
}

rgd_status rgd_check_memory(const rgd_problem *problem, rgd_backend *backend, int64_t columns,
                            rgd_error *error) {
    const rgd_settings *s = &problem->settings;
    rgd_data_set held = problem->data;
    if (columns == 0)
        held.samples = rgd_stream_block_rows(&held);
    const char *mend = rgd_is_exact(s) ? "--dim or --runs" : "--samples or --dim";
    const double source = rgd_is_exact(s)
                              ? rgd_population_bytes(&held, rgd_population_workers(backend, &held))
                              : rgd_stored_bytes(&held, backend->engine.precision);
    if (s->given.memory)
        RGD_TRY(refuse_beyond(source, s->memory, "--memory allows", mend, error));

    const double vector = (double)((columns + 1) * rgd_column_length(&held.model)) * sizeof(double);
    const double on_host = 3 * vector;                 // the teacher, the starts, the results
    const double working = 1.02 * source + 7 * vector; // the descent's, and partial sums
    const double free_bytes = backend->ops->free_bytes(backend);
    RGD_TRY(rgd_backend_finish(backend, error));
    if (!backend->ops->owns)
        return refuse_beyond(working + on_host, free_bytes, "the free memory is", mend, error);
    RGD_TRY(refuse_beyond(working, free_bytes, "the GPU's free memory is", mend, error));
    return refuse_beyond(on_host, rgd_host_memory(), "the host's free memory is", mend, error);
}

rgd_status rgd_open_source(rgd_problem *problem, rgd_backend *backend, const rgd_observer *observer,
                           rgd_source **source, rgd_error *error) {
    RGD_TRY(rgd_problem_draw_teacher(problem, error));
    if (rgd_is_exact(&problem->settings))
        return rgd_population_source(backend, &problem->data, source, error);
    return rgd_stored_draw(backend, &problem->data, observer, source, error);
}

rgd_status rgd_training_begin(rgd_problem *problem, rgd_source *source, rgd_training *training,
                              rgd_descent *descent, rgd_error *error) {
    const rgd_settings *s = &problem->settings;
    *training = (rgd_training){
        .count = s->runs,
        .runs = calloc((size_t)s->runs, sizeof *training->runs),
        .states = calloc((size_t)s->runs, sizeof *training->states),
        .points = rgd_problem_draw_starts(problem, source->label_energy),
    };
    if (!training->runs || !training->states || !training->points)
        return RGD_NO_MEMORY(error);
    *descent = (rgd_descent){source,
                             {s->lr, s->bias_lr, s->tol, s->steps, NULL},
                             s->runs,
                             training->points,
                             training->states};
    return RGD_OK;
}

void rgd_training_judge(const rgd_problem *problem, rgd_training *training) {
    const rgd_model *model = &problem->data.model;
    for (int64_t i = 0; i < training->count; i++) {
        const rgd_run_state *state = &training->states[i];
        const double distance = rgd_relative_error(model, problem->sigma,
                                                   training->points + i * rgd_column_length(model),
                                                   problem->data.teacher);
        training->runs[i] =
            (rgd_run){state->stop, rgd_steps_taken(state), state->loss, distance,
                      distance < RGD_RECOVERY_ERROR && state->stop != RGD_STOP_NO_SIGNAL};
    }
}

rgd_status rgd_train_runs(rgd_problem *problem, rgd_source *source, const rgd_watcher *watcher,
                          const rgd_observer *observer, rgd_training *training, rgd_error *error) {
    rgd_descent descent;
    RGD_TRY(rgd_training_begin(problem, source, training, &descent, error));
    descent.method.watcher = watcher;
    const rgd_status status = rgd_descend_together(&descent, 1, observer, error);
    rgd_training_judge(problem, training);
    return status;
}

rgd_status rgd_test_runs(const rgd_problem *problem, rgd_training *training, rgd_error *error) {
    training->population_losses = malloc((size_t)training->count * sizeof(double));
    if (!training->population_losses)
        return RGD_NO_MEMORY(error);
    const int64_t length = rgd_column_length(&problem->data.model);
    rgd_population population;
    const rgd_status status = rgd_population_open(&population, &problem->data, 1, error);
    for (int64_t i = 0; i < training->count && status == RGD_OK; i++)
        training->population_losses[i] =
            rgd_population_loss(&population, training->points + i * length);
    rgd_population_close(&population);
    return status;
}

void rgd_training_release(rgd_training *training) {
    free(training->runs);
    free(training->states);
    free(training->points);
    free(training->population_losses);
    *training = (rgd_training){0};
}
