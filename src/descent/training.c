#include "descent/training.h"

#include "base/error.h"
#include "descent/geometry.h"

#include <stdlib.h>

rgd_status rgd_training_begin(rgd_problem *problem, rgd_source *source, rgd_training *training,
                              rgd_descent *descent, rgd_error *error) {
    const rgd_settings *s = &problem->settings;
    *training = (rgd_training){
        .count = s->runs,
        .runs = calloc((size_t)s->runs, sizeof *training->runs),
        .states = calloc((size_t)s->runs, sizeof *training->states),
        .tests = calloc((size_t)s->runs, sizeof *training->tests),
        .points = rgd_problem_draw_starts(problem, source->label_energy),
    };
    if (!training->runs || !training->states || !training->tests || !training->points)
        return RGD_NO_MEMORY(error);
    rgd_problem_set_steps(problem, source->label_energy, training->points);
    *descent = (rgd_descent){source,
                             {s->lr, s->bias_lr, s->tol, s->steps, .window = problem->window,
                              .never_stalls = s->fresh_every > 0, .momentum = s->momentum,
                              .spherical = s->spherical, .averages = s->average,
                              .decay = s->weight_decay, .patient = s->supply && s->supply->scales},
                             s->runs,
                             training->points,
                             training->states};
    return RGD_OK;
}

rgd_status rgd_training_judge(const rgd_problem *problem, rgd_backend *backend, bool wants_tests,
                              rgd_training *training, rgd_error *error) {
    const rgd_data_set *data = &problem->data;
    const bool by_weights = rgd_weights_compare(data);
    const bool has_verdict = data->noise == 0 && (by_weights || !data->supply);
    double label_energy = NAN;
    for (int64_t i = 0; i < training->count; i++)
        training->tests[i] = (rgd_test_error){NAN, NAN};
    if (!data->supply && (wants_tests || !has_verdict || !by_weights))
        RGD_TRY(rgd_find_test_errors(backend, data, training->points, training->count,
                                     training->tests, &label_energy, error));
    for (int64_t i = 0; i < training->count; i++) {
        const rgd_run_state *state = &training->states[i];
        const double distance = rgd_error_of(data, problem->sigma,
                                             training->points + i * rgd_point_length(&data->model));
        const double miss =
            by_weights ? distance : sqrt(2 * training->tests[i].loss / label_energy);
        training->runs[i] =
            (rgd_run){state->stop,
                      rgd_steps_taken(state),
                      fabs(state->loss),
                      fabs(distance), // a NaN may have a sign
                      has_verdict && miss < RGD_RECOVERY_ERROR && state->stop != RGD_STOP_NO_SIGNAL,
                      has_verdict,
                      fabs(training->tests[i].loss)};
    }
    return RGD_OK;
}

rgd_status rgd_train_runs(rgd_problem *problem, rgd_source *source, const rgd_watcher *watcher,
                          const rgd_observer *observer, rgd_training *training, rgd_error *error) {
    rgd_descent descent;
    RGD_TRY(rgd_training_begin(problem, source, training, &descent, error));
    descent.method.watcher = watcher;
    const rgd_status status = rgd_descend_together(&descent, 1, observer, error);
    RGD_TRY(rgd_training_judge(problem, source->backend, false, training, error));
    return status;
}

void rgd_training_release(rgd_training *training) {
    free(training->runs);
    free(training->states);
    free(training->points);
    free(training->tests);
    *training = (rgd_training){};
}
