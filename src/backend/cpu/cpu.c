// Chooses the kernels for this processor, and runs those that are not passes.
#include "backend/cpu/cpu.h"

#include "backend/cpu/context.h"
#include "backend/host_memory.h"
#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    const rgd_cpu_kernels *by_precision[3];
} instruction_set;

extern const rgd_cpu_kernels rgd_avx512_float, rgd_avx512_double, rgd_avx2_float, rgd_avx2_double,
    rgd_baseline_float, rgd_baseline_double, rgd_avx512_bf16, rgd_avx2_bf16, rgd_baseline_bf16;

static const instruction_set INSTRUCTION_SETS[] = {
#ifdef __x86_64__
    [RGD_ISA_AVX512] = {"AVX-512", {&rgd_avx512_float, &rgd_avx512_double, &rgd_avx512_bf16}},
    [RGD_ISA_AVX2] = {"AVX2", {&rgd_avx2_float, &rgd_avx2_double, &rgd_avx2_bf16}},
#endif
    [RGD_ISA_BASELINE] = {"baseline",
                          {&rgd_baseline_float, &rgd_baseline_double, &rgd_baseline_bf16}},
};

bool rgd_cpu_supports(rgd_isa isa) {
#ifdef __x86_64__
    if (isa == RGD_ISA_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
    if (isa == RGD_ISA_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
    return isa == RGD_ISA_BASELINE;
}

typedef struct {
    const cpu_backend *cpu;
    const rgd_batch *batch;
} gather_job;

static void gather_share(const void *context, rgd_range rows, int) {
    const gather_job *job = context;
    job->cpu->kernels->gather(job->batch, rows.first, rows.count);
}

static void gather(rgd_backend *backend, const rgd_batch *batch) {
    const gather_job job = {(cpu_backend *)backend, batch};
    rgd_share_out(backend, batch->rows, batch->rows * (64 + batch->row_bytes / 2), gather_share,
                  &job);
}

typedef struct {
    const cpu_backend *cpu;
    char *vector;
    const double *sums;
    double keep, scale;
} blend_job;

static void blend_share(const void *context, rgd_range entries, int) {
    const blend_job *job = context;
    job->cpu->kernels->blend(job->vector + rgd_bytes(&job->cpu->base, entries.first), job->keep,
                             job->sums ? job->sums + entries.first : nullptr, job->scale,
                             entries.count);
}

static void blend(rgd_backend *backend, void *vector, double keep, const double *sums, double scale,
                  int64_t count) {
    const blend_job job = {(cpu_backend *)backend, vector, sums, keep, scale};
    rgd_share_out(backend, count, count, blend_share, &job);
}

typedef struct {
    const cpu_backend *cpu;
    const char *x;
    int64_t length;
    char *norms;
} norm_job;

static void norm_share(const void *context, rgd_range rows, int) {
    const norm_job *job = context;
    job->cpu->kernels->row_norms(job->x + rgd_x_bytes(&job->cpu->base, rows.first * job->length),
                                 rows.count, job->length,
                                 job->norms + rgd_bytes(&job->cpu->base, rows.first));
}

static void row_norms(rgd_backend *backend, const void *x, int64_t rows, int64_t length,
                      void *norms) {
    const norm_job job = {(cpu_backend *)backend, x, length, norms};
    rgd_share_out(backend, rows, rows * length, norm_share, &job);
}

typedef struct {
    const cpu_backend *cpu;
    const rgd_sleepers *sleepers;
    rgd_rise rise;
} raise_job;

static void raise_share(const void *context, rgd_range rows, int) {
    const raise_job *job = context;
    job->cpu->kernels->raise_heights(job->sleepers, job->rise, rows.first, rows.count);
}

static void raise_heights(rgd_backend *backend, const rgd_sleepers *sleepers) {
    const cpu_backend *cpu = (cpu_backend *)backend;
    if (rgd_backend_failed(backend))
        return;
    const raise_job job = {cpu, sleepers, cpu->kernels->find_rise(sleepers)};
    rgd_share_out(backend, sleepers->rows, sleepers->rows, raise_share, &job);
}

typedef struct {
    const cpu_backend *cpu;
    const char *memory;
    int streams;
} read_job;

static void read_share(const void *context, rgd_range lines, int) {
    const read_job *job = context;
    job->cpu->kernels->read(job->memory + 64 * lines.first, 64 * lines.count, job->streams);
}

static void read_memory(rgd_backend *backend, const void *memory, int64_t bytes, int pattern) {
    const read_job job = {(cpu_backend *)backend, memory, 2 + 2 * pattern};
    rgd_share_out(backend, bytes / 64, bytes / rgd_x_bytes(backend, 1), read_share, &job);
}

static void update(rgd_backend *backend, const rgd_update *step) {
    if (!rgd_backend_failed(backend))
        ((cpu_backend *)backend)->kernels->update(step);
}

static void close_cpu(rgd_backend *backend) {
    cpu_backend *cpu = (cpu_backend *)backend;
    rgd_cpu_free_spares(cpu);
    free(cpu->partials.memory);
    free(cpu->workspaces.memory);
    free(cpu->tiles.memory);
    free(cpu);
}

static const rgd_backend_operations OPERATIONS = {
    .free_bytes = rgd_host_free_bytes,
    .allocate = rgd_cpu_allocate,
    .release = rgd_cpu_release,
    .clear = rgd_host_clear,
    .copy = rgd_host_copy,
    .close = close_cpu,
    .draw = rgd_cpu_draw,
    .gather = gather,
    .blend = blend,
    .row_norms = row_norms,
    .project = rgd_cpu_project,
    .residual = rgd_cpu_residual,
    .accumulate = rgd_cpu_accumulate,
    .spread = rgd_cpu_spread,
    .fused_pass = rgd_cpu_fused_pass,
    .drawn_pass = rgd_cpu_drawn_pass,
    .pack = rgd_cpu_pack,
    .raise_heights = raise_heights,
    .group_rows = rgd_cpu_group_rows,
    .update = update,
    .read = read_memory,
};

rgd_status rgd_cpu_open(rgd_engine engine, rgd_backend **backend, rgd_error *error) {
    if (engine.isa == RGD_ISA_AUTO)
        while (!rgd_cpu_supports(engine.isa))
            engine.isa++;
    if (!rgd_cpu_supports(engine.isa))
        return RGD_REFUSE(error, "this processor lacks that instruction set: use --isa auto");
    engine.device = RGD_DEVICE_CPU;

    cpu_backend *cpu = malloc(sizeof *cpu);
    if (!cpu)
        return RGD_NO_MEMORY(error);
    const instruction_set *set = &INSTRUCTION_SETS[engine.isa];
    *cpu = (cpu_backend){.base = {.ops = &OPERATIONS, .engine = engine},
                         .by_precision = set->by_precision,
                         .kernels = set->by_precision[engine.precision]};
    snprintf(cpu->base.description, sizeof cpu->base.description, "%s, %d thread%s", set->name,
             engine.threads, engine.threads == 1 ? "" : "s");
    *backend = &cpu->base;
    return RGD_OK;
}
