#include "backend/cpu/cpu.h"
#include "base/observer.h"
#include "command/job.h"
#include "io/json.h"
#include "study/crosscheck.h"
#include "study/sampling_error.h"

static const char *const KINDS[RGD_ERROR_KINDS] = {"samples",  "labels",    "loss",
                                                   "gradient", "std_error", "descent"};

typedef struct {
    rgd_candidate list[24];
    int count;
} roster;

static rgd_status enrol(rgd_job *job, rgd_engine engine, roster *all) {
    for (engine.precision = RGD_F32; engine.precision <= RGD_BF16; engine.precision++)
        for (engine.route = RGD_ROUTE_FUSED; engine.route <= RGD_ROUTE_GENERAL; engine.route++) {
            RGD_TRY(rgd_backend_open(engine, nullptr, &all->list[all->count].backend, job->error));
            all->count++;
        }
    return RGD_OK;
}

static rgd_status enrol_available(rgd_job *job, roster *all) {
    const rgd_engine asked = rgd_engine_of(job->given);
    if (asked.device == RGD_DEVICE_REFERENCE)
        return RGD_REFUSE(job->error,
                          "the reference is the yardstick: check cpu or cuda against it");
    RGD_TRY(rgd_backend_open(asked, job->observer, &job->backend, job->error));
    if (job->backend->engine.device == RGD_DEVICE_CUDA)
        RGD_TRY(enrol(job, job->backend->engine, all));
    for (rgd_isa isa = RGD_ISA_AVX512; isa <= RGD_ISA_BASELINE; isa++)
        if (asked.device != RGD_DEVICE_CUDA && rgd_cpu_supports(isa))
            RGD_TRY(enrol(job, (rgd_engine){RGD_DEVICE_CPU, .isa = isa, .threads = asked.threads},
                          all));
    return RGD_OK;
}

static void report_candidate(rgd_report *report, const rgd_candidate *candidate, json_t *rows) {
    const rgd_engine *engine = &candidate->backend->engine;
    const rgd_case *failure = &candidate->first_failure;
    const char *route = engine->route == RGD_ROUTE_FUSED ? "fused" : "general";
    const bool holds = failure->rows == 0;
    json_t *errors = json_object();
    fprintf(report->prose, "%-30.30s %-7s %-4s %7.0f", rgd_backend_line(candidate->backend).text,
            route, rgd_precision_name(engine->precision), candidate->worst[RGD_SAMPLE_ERROR]);
    for (int kind = 0; kind < RGD_ERROR_KINDS; kind++) {
        json_object_set_new(errors, KINDS[kind], rgd_json_number(candidate->worst[kind]));
        if (kind != RGD_SAMPLE_ERROR)
            fprintf(report->prose, " %9.1e", candidate->worst[kind]);
    }
    fputs(holds ? "  ok\n" : "  FAILS\n", report->prose);
    if (!holds)
        fprintf(report->prose,
                "    first at --dim %ld --patches %ld --stride %ld --samples %ld --runs %ld "
                "--units %ld --activation %s\n",
                failure->model.dim, failure->model.patches, failure->model.stride, failure->rows,
                failure->runs, failure->model.units,
                rgd_name_activation(failure->model.activation).text);
    json_array_append_new(
        rows, json_pack("{ss ss ss ss so sb}", "device", rgd_device_name(engine->device),
                        "hardware", candidate->backend->description, "route", route, "precision",
                        rgd_precision_name(engine->precision), "errors", errors, "holds", holds));
    report->holds &= holds;
}

// The reference takes the samples as they are, and then rounded for the bf16 back ends.
static rgd_status in_both_roundings(rgd_status (*compare)(const rgd_case *, rgd_candidate *, int,
                                                          rgd_error *),
                                    rgd_case shape, roster *all, rgd_error *error) {
    RGD_TRY(compare(&shape, all->list, all->count, error));
    shape.bf16 = true;
    return compare(&shape, all->list, all->count, error);
}

static rgd_status check_back_ends(rgd_job *job, roster *all) {
    static const rgd_case DESCENT = {{24, 1, 24, true, 1}, 600, 2, false};
    const double bytes = job->given->given.memory ? fmin(job->given->memory, 0x1p28) : 0x1p25;
    const int64_t largest = (int64_t)(bytes / sizeof(double));
    RGD_TRY(enrol_available(job, all));
    rgd_case shape;
    int cases = 0;
    while (rgd_awkward_case(cases, largest, &shape))
        cases++;
    for (int i = 0; rgd_awkward_case(i, largest, &shape); i++) {
        RGD_TRY(rgd_advance(job->observer, (rgd_progress){"checking", i, cases, NAN}, job->error));
        RGD_TRY(in_both_roundings(rgd_compare_pass, shape, all, job->error));
    }
    RGD_TRY(in_both_roundings(rgd_compare_descent, DESCENT, all, job->error));

    FILE *prose = job->report->prose;
    fprintf(prose, "The worst error against the f64 reference, over %d shapes:\n%41s", cases, "");
    for (int kind = 0; kind < RGD_ERROR_KINDS; kind++)
        fprintf(prose, " %9s", KINDS[kind]);
    fputc('\n', prose);
    json_t *rows = json_array();
    for (int i = 0; i < all->count; i++)
        report_candidate(job->report, &all->list[i], rows);
    fprintf(prose, "Allowed: no sample may differ; %g, or %g in f64; descent %g and %g.\n\n",
            rgd_allowed_error(RGD_F32, RGD_LOSS_ERROR), rgd_allowed_error(RGD_F64, RGD_LOSS_ERROR),
            rgd_allowed_error(RGD_F32, RGD_DESCENT_ERROR),
            rgd_allowed_error(RGD_F64, RGD_DESCENT_ERROR));
    rgd_report_put(job->report, "shapes", json_integer(cases));
    rgd_report_put(job->report, "back_ends", rows);
    return RGD_OK;
}

static rgd_status check_sampler(rgd_job *job) {
    rgd_report *report = job->report;
    double difference;
    rgd_error reason;
    const rgd_status status = rgd_compare_with_curand(0x0123456789abcdef, &difference, &reason);
    if (status == RGD_BAD_INPUT) {
        fprintf(report->prose, "Normals against the cuRAND library: not run, as %s.\n",
                reason.message);
        rgd_report_put(report, "curand", json_null());
        return RGD_OK;
    }
    if (status != RGD_OK)
        return RGD_FAIL(job->error, status, "%s", reason.message);
    const bool holds = difference <= RGD_ALLOWED_CURAND_DIFFERENCE;
    fprintf(report->prose, "Normals against the cuRAND library: within %.1e (allowed %g)  %s\n",
            difference, RGD_ALLOWED_CURAND_DIFFERENCE, holds ? "ok" : "FAILS");
    rgd_report_put(report, "curand",
                   json_pack("{so sb}", "difference", rgd_json_number(difference), "holds", holds));
    report->holds &= holds;
    return RGD_OK;
}

static rgd_status check_statistics(rgd_job *job) {
    rgd_sampling_error found;
    RGD_TRY(rgd_measure_sampling_error(job->backend, 1, &found, job->error));
    fprintf(
        job->report->prose,
        "%d estimates against the exact population: the loss misses by %.2f standard errors and\n"
        "the gradient by %.2f (rms; allowed 1 +- %g), falling as n^%.2f (allowed -0.5 +- %g)  %s\n",
        found.estimates, found.loss_score, found.gradient_score, RGD_ALLOWED_SCORE_ERROR,
        found.exponent, RGD_ALLOWED_EXPONENT_ERROR, found.holds ? "ok" : "FAILS");
    rgd_report_put(job->report, "statistics",
                   json_pack("{si so so so sb}", "estimates", found.estimates, "loss_score",
                             rgd_json_number(found.loss_score), "gradient_score",
                             rgd_json_number(found.gradient_score), "exponent",
                             rgd_json_number(found.exponent), "holds", found.holds));
    job->report->holds &= found.holds;
    return RGD_OK;
}

static rgd_status check(rgd_job *job) {
    roster all = {};
    const rgd_status status = check_back_ends(job, &all);
    for (int i = 0; i < all.count; i++)
        rgd_backend_close(all.list[i].backend);
    RGD_TRY(status);
    RGD_TRY(check_sampler(job));
    RGD_TRY(check_statistics(job));
    const bool gpu = job->backend->engine.device == RGD_DEVICE_CUDA;
    fprintf(job->report->prose, "%s%s\n",
            job->report->holds ? "Every check holds." : "A check FAILS.",
            gpu ? "" : " No GPU was checked; --device cuda insists on one.");
    rgd_report_put(job->report, "gpu_checked", json_boolean(gpu));
    rgd_report_put(job->report, "holds", json_boolean(job->report->holds));
    return RGD_OK;
}

RGD_DEFINE_COMMAND(check, RGD_CHECK, check)
