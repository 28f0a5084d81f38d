#include "descent/plan.h"

#include "base/error.h"
#include "base/machine.h"
#include "descent/own_data.h"
#include "descent/test_error.h"
#include "population/population.h"
#include "population/source.h"
#include "source/lazy.h"
#include "source/sampled.h"
#include "source/shared.h"

// How much of the free memory a source takes when the size is its own choice.
constexpr double HEADROOM = 0.9;
// Finding the host's free memory reads a few dozen files, which takes longer than a job this small.
constexpr double TRIFLE = 1 << 20;

static rgd_status refuse_beyond(double needed, double room, const char *place, const char *mend,
                                rgd_error *error) {
    if (needed <= room)
        return RGD_OK;
    return RGD_REFUSE(error, "this needs %s, but %s %s: %s", rgd_size(needed).text, place,
                      rgd_size(room).text, mend);
}

// A pass's scratch, as a share of its samples. On the CPU, many columns take more.
static double partial_sums(const rgd_backend *backend, int64_t columns) {
    return columns > 4 && !rgd_is_gpu(backend) ? 0.07 : 0.02;
}

static double row_bytes(const rgd_problem *problem, const rgd_backend *backend) {
    return (double)rgd_x_bytes(backend, problem->data.law.length);
}

double rgd_planned_bytes(const rgd_problem *problem, const rgd_backend *backend) {
    const rgd_data_set *data = &problem->data;
    const rgd_precision precision = backend->engine.precision;
    if (rgd_is_exact(&problem->settings))
        return rgd_population_bytes(data, rgd_population_workers(backend, data));
    if (problem->settings.source == RGD_SOURCE_LAZY)
        return rgd_lazy_overhead(data, precision) +
               (double)problem->lazy_directions * rgd_lazy_step_bytes(data, precision);
    return rgd_sampled_bytes(data, &problem->schedule, backend);
}

// Cuts what the source keeps down to `room`, where the settings leave that open.
static void fit(rgd_problem *problem, const rgd_backend *backend, double room) {
    rgd_settings *s = &problem->settings;
    if (s->source == RGD_SOURCE_LAZY) {
        const rgd_precision precision = backend->engine.precision;
        const double fitting = (room - rgd_lazy_overhead(&problem->data, precision)) /
                               rgd_lazy_step_bytes(&problem->data, precision);
        // The teacher and the starts must fit, whatever else does.
        const double least = (double)(s->runs * s->units + s->teacher_units);
        problem->lazy_directions =
            (int64_t)fmin((double)problem->lazy_directions, fmax(least, fitting));
    } else if (problem->may_regenerate && rgd_planned_bytes(problem, backend) > room) {
        rgd_problem none_kept = *problem;
        none_kept.schedule.kept = 0;
        const double fitting = (room - rgd_planned_bytes(&none_kept, backend)) /
                               (row_bytes(problem, backend) + sizeof(double));
        rgd_limit_kept(problem, (int64_t)fmax(0, fmin(fitting, RGD_MAX_SAMPLES)));
    }
}

rgd_status rgd_plan_memory(rgd_problem *problem, rgd_backend *backend, int64_t runs,
                           rgd_error *error) {
    const rgd_settings *s = &problem->settings;
    const double vector =
        (double)((runs * s->units + s->teacher_units) * rgd_column_length(&problem->data.model)) *
        sizeof(double);
    const double on_host = 3 * vector; // the teacher, the starts, the results
    const double beside =
        ((rgd_is_gpu(backend) ? 7 : 10) + s->momentum) * vector; // the descent's own
    const double neighbours = (double)rgd_max(1, s->team.local_size);
    const bool trifling = runs > 0 && rgd_planned_bytes(problem, backend) + beside < TRIFLE;
    const double host_free = trifling ? INFINITY : rgd_host_memory() / neighbours;
    const double free_bytes = rgd_is_gpu(backend) ? backend->ops->free_bytes(backend) : host_free;
    RGD_TRY(rgd_backend_finish(backend, error));

    const double tiles = fmin((double)rgd_tile_room(backend),
                              rgd_set_bytes(&problem->data, backend->engine.precision));
    fit(problem, backend,
        fmin(HEADROOM * (free_bytes - beside - tiles), s->given.memory ? s->memory : INFINITY));
    rgd_data_set passing = problem->data;
    passing.samples = rgd_stream_block_rows(&passing);
    const double source = runs == 0 ? rgd_set_bytes(&passing, backend->engine.precision)
                                    : rgd_planned_bytes(problem, backend);
    const bool insists = s->source == RGD_SOURCE_STORED && s->given.source;
    const char *mend = rgd_is_exact(s) ? "lower --dim or --runs"
                       : s->supply ? "use --source auto, a narrower --precision, or fewer --runs"
                       : insists   ? "lower --samples or --dim, or use --source auto"
                                   : "lower --samples or --dim";
    if (s->given.memory)
        RGD_TRY(refuse_beyond(source, s->memory, "--memory allows", insists ? mend : "raise it",
                              error));
    const bool regenerates = runs > 0 && s->source != RGD_SOURCE_LAZY && !rgd_is_exact(s) &&
                             rgd_kept_limit(problem) < problem->data.samples;
    const double partials = partial_sums(backend, runs * s->units) * source;
    RGD_TRY(refuse_beyond(source + partials + beside + (regenerates ? tiles : 0), free_bytes,
                          rgd_is_gpu(backend) ? "the GPU's free memory is" : "the free memory is",
                          mend, error));
    return refuse_beyond(on_host, host_free, "the host's free memory is", mend, error);
}

int64_t rgd_kept_limit(const rgd_problem *problem) {
    const int64_t samples = problem->data.samples, kept = problem->schedule.kept;
    return kept < rgd_share(&problem->schedule, samples).count ? kept : samples;
}

void rgd_limit_kept(rgd_problem *problem, int64_t limit) {
    if (!problem->may_regenerate || limit >= problem->schedule.kept)
        return;
    // A batch comes from anywhere in the set, so then it is all or none.
    problem->schedule.kept = problem->schedule.batch ? 0 : limit;
    problem->settings.source = problem->schedule.kept ? RGD_SOURCE_AUTO : RGD_SOURCE_REGENERATED;
}

rgd_status rgd_agree_on_kept(rgd_problem *problem, rgd_error *error) {
    const rgd_team *team = &problem->settings.team;
    if (team->size <= 1)
        return RGD_OK;
    double *limits = calloc((size_t)team->size, sizeof *limits);
    if (!limits)
        return RGD_NO_MEMORY(error);
    limits[team->rank] = (double)rgd_kept_limit(problem);
    const rgd_status status = rgd_team_sum(team, limits, team->size, error);
    for (int rank = 0; rank < team->size; rank++)
        rgd_limit_kept(problem, (int64_t)limits[rank]);
    free(limits);
    return status;
}

bool rgd_lazy_would_pay(const rgd_problem *problem) {
    const rgd_settings *s = &problem->settings;
    if (rgd_is_exact(s) || s->source == RGD_SOURCE_LAZY || rgd_lazy_obstacle(problem))
        return false;
    // A lazy step costs about 8 (n + d) t where a pass costs n d. Most descents take a few hundred.
    const double steps = fmin(200, (double)(s->fresh_every ? s->fresh_every : s->steps + 1)) *
                         (double)(s->runs * s->units);
    const double n = (double)problem->data.samples * (double)s->patches, d = (double)s->dim;
    return n * d > 1e6 * steps && n * d > 10 * 4 * (n + d) * steps;
}

// A fresh set may be a single sample, so the scale of the labels comes from their law.
static rgd_status take_population_labels(const rgd_problem *problem, rgd_source *source,
                                         rgd_error *error) {
    const double variance = problem->data.noise * problem->data.noise;
    RGD_TRY(rgd_find_test_errors(source->backend, &problem->data, nullptr, 0, nullptr,
                                 &source->label_energy, error));
    source->label_energy += variance;
    source->teacher_loss = variance / 2;
    source->positive_labels = -1;
    return RGD_OK;
}

rgd_status rgd_open_source(rgd_problem *problem, rgd_backend *backend, const rgd_observer *observer,
                           rgd_source **source, rgd_error *error) {
    const rgd_settings *s = &problem->settings;
    if (!problem->data.teacher)
        RGD_TRY(rgd_problem_draw_teacher(problem, error));
    if (rgd_is_exact(s))
        return rgd_population_source(backend, &problem->data, source, error);
    if (s->source == RGD_SOURCE_LAZY)
        RGD_TRY(rgd_lazy_open(backend, &problem->data, &problem->schedule, problem->lazy_directions,
                              source, error));
    else
        RGD_TRY(
            rgd_sampled_open(backend, &problem->data, &problem->schedule, observer, source, error));
    const rgd_source *mine = *source;
    if (s->team.size > 1)
        RGD_TRY(rgd_share_source(source, &s->team, s->runs, error));
    if (s->supply)
        return rgd_measure_own_data(problem, *source, &((const rgd_sampled *)mine)->supplied,
                                    observer, error);
    return s->fresh_every ? take_population_labels(problem, *source, error) : RGD_OK;
}
