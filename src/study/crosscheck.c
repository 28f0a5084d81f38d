#include "study/crosscheck.h"

#include "backend/cuda/module.h"
#include "backend/reference/reference.h"
#include "base/error.h"
#include "base/sort.h"
#include "descent/geometry.h"
#include "descent/training.h"
#include "random/philox.h"
#include "source/sampled.h"

#include <stdlib.h>
#include <string.h>

double rgd_allowed_error(rgd_precision precision, rgd_error_kind kind) {
    if (kind == RGD_SAMPLE_ERROR)
        return 0;
    // Two fitted runs may each be several tolerances from the teacher.
    if (kind == RGD_DESCENT_ERROR)
        return precision != RGD_F64 ? 5e-5 : 5e-11;
    return precision != RGD_F64 ? 1e-5 : 1e-11;
}

static double worse(double a, double b) {
    return a >= b || isnan(a) ? a : b;
}

static void record(rgd_candidate *candidate, const rgd_case *shape, rgd_error_kind kind,
                   double error) {
    candidate->worst[kind] = worse(candidate->worst[kind], error);
    const double allowed = rgd_allowed_error(candidate->backend->engine.precision, kind);
    if (!(error <= allowed) && candidate->first_failure.rows == 0)
        candidate->first_failure = *shape;
}

static bool takes_part(const rgd_candidate *candidate, const rgd_case *shape) {
    return (candidate->backend->engine.precision == RGD_BF16) == shape->bf16;
}

static rgd_status pose(const rgd_case *shape, rgd_problem *problem, rgd_error *error) {
    rgd_settings s = rgd_default_settings();
    s.dim = shape->model.dim, s.patches = shape->model.patches, s.stride = shape->model.stride;
    s.bias = shape->model.bias, s.teacher_bias.all = 0.25;
    s.units = shape->model.units, s.activation = shape->model.activation;
    s.noise = shape->model.units > 1 ? 0.5 : 0;
    s.samples.count = (double)shape->rows, s.runs = shape->runs;
    s.inputs = shape->ball ? RGD_BALL : RGD_GAUSSIAN;
    s.precision = shape->bf16 ? RGD_BF16 : RGD_F32;
    s.seed = (shape->rows << 32) + shape->model.dim;
    s.init = (rgd_vector){.form = RGD_SPHERE, .a = 1};
    s.given.units = s.given.patches = s.given.stride = s.given.samples = s.given.init = true;
    RGD_TRY(rgd_problem_resolve(problem, &s, error));
    return rgd_problem_draw_teacher(problem, error);
}

// ---- One pass ----

// All that a back end makes of a case, as doubles on the host.
typedef struct {
    double *x, *y, *means, *spreads;
} answer;

typedef struct {
    const rgd_case *shape;
    rgd_problem problem;
    rgd_backend *reference;
    rgd_source *source;
    double *points;
    answer expected, actual;
} comparison;

// The gradient jumps where z + b = 0, and two precisions may disagree on which side a patch lies.
// So each bias goes in the middle of the widest gap between the -z that lie in [0.2, 0.6].
static rgd_status steer_clear_of_kinks(comparison *c, rgd_error *error) {
    const rgd_sampled *stored = (rgd_sampled *)c->source;
    const rgd_model *model = &c->shape->model;
    const int64_t patches = stored->rows.count * model->patches;
    double *z = malloc((size_t)(patches + 2) * sizeof *z);
    if (!z)
        return RGD_NO_MEMORY(error);
    for (int64_t column = 0; column < c->shape->runs * model->units; column++) {
        double *point = c->points + column * rgd_column_length(model);
        const rgd_pass pass = {*model, stored->rows.count, stored->x, nullptr, 1, point, nullptr,
                               nullptr};
        c->reference->ops->project(c->reference, &pass, z);
        int64_t kinks = 0;
        for (int64_t i = 0; i < patches; i++)
            if (-z[i] > 0.2 && -z[i] < 0.6)
                z[kinks++] = -z[i];
        z[kinks++] = 0.2, z[kinks++] = 0.6;
        rgd_sort(z, kinks);
        int64_t widest = 1;
        for (int64_t i = 2; i < kinks; i++)
            widest = z[i] - z[i - 1] > z[widest] - z[widest - 1] ? i : widest;
        point[rgd_slot(model, RGD_BIAS)] = (z[widest - 1] + z[widest]) / 2;
    }
    free(z);
    return RGD_OK;
}

static rgd_status take_answer(const comparison *c, rgd_source *source, answer *into,
                              rgd_error *error) {
    const rgd_sampled *stored = (rgd_sampled *)source;
    const int64_t runs = c->shape->runs;
    rgd_download_samples(source->backend, into->x, stored->x,
                         stored->rows.count * c->problem.data.law.length);
    rgd_download_reals(source->backend, into->y, stored->y, stored->rows.count);
    RGD_TRY(rgd_evaluate_on_host(source, source->evaluate, c->points, runs, into->means, error));
    return rgd_evaluate_on_host(source, source->spread, c->points, runs, into->spreads, error);
}

// The weights have length 1, so one sample adds about `size` / n to a mean. Counting that in keeps
// the measure fair where a handful of samples cancel.
static double slot_error(const double *actual, const double *expected, rgd_slot_name slot,
                         double size) {
    return fabs(actual[slot] - expected[slot]) / (fabs(expected[slot]) + size);
}

static void judge_answer(const comparison *c, rgd_candidate *candidate) {
    const rgd_case *shape = c->shape;
    const rgd_model *model = &shape->model;
    const answer *actual = &c->actual, *expected = &c->expected;
    double differing = 0;
    for (int64_t i = 0; i < shape->rows * rgd_input_length(model); i++)
        differing += actual->x[i] != expected->x[i];
    record(candidate, shape, RGD_SAMPLE_ERROR, differing);
    for (int64_t i = 0; i < shape->rows; i++)
        record(candidate, shape, RGD_LABEL_ERROR,
               fabs(actual->y[i] - expected->y[i]) / (1 + fabs(expected->y[i])));

    const double n = (double)shape->rows;
    const double squared_gradient = (double)rgd_unit_parameters(model) / (double)model->patches;
    for (int64_t column = 0; column < shape->runs * model->units; column++) {
        const bool leads = column % model->units == 0; // and so has the slots of its run
        const int64_t first = column * rgd_column_length(model);
        const int64_t slots = first + rgd_slot(model, RGD_BIAS);
        const double *got = actual->means + slots, *want = expected->means + slots;
        // Only a ReLU's output keeps clear of zero.
        const double miscounted =
            model->activation.kind == RGD_RELU ? n * fabs(got[RGD_ACTIVE] - want[RGD_ACTIVE]) : 0;
        if (leads)
            record(candidate, shape, RGD_LOSS_ERROR,
                   worse(slot_error(got, want, RGD_SQUARED_ERRORS, 1 / n), miscounted));
        const double size = hypot(rgd_norm(expected->means + first, model->dim), want[RGD_BIAS]);
        const double distance =
            hypot(rgd_distance(actual->means + first, expected->means + first, model->dim),
                  got[RGD_BIAS] - want[RGD_BIAS]);
        record(candidate, shape, RGD_GRADIENT_ERROR,
               distance / (size + sqrt(squared_gradient / n)));
        got = actual->spreads + slots, want = expected->spreads + slots;
        record(candidate, shape, RGD_SPREAD_ERROR,
               worse(leads ? slot_error(got, want, RGD_QUARTIC_ERRORS, 1 / n) : 0,
                     slot_error(got, want, RGD_SQUARED_GRADIENTS, squared_gradient / n)));
    }
}

// Half the rows are stored and half regenerated. A pass at a point nearby puts some to sleep, of
// which a few must then wake.
static rgd_status take_means_after_sleep(const comparison *c, rgd_backend *backend,
                                         rgd_error *error) {
    const rgd_data_set *data = &c->problem.data;
    const int64_t bias = rgd_slot(&data->model, RGD_BIAS);
    rgd_source *source;
    RGD_TRY(rgd_sampled_open(backend, data,
                             &(rgd_schedule){.kept = data->samples / 2, .sleeps = true}, nullptr,
                             &source, error));
    double *nearby = memcpy(c->actual.means, c->points,
                            (size_t)rgd_column_length(&data->model) * sizeof *nearby);
    nearby[0] += 0.5 / sqrt((double)data->model.dim), nearby[bias] -= 0.1;
    rgd_status status =
        rgd_evaluate_on_host(source, source->evaluate, nearby, 1, c->actual.means, error);
    if (status == RGD_OK)
        status =
            rgd_evaluate_on_host(source, source->evaluate, c->points, 1, c->actual.means, error);
    rgd_source_destroy(source);
    return status;
}

// One allocation, which x begins.
static answer allocate_answer(const rgd_case *shape) {
    const int64_t entries = shape->rows * rgd_input_length(&shape->model);
    const int64_t sums = shape->runs * rgd_point_length(&shape->model);
    double *x = malloc((size_t)(entries + shape->rows + 2 * sums) * sizeof *x);
    if (!x)
        return (answer){};
    return (answer){x, x + entries, x + entries + shape->rows, x + entries + shape->rows + sums};
}

static rgd_status compare_pass(comparison *c, rgd_candidate *candidates, int count,
                               rgd_error *error) {
    RGD_TRY(pose(c->shape, &c->problem, error));
    RGD_TRY(rgd_reference_open(&c->reference, error));
    RGD_TRY(rgd_stored_draw(c->reference, &c->problem.data, nullptr, &c->source, error));
    c->points = rgd_problem_draw_starts(&c->problem, 1);
    if (!c->points || !c->expected.x || !c->actual.x)
        return RGD_NO_MEMORY(error);
    RGD_TRY(steer_clear_of_kinks(c, error));
    RGD_TRY(take_answer(c, c->source, &c->expected, error));
    for (rgd_candidate *candidate = candidates; candidate < candidates + count; candidate++) {
        if (!takes_part(candidate, c->shape))
            continue;
        rgd_source *source;
        RGD_TRY(rgd_stored_draw(candidate->backend, &c->problem.data, nullptr, &source, error));
        const rgd_status status = take_answer(c, source, &c->actual, error);
        rgd_source_destroy(source);
        RGD_TRY(status);
        judge_answer(c, candidate);
        if (c->shape->sleeps && c->shape->runs == 1 && rgd_can_sleep(&c->shape->model) &&
            candidate->backend->engine.route == RGD_ROUTE_FUSED) {
            RGD_TRY(take_means_after_sleep(c, candidate->backend, error));
            judge_answer(c, candidate);
        }
    }
    return RGD_OK;
}

rgd_status rgd_compare_pass(const rgd_case *shape, rgd_candidate *candidates, int count,
                            rgd_error *error) {
    comparison c = {
        .shape = shape, .expected = allocate_answer(shape), .actual = allocate_answer(shape)};
    const rgd_status status = compare_pass(&c, candidates, count, error);
    rgd_source_destroy(c.source);
    rgd_backend_close(c.reference);
    rgd_problem_release(&c.problem);
    free(c.points);
    free(c.expected.x);
    free(c.actual.x);
    return status;
}

// ---- A whole descent ----

static rgd_status train_on(rgd_backend *backend, rgd_problem *problem, rgd_training *training,
                           rgd_error *error) {
    rgd_source *source;
    RGD_TRY(rgd_problem_adopt_engine(problem, &backend->engine, error));
    // The next back end may be of another kind.
    problem->settings.isa = RGD_ISA_AUTO, problem->settings.threads = 0;
    RGD_TRY(rgd_stored_draw(backend, &problem->data, nullptr, &source, error));
    const rgd_status status = rgd_train_runs(problem, source, nullptr, nullptr, training, error);
    rgd_source_destroy(source);
    return status;
}

rgd_status rgd_compare_descent(const rgd_case *shape, rgd_candidate *candidates, int count,
                               rgd_error *error) {
    rgd_problem problem = {};
    rgd_backend *reference = nullptr;
    rgd_training expected = {};
    rgd_status status = pose(shape, &problem, error);
    if (status == RGD_OK)
        status = rgd_reference_open(&reference, error);
    if (status == RGD_OK)
        status = train_on(reference, &problem, &expected, error);
    for (int i = 0; i < count && status == RGD_OK; i++) {
        if (!takes_part(&candidates[i], shape))
            continue;
        rgd_training actual = {};
        status = train_on(candidates[i].backend, &problem, &actual, error);
        for (int64_t run = 0; run < shape->runs && status == RGD_OK; run++) {
            const int64_t first = run * rgd_point_length(&shape->model);
            record(&candidates[i], shape, RGD_DESCENT_ERROR,
                   actual.runs[run].stop != expected.runs[run].stop
                       ? INFINITY
                       : rgd_relative_error(&shape->model, 1, actual.points + first,
                                            expected.points + first));
        }
        rgd_training_release(&actual);
    }
    rgd_training_release(&expected);
    rgd_backend_close(reference);
    rgd_problem_release(&problem);
    return status;
}

// ---- The sampler ----

rgd_status rgd_compare_with_curand(uint64_t seed, double *difference, rgd_error *error) {
    constexpr int LENGTH = 8;
    const rgd_cuda_module *module;
    RGD_TRY(rgd_cuda_load(&module, error));
    float *theirs = malloc(sizeof *theirs * RGD_CURAND_ROWS * LENGTH);
    const rgd_status status =
        theirs ? module->library_normals(seed, theirs, (int64_t)RGD_CURAND_ROWS * LENGTH, error)
               : RGD_NO_MEMORY(error);
    *difference = 0;
    for (int64_t row = 0; row < RGD_CURAND_ROWS && status == RGD_OK; row++) {
        double ours[LENGTH];
        rgd_draw_row(&(rgd_law){seed, RGD_INPUT_STREAM, LENGTH, 0}, row, ours);
        for (int64_t i = 0; i < LENGTH; i++)
            *difference = worse(
                *difference, fabs(ours[i] - theirs[(i / 4 * RGD_CURAND_ROWS + row) * 4 + i % 4]));
    }
    free(theirs);
    return status;
}
