// Chooses the kernels for this processor, and runs those that are not passes.
#include "backend/cpu/cpu.h"

#include "backend/cpu/threads.h"
#include "backend/host_memory.h"
#include "base/error.h"
#include "base/machine.h"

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

static int64_t shares_for(const rgd_backend *backend, int64_t work) {
    return rgd_clamp(work / MIN_BLOCK_WORK, 1, backend->engine.threads);
}

typedef struct {
    const rgd_cpu_kernels *kernels;
    const rgd_law *law;
    int64_t first_row, rows, row_bytes, shares;
    const void *heights;
    bool doubles;
    char *x;
} draw_job;

static bool is_asleep(const draw_job *job, int64_t row) {
    return RGD_IS_ASLEEP(job->doubles ? ((const double *)job->heights)[row]
                                      : ((const float *)job->heights)[row]);
}

static void draw_share(const void *context, int64_t share, int thread) {
    (void)thread;
    const draw_job *job = context;
    const rgd_range rows = rgd_part(job->rows, job->shares, share);
    const int64_t end = rows.first + rows.count;
    for (int64_t first = rows.first, next; first < end; first = next + 1) {
        for (next = job->heights ? first : end; next < end && !is_asleep(job, next);)
            next++;
        job->kernels->draw(job->law, job->first_row + first, next - first,
                           job->x + first * job->row_bytes);
    }
}

static void draw(rgd_backend *backend, const rgd_law *law, int64_t first_row, int64_t rows,
                 const void *heights, void *x) {
    const int64_t work = 8 * rows * law->length, shares = rgd_min(rows, shares_for(backend, work));
    const rgd_precision kept = rgd_drawn_precision(backend, law);
    const draw_job job = {INSTRUCTION_SETS[backend->engine.isa].by_precision[kept],
                          law,
                          first_row,
                          rows,
                          law->length * rgd_sample_bytes(kept),
                          shares,
                          heights,
                          kept == RGD_F64,
                          x};
    if (!rgd_backend_failed(backend))
        in_parallel((cpu_backend *)backend, shares, work, draw_share, &job);
}

typedef struct {
    rgd_backend *backend;
    const rgd_shuffle *order;
    int64_t first, rows, row_bytes, shares;
    const void *from;
    char *to;
} gather_job;

static void gather_share(const void *context, int64_t share, int thread) {
    (void)thread;
    const gather_job *job = context;
    const rgd_range rows = rgd_part(job->rows, job->shares, share);
    rgd_host_gather(job->backend, job->order, job->first + rows.first, rows.count, job->row_bytes,
                    job->from, job->to + rows.first * job->row_bytes);
}

static void gather(rgd_backend *backend, const rgd_shuffle *order, int64_t first, int64_t rows,
                   int64_t row_bytes, const void *from, void *to) {
    const int64_t work = rows * (64 + row_bytes / 4), shares = shares_for(backend, work);
    const gather_job job = {backend, order, first, rows, row_bytes, shares, from, to};
    in_parallel((cpu_backend *)backend, shares, work, gather_share, &job);
}

typedef struct {
    const cpu_backend *cpu;
    char *vector;
    const double *sums;
    double keep, scale;
    int64_t count;
} blend_job;

static void blend_share(const void *context, int64_t share, int thread) {
    (void)thread;
    const blend_job *job = context;
    const int64_t first = share * MIN_BLOCK_WORK;
    job->cpu->kernels->blend(job->vector + rgd_bytes(&job->cpu->base, first), job->keep,
                             job->sums ? job->sums + first : NULL, job->scale,
                             rgd_min(MIN_BLOCK_WORK, job->count - first));
}

static void blend(rgd_backend *backend, void *vector, double keep, const double *sums, double scale,
                  int64_t count) {
    const blend_job job = {(cpu_backend *)backend, vector, sums, keep, scale, count};
    if (!rgd_backend_failed(backend))
        in_parallel(job.cpu, rgd_ceil_div(count, MIN_BLOCK_WORK), count, blend_share, &job);
}

typedef struct {
    const cpu_backend *cpu;
    const char *x;
    int64_t rows, length, shares;
    char *norms;
} norm_job;

static void norm_share(const void *context, int64_t share, int thread) {
    (void)thread;
    const norm_job *job = context;
    const rgd_range rows = rgd_part(job->rows, job->shares, share);
    job->cpu->kernels->row_norms(job->x + rgd_x_bytes(&job->cpu->base, rows.first * job->length),
                                 rows.count, job->length,
                                 job->norms + rgd_bytes(&job->cpu->base, rows.first));
}

static void row_norms(rgd_backend *backend, const void *x, int64_t rows, int64_t length,
                      void *norms) {
    const norm_job job = {
        (cpu_backend *)backend, x, rows, length, shares_for(backend, rows * length), norms};
    if (!rgd_backend_failed(backend))
        in_parallel(job.cpu, job.shares, rows * length, norm_share, &job);
}

typedef struct {
    const cpu_backend *cpu;
    const rgd_sleepers *sleepers;
    rgd_rise rise;
    int64_t shares;
} raise_job;

static void raise_share(const void *context, int64_t share, int thread) {
    (void)thread;
    const raise_job *job = context;
    const rgd_range rows = rgd_part(job->sleepers->rows, job->shares, share);
    job->cpu->kernels->raise_heights(job->sleepers, job->rise, rows.first, rows.count);
}

static void raise_heights(rgd_backend *backend, const rgd_sleepers *sleepers) {
    const cpu_backend *cpu = (cpu_backend *)backend;
    if (rgd_backend_failed(backend))
        return;
    const raise_job job = {cpu, sleepers, cpu->kernels->find_rise(sleepers),
                           shares_for(backend, sleepers->rows)};
    in_parallel(cpu, job.shares, sleepers->rows, raise_share, &job);
}

typedef struct {
    const cpu_backend *cpu;
    const char *memory;
    int64_t share_bytes;
    int streams;
} read_job;

static void read_share(const void *context, int64_t share, int thread) {
    (void)thread;
    const read_job *job = context;
    job->cpu->kernels->read(job->memory + share * job->share_bytes, job->share_bytes, job->streams);
}

static void read_memory(rgd_backend *backend, const void *memory, int64_t bytes, int pattern) {
    const int64_t work = bytes / rgd_x_bytes(backend, 1), threads = shares_for(backend, work);
    const read_job job = {(cpu_backend *)backend, memory, bytes / threads / 64 * 64,
                          2 + 2 * pattern};
    if (!rgd_backend_failed(backend))
        in_parallel(job.cpu, threads, work, read_share, &job);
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
    free(cpu);
}

static const rgd_backend_operations OPERATIONS = {
    .free_bytes = rgd_host_free_bytes,
    .allocate = rgd_cpu_allocate,
    .release = rgd_cpu_release,
    .clear = rgd_host_clear,
    .copy = rgd_host_copy,
    .close = close_cpu,
    .draw = draw,
    .gather = gather,
    .blend = blend,
    .row_norms = row_norms,
    .project = rgd_cpu_project,
    .residual = rgd_cpu_residual,
    .accumulate = rgd_cpu_accumulate,
    .spread = rgd_cpu_spread,
    .fused_pass = rgd_cpu_fused_pass,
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
    engine.threads = engine.threads ? engine.threads : rgd_default_threads();

    cpu_backend *cpu = malloc(sizeof *cpu);
    if (!cpu)
        return RGD_NO_MEMORY(error);
    const instruction_set *set = &INSTRUCTION_SETS[engine.isa];
    *cpu = (cpu_backend){.base = {.ops = &OPERATIONS, .engine = engine},
                         .kernels = set->by_precision[engine.precision]};
    snprintf(cpu->base.description, sizeof cpu->base.description, "%s, %d thread%s", set->name,
             engine.threads, engine.threads == 1 ? "" : "s");
    *backend = &cpu->base;
    return RGD_OK;
}
