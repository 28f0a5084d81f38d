#include "descent/problem.h"

#include "base/error.h"
#include "descent/geometry.h"

#include <stdlib.h>

static rgd_status resolve_data(rgd_problem *problem, rgd_error *error) {
    rgd_settings *s = &problem->settings;
    rgd_data_set *data = &problem->data;

    const bool ball = s->inputs == RGD_BALL;
    if (s->given.radius && !ball)
        return RGD_REFUSE(error, "--radius has no effect on Gaussian inputs: add --inputs ball");
    const int64_t length = rgd_input_length(&data->model);
    const double unit_radius = sqrt((double)length + 2);
    if (!s->given.radius)
        s->radius = ball ? unit_radius : NAN;
    data->law = (rgd_law){(uint64_t)s->seed, RGD_INPUT_STREAM, length, ball ? s->radius : 0,
                          s->precision == RGD_BF16};
    problem->sigma = ball ? s->radius / unit_radius : 1;
    data->supply = s->supply;
    if (s->supply)
        s->inputs = -1;
    else if (!s->given.teacher)
        s->teacher = (rgd_vector){.form = RGD_SPHERE, .a = 1 / problem->sigma};
    data->noise = s->noise;
    return rgd_resolve_source(problem, error);
}

// The steps that it takes to see `wanted` samples. Going through a fresh set again shows none.
static int64_t window_of(const rgd_settings *s, double per_step, double wanted) {
    const double sets = s->samples.count < wanted ? ceil(wanted / s->samples.count) : 0;
    return (int64_t)fmin(1e15, fmax(ceil(wanted / per_step), sets * (double)s->fresh_every));
}

// How far the units multiply the curvature of one linear unit. Slopes are at most 1, except a
// square's, which grows with its output.
static double curvature_gain(const rgd_problem *problem, double label_energy,
                             const double *starts) {
    const rgd_settings *s = &problem->settings;
    const rgd_model *model = &problem->data.model;
    if (s->activation.kind != RGD_SQUARE)
        return (double)s->units;
    double output = sqrt(label_energy);
    for (int64_t run = 0; run < s->runs; run++) {
        const double size =
            problem->sigma *
            rgd_point_norm(model, starts + run * rgd_point_length(model), 1 / problem->sigma);
        output = fmax(output, size * size);
    }
    // A small batch can be all outliers.
    const double tails = s->batch || s->fresh_every ? 16 : 8;
    return output > 0 ? tails * output : 1;
}

void rgd_problem_set_steps(rgd_problem *problem, double label_energy, const double *starts) {
    rgd_settings *s = &problem->settings;
    if (!s->given.lr)
        s->lr = 1 / (problem->input_curvature * curvature_gain(problem, label_energy, starts) +
                     s->weight_decay);
    if (!s->given.bias_lr)
        s->bias_lr = !s->bias      ? NAN
                     : s->given.lr ? s->lr
                                   : s->lr * (problem->sigma * problem->sigma);
}

static rgd_status refuse_idle_methods(const rgd_settings *s, rgd_error *error) {
    if (s->given.bias_lr && !s->bias)
        return RGD_REFUSE(error, "--bias-lr has no effect without a bias: add --bias");
    if (s->momentum && (s->batch || s->fresh_every))
        return RGD_REFUSE(
            error, "--momentum restarts when a step climbs, which changing samples would hide: use "
                   "it without --batch and --fresh-every, or --average in its place");
    if (s->average && s->tol > 0)
        return RGD_REFUSE(error,
                          "--average needs all of --steps, to know its last half: leave --tol out");
    if (s->momentum && s->spherical)
        return RGD_REFUSE(
            error, "--momentum would carry a unit off its sphere: use --spherical without it");
    if (s->weight_decay > 0 && s->spherical)
        return RGD_REFUSE(error, "--spherical undoes --weight-decay: use one of them");
    if (s->runs > 1 && s->init.form == RGD_LISTED)
        return RGD_REFUSE(
            error,
            "--runs from one listed --init would all be the same: give a law such as sphere:1");
    if (s->given.init_overlap && (s->init.form == RGD_LISTED || !rgd_has_teacher(s)))
        return RGD_REFUSE(error, "--init-overlap turns a random start toward the teacher: it needs "
                                 "a teacher, and --init as a law or left out");
    if (s->given.init_overlap && s->dim == 1 && fabs(s->init_overlap) < 1)
        return RGD_REFUSE(error,
                          "in one dimension --init-overlap can only be 1 or -1: raise --dim");
    return RGD_OK;
}

static rgd_status resolve_method(rgd_problem *problem, rgd_error *error) {
    rgd_settings *s = &problem->settings;
    RGD_TRY(refuse_idle_methods(s, error));
    if (!s->out)
        s->checkpoint_every = NAN;
    if (!s->given.init_overlap)
        s->init_overlap = NAN;

    // The top of the Marchenko-Pastur spectrum of the patches' second moment. A step
    // that has new samples counts only those, and not their patches, which keeps it stable.
    const double variance = problem->sigma * problem->sigma;
    const double parameters = (double)rgd_unit_parameters(&problem->data.model);
    const double per_step = rgd_is_exact(s) ? INFINITY
                            : s->batch      ? (double)s->batch
                                            : s->samples.count;
    const bool stochastic = s->batch || s->fresh_every;
    const double edge = 1 + sqrt(parameters / (per_step * (stochastic ? 1 : (double)s->patches)));
    problem->window =
        stochastic ? window_of(s, per_step, fmax(1000, 4 * parameters * (double)s->units)) : 1;
    problem->input_curvature = variance * edge * edge;
    if (!s->given.steps)
        s->steps = (int64_t)fmin(1e15, fmax(10000, 100 * (double)problem->window) *
                                           (double)rgd_max(10, s->patches));
    const double queries =
        (double)(s->runs * s->units) *
        fmin((double)s->steps + 1, s->fresh_every ? (double)s->fresh_every : INFINITY);
    problem->lazy_directions =
        s->teacher_units +
        (int64_t)fmin(queries, fmax(s->samples.count * (double)s->patches, (double)s->dim));
    return RGD_OK;
}

rgd_status rgd_problem_resolve(rgd_problem *problem, const rgd_settings *settings,
                               rgd_error *error) {
    *problem = (rgd_problem){.settings = *settings, .descends = true};
    RGD_TRY(rgd_resolve_model(problem, error));
    RGD_TRY(resolve_data(problem, error));
    return resolve_method(problem, error);
}

rgd_engine rgd_engine_of(const rgd_settings *s) {
    if (rgd_is_exact(s))
        return (rgd_engine){RGD_DEVICE_CPU, RGD_F64, .threads = (int)s->threads};
    // Asking for an instruction set is asking for the CPU.
    const bool cpu = s->device == RGD_DEVICE_AUTO && s->isa != RGD_ISA_AUTO;
    return (rgd_engine){cpu ? RGD_DEVICE_CPU : s->device,
                        s->precision,
                        s->route,
                        s->isa,
                        (int)s->threads,
                        s->gpu || s->team.local_size <= 1 ? s->gpu : s->team.local_rank + 1};
}

rgd_status rgd_problem_adopt_engine(rgd_problem *problem, const rgd_engine *engine,
                                    rgd_error *error) {
    rgd_settings *s = &problem->settings;
    const bool bf16 = s->precision == RGD_BF16; // the reference takes such samples, in f64
    if (s->given.precision && s->precision != (int)engine->precision && !bf16)
        return RGD_REFUSE(error, "the reference computes in f64 alone: leave --precision out");
    if (s->given.route && s->route != (int)engine->route)
        return RGD_REFUSE(error, "the reference has no fused pass: leave --route out");
    if (s->threads > 1 && engine->device == RGD_DEVICE_REFERENCE)
        return RGD_REFUSE(error, "the reference has one thread: leave --threads out");
    if (s->isa != RGD_ISA_AUTO && engine->device != RGD_DEVICE_CPU)
        return RGD_REFUSE(error, "--isa has no effect off the CPU: use --device cpu");
    s->device = (int)engine->device;
    s->precision = bf16 ? RGD_BF16 : (int)engine->precision;
    s->route = (int)engine->route;
    s->isa = (int)engine->isa;
    s->threads = engine->threads;
    if (!s->given.tol)
        s->tol = s->average                                                 ? 0
                 : engine->precision == RGD_F64 && !rgd_sums_pairs(problem) ? 1e-12
                                                                            : 1e-6;
    return rgd_resolve_sleep(problem, error);
}

void rgd_problem_release(rgd_problem *problem) {
    free(problem->data.teacher);
    problem->data.teacher = nullptr;
}
