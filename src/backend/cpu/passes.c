// Each block of rows has its own sums, which are added in a fixed order. The blocks
// depend on the shape alone, so the thread count cannot change a bit of the result.
#include "backend/cpu/threads.h"
#include "backend/host_memory.h"

#include <string.h>

enum { MAX_BLOCKS = 256, MANY_BLOCKS = 32, MIN_BLOCK_PATCHES = 256 };
enum { CACHED_SUMS = 2048, WIDE_MATRIX = 256 };

typedef struct {
    const cpu_backend *cpu;
    const rgd_cpu_job *job;
    int64_t blocks, sum_count, workspace_bytes;
} blocked_job;

static int64_t work_per_column(const rgd_cpu_job *job) {
    const rgd_pass *pass = job->pass;
    return pass->rows * pass->model.patches * (job->stages == RGD_RESIDUAL ? 4 : pass->model.dim);
}

static int64_t count_blocks(const rgd_cpu_job *job) {
    const rgd_pass *pass = job->pass;
    const int64_t worth_a_thread = work_per_column(job) / MIN_BLOCK_WORK * pass->columns;
    // The blocks' sums must stay small beside X itself. At this size they still cost 5% of a pass,
    // so once there are enough for most machines, the blocks grow.
    const int64_t smallest_blocks = pass->rows * rgd_input_length(&pass->model) /
                                    rgd_sums_length(job) / (MIN_BLOCK_PATCHES * pass->columns);
    const int64_t affordable =
        rgd_max(rgd_clamp(smallest_blocks, 2, MANY_BLOCKS), smallest_blocks / 4);
    const int64_t most = rgd_min(rgd_min(worth_a_thread, affordable),
                                 rgd_max(rgd_min(2, pass->rows), pass->rows / RGD_WHOLE_GROUPS));
    int64_t blocks = 1;
    while (blocks < MAX_BLOCKS && 2 * blocks <= most)
        blocks *= 2;
    return blocks;
}

static int64_t block_start(const blocked_job *work, int64_t block) {
    const int64_t rows = work->job->pass->rows,
                  unit = rows >= work->blocks * RGD_WHOLE_GROUPS ? RGD_WHOLE_GROUPS : 1;
    return block == work->blocks ? rows : rgd_part(rows / unit, work->blocks, block).first * unit;
}

static void run_block(const blocked_job *work, int64_t block, int thread) {
    const int64_t first = block_start(work, block);
    double *sums = (double *)work->cpu->partials.memory + block * work->sum_count;
    memset(sums, 0, (size_t)work->sum_count * sizeof *sums);
    work->cpu->kernels->run_block(work->job, first, block_start(work, block + 1) - first, sums,
                                  (char *)work->cpu->workspaces.memory +
                                      thread * work->workspace_bytes);
}

// Every other step goes backwards, and so begins with what the last one left in cache.
static void run_blocks(const void *context, rgd_range blocks, int thread) {
    const blocked_job *work = context;
    for (int64_t i = 0; i < blocks.count; i++)
        run_block(work, blocks.first + (work->job->pass->step % 2 ? blocks.count - 1 - i : i),
                  thread);
}

static void add_blocks(const void *context, rgd_range sums, int thread) {
    (void)thread;
    const blocked_job *work = context;
    for (int64_t done = 0; done < sums.count; done += CACHED_SUMS) {
        const int64_t count = rgd_min(CACHED_SUMS, sums.count - done);
        double *restrict total = work->job->pass->sums + sums.first + done;
        const double *restrict partial = (double *)work->cpu->partials.memory + sums.first + done;
        for (int64_t block = 0; block < work->blocks; block++, partial += work->sum_count)
            for (int64_t i = 0; i < count; i++)
                total[i] += partial[i];
    }
}

static void add_slots(const blocked_job *work) {
    const rgd_pass *pass = work->job->pass;
    const double *partial = work->cpu->partials.memory;
    for (int64_t i = 0; i < work->blocks * pass->columns; i++) {
        double *slots =
            pass->sums + (i % pass->columns + 1) * rgd_column_length(&pass->model) - RGD_SLOT_COUNT;
        for (int slot = 0; slot < RGD_SLOT_COUNT; slot++)
            slots[slot] += *partial++;
    }
}

static void run_job(rgd_backend *backend, rgd_cpu_job job) {
    cpu_backend *cpu = (cpu_backend *)backend;
    const int64_t blocks = count_blocks(&job), threads = rgd_min(backend->engine.threads, blocks);
    const blocked_job work = {cpu, &job, blocks, job.pass->columns * rgd_sums_length(&job),
                              cpu->kernels->workspace_bytes(&job)};
    if (!rgd_reserve(backend, &cpu->partials, work.blocks * work.sum_count * (int)sizeof(double)) ||
        !rgd_reserve(backend, &cpu->workspaces, threads * work.workspace_bytes))
        return;
    rgd_cpu_share_out(cpu, blocks, work_per_column(&job) * job.pass->columns, run_blocks, &work);
    if (job.stages & RGD_ACCUMULATE)
        rgd_cpu_share_out(cpu, work.sum_count, blocks * work.sum_count, add_blocks, &work);
    else if (job.stages != RGD_PROJECT)
        add_slots(&work);
}

// A short, wide matrix is shared out by stripes instead, in a way just as fixed. Even a lone stripe
// is quicker than tiles, which would fill out its few rows to a whole group.
static int64_t count_stripes(const rgd_pass *pass) {
    const bool short_and_wide = pass->rows <= RGD_SHORT_MATRIX && pass->model.dim >= WIDE_MATRIX &&
                                pass->model.patches == 1 && pass->columns == 1;
    return short_and_wide ? rgd_ceil_div(pass->model.dim, RGD_STRIPE) : 0;
}

static void run_stripes(const void *context, rgd_range stripes, int thread) {
    (void)thread;
    const blocked_job *work = context;
    const rgd_pass *pass = work->job->pass;
    double *dots = work->cpu->partials.memory;
    for (int64_t i = stripes.first; i < stripes.first + stripes.count; i++)
        if (work->job->stages == RGD_PROJECT)
            work->cpu->kernels->project_stripe(pass, i * RGD_STRIPE, dots + i * pass->rows);
        else
            work->cpu->kernels->accumulate_stripe(pass, i * RGD_STRIPE, work->job->z);
}

static void run_product(rgd_backend *backend, rgd_cpu_job job) {
    cpu_backend *cpu = (cpu_backend *)backend;
    const int64_t stripes = count_stripes(job.pass), rows = job.pass->rows;
    if (stripes == 0) {
        run_job(backend, job);
        return;
    }
    double *dots = rgd_reserve(backend, &cpu->partials, stripes * rows * (int)sizeof *dots);
    if (!dots)
        return;
    const blocked_job work = {.cpu = cpu, .job = &job};
    rgd_cpu_share_out(cpu, stripes, rows * job.pass->model.dim, run_stripes, &work);
    if (job.stages != RGD_PROJECT)
        return;
    for (int64_t stripe = 1; stripe < stripes; stripe++)
        for (int64_t i = 0; i < rows; i++)
            dots[i] += dots[stripe * rows + i];
    rgd_upload_reals(backend, job.z, dots, rows);
}

void rgd_cpu_project(rgd_backend *backend, const rgd_pass *pass, void *z) {
    run_product(backend, (rgd_cpu_job){pass, RGD_PROJECT, z, NULL});
}

void rgd_cpu_residual(rgd_backend *backend, const rgd_pass *pass, void *z, void *errors) {
    run_job(backend, (rgd_cpu_job){pass, RGD_RESIDUAL, z, errors});
}

void rgd_cpu_accumulate(rgd_backend *backend, const rgd_pass *pass, const void *z) {
    run_product(backend, (rgd_cpu_job){pass, RGD_ACCUMULATE, (void *)z, NULL});
}

void rgd_cpu_spread(rgd_backend *backend, const rgd_pass *pass, const void *z, const void *errors) {
    run_job(backend, (rgd_cpu_job){pass, RGD_SPREAD, (void *)z, (void *)errors});
}

bool rgd_cpu_fused_pass(rgd_backend *backend, const rgd_pass *pass) {
    if (rgd_backend_failed(backend) || rgd_all_stopped(pass))
        return true;
    if (!pass->adds)
        rgd_host_clear(backend, pass->sums,
                       pass->columns * rgd_column_length(&pass->model) * (int)sizeof(double));
    run_job(backend, (rgd_cpu_job){pass, RGD_FUSED, NULL, NULL});
    return true;
}

void *rgd_cpu_pack(rgd_backend *backend, const rgd_pass *pass) {
    enum { MOST_BYTES = 1 << 21 }; // beyond the nearer caches it gains nothing
    const rgd_model *model = &pass->model;
    const int64_t bytes = rgd_bytes(backend, pass->rows * model->dim);
    if (model->patches > 1 || model->units > 1 || model->dim > RGD_LONGEST_PACKED_ROW ||
        pass->rows < RGD_WHOLE_GROUPS || bytes > MOST_BYTES)
        return NULL;
    void *packed = backend->ops->allocate(backend, bytes);
    if (packed)
        ((cpu_backend *)backend)->kernels->pack(pass, packed);
    return packed;
}

static void group_blocks(const void *context, rgd_range blocks, int thread) {
    (void)thread;
    const blocked_job *work = context;
    for (int64_t block = blocks.first; block < blocks.first + blocks.count; block++) {
        const int64_t first = block_start(work, block);
        work->cpu->kernels->group_rows(work->job->pass, first, block_start(work, block + 1) - first,
                                       work->job->z);
    }
}

// The hardware prefetches past the end of a row, so skipping scattered short ones saves nothing.
void rgd_cpu_group_rows(rgd_backend *backend, const rgd_pass *pass, void *norms) {
    enum { LONG_ROW_BYTES = 1 << 14 };
    const rgd_cpu_job job = {pass, RGD_FUSED, norms};
    const blocked_job work = {(cpu_backend *)backend, &job, count_blocks(&job)};
    if (rgd_x_bytes(backend, pass->model.dim) < LONG_ROW_BYTES)
        rgd_cpu_share_out(work.cpu, work.blocks, work_per_column(&job), group_blocks, &work);
}
