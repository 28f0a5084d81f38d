// Chooses the kernels for this processor, and shares their work among threads.
#include "backend/cpu/cpu.h"

#include "backend/cpu/kernels.h"
#include "backend/host_memory.h"
#include "base/error.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    rgd_backend base;
    const rgd_cpu_kernels *kernels;
    rgd_scratch partials, workspaces;
} cpu_backend;

typedef struct {
    const char *name;
    const rgd_cpu_kernels *by_precision[2];
} instruction_set;

extern const rgd_cpu_kernels rgd_avx512_float, rgd_avx512_double, rgd_avx2_float, rgd_avx2_double,
    rgd_baseline_float, rgd_baseline_double;

static const instruction_set INSTRUCTION_SETS[] = {
#ifdef __x86_64__
    [RGD_ISA_AVX512] = {"AVX-512", {&rgd_avx512_float, &rgd_avx512_double}},
    [RGD_ISA_AVX2] = {"AVX2", {&rgd_avx2_float, &rgd_avx2_double}},
#endif
    [RGD_ISA_BASELINE] = {"baseline", {&rgd_baseline_float, &rgd_baseline_double}},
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

// Calls task(context, index, thread) for each index. Even a team of one costs OpenMP as much as a
// tenth of a small problem's step, so a lone task runs outside it.
static void in_parallel(const cpu_backend *cpu, int64_t count,
                        void (*task)(const void *, int64_t, int), const void *context) {
    const int threads = (int)rgd_min(cpu->base.engine.threads, count);
    if (threads == 1) {
        for (int64_t index = 0; index < count; index++)
            task(context, index, 0);
        return;
    }
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int64_t index = 0; index < count; index++)
        task(context, index, omp_get_thread_num());
}

// Where share `index` of `count` nearly equal ones begins.
static int64_t share_start(int64_t total, int64_t count, int64_t index) {
    return total * index / count;
}

// ---- Passes: each block of rows has its own sums, which are added in a fixed order. The blocks
// depend on the shape alone, so the thread count cannot change a bit of the result.

enum { MAX_BLOCKS = 256, MIN_BLOCK_WORK = 1 << 15, MIN_BLOCK_PATCHES = 256, SUMS_PER_TASK = 4096 };

enum { WHOLE_GROUPS = 48 }; // rows: a multiple of every kernel's group

typedef struct {
    const cpu_backend *cpu;
    const rgd_cpu_job *job;
    int64_t blocks, sum_count, workspace_bytes;
} blocked_job;

static int64_t count_blocks(const rgd_pass *pass) {
    const int64_t patches = pass->rows * pass->model.patches;
    const int64_t worth_a_thread = patches * pass->model.dim / MIN_BLOCK_WORK * pass->columns;
    // The blocks' sums must stay small beside X itself.
    const int64_t affordable =
        rgd_max(2, pass->rows * rgd_input_length(&pass->model) / rgd_column_length(&pass->model) /
                       (MIN_BLOCK_PATCHES * pass->columns));
    const int64_t most = rgd_min(rgd_min(worth_a_thread, affordable),
                                 rgd_max(rgd_min(2, pass->rows), pass->rows / WHOLE_GROUPS));
    int64_t blocks = 1;
    while (blocks < MAX_BLOCKS && 2 * blocks <= most)
        blocks *= 2;
    return blocks;
}

static int64_t block_start(const blocked_job *work, int64_t block) {
    const int64_t rows = work->job->pass->rows,
                  unit = rows >= work->blocks * WHOLE_GROUPS ? WHOLE_GROUPS : 1;
    return block == work->blocks ? rows : share_start(rows / unit, work->blocks, block) * unit;
}

static void run_block(const void *context, int64_t block, int thread) {
    const blocked_job *work = context;
    const int64_t first = block_start(work, block);
    double *sums = (double *)work->cpu->partials.memory + block * work->sum_count;
    memset(sums, 0, (size_t)work->sum_count * sizeof *sums);
    work->cpu->kernels->run_block(work->job, first, block_start(work, block + 1) - first, sums,
                                  (char *)work->cpu->workspaces.memory +
                                      thread * work->workspace_bytes);
}

static void add_blocks(const void *context, int64_t task, int thread) {
    (void)thread;
    const blocked_job *work = context;
    const int64_t first = task * SUMS_PER_TASK;
    const int64_t count = rgd_min(SUMS_PER_TASK, work->sum_count - first);
    double *restrict total = work->job->pass->sums + first;
    const double *restrict partial = (const double *)work->cpu->partials.memory + first;
    for (int64_t block = 0; block < work->blocks; block++, partial += work->sum_count)
        for (int64_t i = 0; i < count; i++)
            total[i] += partial[i];
}

static void run_job(rgd_backend *backend, rgd_cpu_job job) {
    cpu_backend *cpu = (cpu_backend *)backend;
    const blocked_job work = {cpu, &job, count_blocks(job.pass),
                              job.pass->columns * rgd_column_length(&job.pass->model),
                              cpu->kernels->workspace_bytes(job.pass)};
    const int64_t threads = rgd_min(backend->engine.threads, work.blocks);
    if (!rgd_reserve(backend, &cpu->partials, work.blocks * work.sum_count * (int)sizeof(double)) ||
        !rgd_reserve(backend, &cpu->workspaces, threads * work.workspace_bytes))
        return;
    in_parallel(cpu, work.blocks, run_block, &work);
    if (job.stages != RGD_PROJECT)
        in_parallel(cpu, rgd_ceil_div(work.sum_count, SUMS_PER_TASK), add_blocks, &work);
}

static void project(rgd_backend *backend, const rgd_pass *pass, void *z) {
    run_job(backend, (rgd_cpu_job){pass, RGD_PROJECT, z, NULL});
}

static void residual(rgd_backend *backend, const rgd_pass *pass, void *z, void *errors) {
    run_job(backend, (rgd_cpu_job){pass, RGD_RESIDUAL, z, errors});
}

static void accumulate(rgd_backend *backend, const rgd_pass *pass, const void *z) {
    run_job(backend, (rgd_cpu_job){pass, RGD_ACCUMULATE, (void *)z, NULL});
}

static void spread(rgd_backend *backend, const rgd_pass *pass, const void *z, const void *errors) {
    run_job(backend, (rgd_cpu_job){pass, RGD_SPREAD, (void *)z, (void *)errors});
}

static bool fused_pass(rgd_backend *backend, const rgd_pass *pass) {
    if (rgd_backend_failed(backend) || rgd_all_stopped(pass))
        return true;
    rgd_host_clear(backend, pass->sums,
                   pass->columns * rgd_column_length(&pass->model) * (int)sizeof(double));
    run_job(backend, (rgd_cpu_job){pass, RGD_FUSED, NULL, NULL});
    return true;
}

// ---- Drawing and reading: one share for each thread.

typedef struct {
    const cpu_backend *cpu;
    const rgd_law *law;
    int64_t first_row, rows, shares;
    char *x;
} draw_job;

static void draw_share(const void *context, int64_t share, int thread) {
    (void)thread;
    const draw_job *job = context;
    const int64_t first = share_start(job->rows, job->shares, share);
    job->cpu->kernels->draw(job->law, job->first_row + first,
                            share_start(job->rows, job->shares, share + 1) - first,
                            job->x + rgd_bytes(&job->cpu->base, first * job->law->length));
}

static void draw(rgd_backend *backend, const rgd_law *law, int64_t first_row, int64_t rows,
                 void *x) {
    const int64_t shares =
        rgd_clamp(rows * law->length / MIN_BLOCK_WORK, 1, backend->engine.threads);
    const draw_job job = {(cpu_backend *)backend, law, first_row, rows, shares, x};
    if (!rgd_backend_failed(backend))
        in_parallel(job.cpu, shares, draw_share, &job);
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
    const int64_t threads =
        rgd_clamp(bytes / rgd_bytes(backend, MIN_BLOCK_WORK), 1, backend->engine.threads);
    const read_job job = {(cpu_backend *)backend, memory, bytes / threads / 64 * 64,
                          2 + 2 * pattern};
    if (!rgd_backend_failed(backend))
        in_parallel(job.cpu, threads, read_share, &job);
}

static void update(rgd_backend *backend, const rgd_update *step) {
    if (!rgd_backend_failed(backend))
        ((cpu_backend *)backend)->kernels->update(step);
}

static void close_cpu(rgd_backend *backend) {
    cpu_backend *cpu = (cpu_backend *)backend;
    free(cpu->partials.memory);
    free(cpu->workspaces.memory);
    free(cpu);
}

static const rgd_backend_operations OPERATIONS = {
    RGD_HOST_MEMORY_OPERATIONS, .close = close_cpu,       .draw = draw,
    .project = project,         .residual = residual,     .accumulate = accumulate,
    .spread = spread,           .fused_pass = fused_pass, .update = update,
    .read = read_memory,
};

rgd_status rgd_cpu_open(rgd_engine engine, rgd_backend **backend, rgd_error *error) {
    if (engine.isa == RGD_ISA_AUTO)
        while (!rgd_cpu_supports(engine.isa))
            engine.isa++;
    if (!rgd_cpu_supports(engine.isa))
        return RGD_REFUSE(error, "this processor lacks that instruction set: use --isa auto");
    engine.device = RGD_DEVICE_CPU;
    engine.threads = engine.threads ? engine.threads : omp_get_max_threads();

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
