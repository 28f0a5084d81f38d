// Throughput on one problem, beside what the same hardware does when it only reads.
#include "base/machine.h"
#include "base/observer.h"
#include "command/job.h"
#include "io/json.h"
#include "source/sampled.h"

// Each round times everything once, so that a busy spell cannot favour one item. The best counts.
constexpr int ROUNDS = 7;
constexpr int JOB_STEPS = 200;         // at most, unless told
constexpr double LEAST_SECONDS = 0.01; // of one timing
constexpr double DEFAULT_BYTES = 0x1p30;

typedef struct {
    rgd_job *job;
    rgd_sampled *stored;
    rgd_pass query;
    double *starts;
    rgd_run_state *states;
} workbench;

static int64_t x_entries(const workbench *bench) {
    return bench->stored->rows.count * bench->job->problem.data.law.length;
}

// Each queues `repeats` of its work. `variant` is the read's pattern or the pass's route.
static void read_x(workbench *bench, int variant, int64_t repeats) {
    rgd_backend *backend = bench->job->backend;
    while (repeats--)
        backend->ops->read(backend, bench->stored->x, rgd_x_bytes(backend, x_entries(bench)),
                           variant);
}

static void take_passes(workbench *bench, int variant, int64_t repeats) {
    rgd_source *source = bench->job->source;
    const rgd_route route = source->backend->engine.route;
    source->backend->engine.route = variant;
    while (repeats--)
        source->evaluate(source, bench->query);
    source->backend->engine.route = route;
}

// A step of size zero costs the same as any other, and keeps every timing at the same point.
static void take_steps(workbench *bench, int, int64_t repeats) {
    rgd_backend *backend = bench->job->backend;
    const rgd_method method = {.max_steps = repeats - 1};
    rgd_error error;
    if (rgd_descend(bench->job->source, &method, bench->job->problem.settings.runs, bench->starts,
                    bench->states, nullptr, &error) != RGD_OK)
        backend->failure = error;
    else if (bench->states->evaluations < repeats)
        rgd_describe(&backend->failure, RGD_BAD_INPUT,
                     "the loss overflows at the start, so no step can be timed: give a smaller "
                     "--teacher, or --precision f64");
}

static void draw_x(workbench *bench, int, int64_t repeats) {
    rgd_backend *backend = bench->job->backend;
    while (repeats--)
        backend->ops->draw(backend, &bench->job->problem.data.law, 0, bench->stored->rows.count,
                           nullptr, bench->stored->x);
}

static void draw_with_vendor(workbench *bench, int, int64_t repeats) {
    rgd_backend *backend = bench->job->backend;
    while (repeats--)
        backend->ops->vendor_draw(backend, bench->stored->x, x_entries(bench));
}

typedef struct {
    const char *name, *meaning;
    void (*run)(workbench *bench, int variant, int64_t repeats);
    int first_variant, variants; // none if the back end cannot do it
    bool is_pass;
    int64_t repeats;
    double seconds;
} item;

static rgd_status time_once(workbench *bench, item *timed, int variant) {
    for (;; timed->repeats *= 4) {
        const double start = rgd_seconds();
        timed->run(bench, variant, timed->repeats);
        RGD_TRY(rgd_backend_finish(bench->job->backend, bench->job->error));
        const double seconds = rgd_seconds() - start;
        timed->seconds = fmin(timed->seconds, seconds / (double)timed->repeats);
        if (seconds >= LEAST_SECONDS)
            return RGD_OK;
    }
}

static void report_items(const workbench *bench, const item *items, int count) {
    rgd_job *job = bench->job;
    const double rows = (double)bench->stored->rows.count;
    const double x_bytes = (double)rgd_x_bytes(job->backend, x_entries(bench));
    const double ceiling = items[0].variants ? x_bytes / items[0].seconds : NAN;
    json_t *measurements = json_array();
    fprintf(job->report->prose, "%-13s %11s %8s %11s %8s\n", "", "ms", "GB/s", "samples/s",
            "ceiling");
    for (const item *timed = items; timed < items + count; timed++) {
        if (timed->variants == 0)
            continue;
        const double y_bytes = timed->is_pass ? rows * (double)rgd_bytes(job->backend, 1) : 0;
        const double speed = (x_bytes + y_bytes) / timed->seconds;
        const double share = timed->is_pass || timed == items ? speed / ceiling : NAN;
        json_array_append_new(measurements,
                              json_pack("{ss sf sf sf so}", "name", timed->name, "seconds",
                                        timed->seconds, "gb_per_s", speed / 1e9, "samples_per_s",
                                        rows / timed->seconds, "ceiling_share",
                                        rgd_json_number(share)));
        char percent[16] = "";
        if (!isnan(share))
            snprintf(percent, sizeof percent, "%.0f%%", 100 * share);
        fprintf(job->report->prose, "%-13s %11.4g %8.1f %11.3g %8s  %s\n", timed->name,
                1e3 * timed->seconds, speed / 1e9, rows / timed->seconds, percent, timed->meaning);
    }
    rgd_job_describe(job);
    rgd_report_put(job->report, "measurements", measurements);
}

static rgd_status measure(workbench *bench) {
    const rgd_backend *backend = bench->job->backend;
    const bool stored = bench->job->problem.settings.source == RGD_SOURCE_STORED;
    const bool vendor = stored && backend->ops->vendor_draw && backend->engine.precision == RGD_F32;
    // Opening a descent costs as much as reading a few hundred rows, and is no part of a step.
    const int64_t fewest_steps = rgd_clamp(8192 / bench->stored->rows.count, 1, 32);
    item items[] = {
        {"read", "a bare read of X: the ceiling", read_x, 0, stored ? RGD_READ_PATTERNS : 0, false,
         1, INFINITY},
        {"pass", "one gradient, from every row", take_passes, RGD_ROUTE_FUSED, 1, true, 1,
         INFINITY},
        {"general_pass",
         backend->engine.device == RGD_DEVICE_CUDA ? "one gradient through cuBLAS"
                                                   : "one gradient in two products",
         take_passes, RGD_ROUTE_GENERAL, 1, true, 1, INFINITY},
        {"step", "a gradient, the update and the stop rules", take_steps, 0, 1, true, fewest_steps,
         INFINITY},
        {"curand", "curandGenerateNormal", draw_with_vendor, 0, vendor, false, 1, INFINITY},
        // After cuRAND, so that it puts back the samples that the labels belong to.
        {"draw", "drawing X", draw_x, 0, stored, false, 1, INFINITY},
    };
    for (int round = 0; round < ROUNDS; round++)
        for (item *timed = items; timed < items + RGD_LENGTH(items); timed++) {
            RGD_TRY(rgd_advance(bench->job->observer, (rgd_progress){"timing", round, ROUNDS, NAN},
                                bench->job->error));
            for (int i = 0; i < timed->variants; i++)
                RGD_TRY(time_once(bench, timed, timed->first_variant + i));
        }
    report_items(bench, items, RGD_LENGTH(items));
    return RGD_OK;
}

// Unless told otherwise, a problem far larger than any cache.
static rgd_status choose_size(rgd_settings *s, rgd_error *error) {
    if (!s->given.dim && s->teacher.form != RGD_LISTED)
        s->dim = 4096;
    if (s->given.samples)
        return RGD_OK;
    rgd_problem problem;
    RGD_TRY(rgd_problem_resolve(&problem, s, error));
    const double row_bytes = (double)(problem.data.law.length * rgd_real_bytes(s->precision));
    s->samples.count = ceil(DEFAULT_BYTES / row_bytes);
    s->given.samples = true;
    return RGD_OK;
}

// It gets no rate of bytes, since sleeping rows are not read.
static void report_job(rgd_job *job, const rgd_problem *problem, const rgd_training *training,
                       double seconds) {
    const rgd_run *last = training->runs;
    for (const rgd_run *run = training->runs; run < training->runs + training->count; run++)
        last = run->steps > last->steps ? run : last;
    rgd_report_put(job->report, "job",
                   json_pack("{sf sI ss sb}", "seconds", seconds, "steps", (json_int_t)last->steps,
                             "stop", rgd_stop_name(last->stop), "sleep", problem->schedule.sleeps));
    fprintf(job->report->prose, "\n%-13s %11.4g  the whole job: drawing, then %ld steps to %s%s\n",
            "job", 1e3 * seconds, last->steps, rgd_stop_name(last->stop),
            problem->schedule.sleeps ? ", with sleeping rows" : "");
}

// What `train` does by default, on samples of its own.
static rgd_status time_job(rgd_job *job, rgd_settings settings) {
    rgd_source_destroy(job->source);
    job->source = nullptr;
    rgd_problem *problem = &job->problem;
    rgd_problem_release(problem);
    settings.given.steps = true;
    RGD_TRY(rgd_problem_resolve(problem, &settings, job->error));
    RGD_TRY(rgd_problem_adopt_engine(problem, &job->backend->engine, job->error));
    RGD_TRY(rgd_plan_memory(problem, job->backend, settings.runs, job->error));
    const double start = rgd_seconds();
    RGD_TRY(rgd_open_source(problem, job->backend, job->observer, &job->source, job->error));
    rgd_training training;
    const rgd_status status =
        rgd_train_runs(problem, job->source, nullptr, job->observer, &training, job->error);
    if (status == RGD_OK)
        report_job(job, problem, &training, rgd_seconds() - start);
    rgd_training_release(&training);
    return status;
}

static rgd_status bench(rgd_job *job) {
    rgd_settings settings = *job->given;
    if (settings.device == RGD_DEVICE_REFERENCE)
        return RGD_REFUSE(job->error, "the reference is not built for speed: use --device cpu");
    if (settings.source == RGD_SOURCE_LAZY || settings.source == RGD_SOURCE_POPULATION)
        return RGD_REFUSE(
            job->error,
            "bench times passes over samples, and that source makes none: time train instead");
    RGD_TRY(choose_size(&settings, job->error));
    rgd_settings every_row = settings;
    every_row.sleep = RGD_SLEEP_OFF;
    RGD_TRY(rgd_job_prepare(job, &every_row, true));
    RGD_TRY(rgd_job_open_source(job));

    rgd_backend *backend = job->backend;
    const int64_t count = settings.runs * rgd_point_length(&job->source->model);
    void *weights = backend->ops->allocate(backend, rgd_bytes(backend, count));
    double *sums = backend->ops->allocate(backend, count * (int)sizeof *sums);
    workbench work = {
        job,
        (rgd_sampled *)job->source,
        {.columns = settings.runs * job->source->model.units, .weights = weights, .sums = sums},
        rgd_problem_draw_starts(&job->problem, job->source->label_energy),
        calloc((size_t)settings.runs, sizeof *work.states)};
    if (work.starts)
        rgd_upload_reals(backend, weights, work.starts, count);
    const rgd_status status =
        work.starts && work.states ? measure(&work) : RGD_NO_MEMORY(job->error);
    backend->ops->release(backend, weights);
    backend->ops->release(backend, sums);
    free(work.starts);
    free(work.states);
    if (!settings.given.steps)
        settings.steps = JOB_STEPS;
    return status == RGD_OK && settings.steps > 0 ? time_job(job, settings) : status;
}

RGD_DEFINE_COMMAND(bench, RGD_BENCH, bench)
