#include "backend/cpu/blocks.h"

#include <string.h>

constexpr int MAX_BLOCKS = 256;
constexpr int MANY_BLOCKS = 32;
constexpr int MIN_BLOCK_PATCHES = 256;
constexpr int CACHED_SUMS = 2048; // added up over all the blocks before the next are begun

static int64_t work_per_column(const rgd_cpu_job *job) {
    const rgd_pass *pass = job->pass;
    return pass->rows * pass->model.patches * (job->stages == RGD_RESIDUAL ? 4 : pass->model.dim);
}

static int64_t count_blocks(const rgd_cpu_job *job, int cost) {
    const rgd_pass *pass = job->pass;
    const int64_t worth_a_thread = cost * work_per_column(job) / RGD_WORTH_A_THREAD * pass->columns;
    // The blocks' sums must stay small beside X itself. At this size they still cost 5% of a pass,
    // so once there are enough for most machines, the blocks grow.
    // The arithmetic of many columns repays sums up to four times as large.
    const int64_t patches =
        cost * pass->rows * rgd_input_length(&pass->model) / rgd_sums_length(job);
    const int64_t smallest_blocks = patches / (MIN_BLOCK_PATCHES * pass->columns),
                  repaid =
                      patches / (MIN_BLOCK_PATCHES * rgd_max(4, rgd_ceil_div(pass->columns, 4)));
    const int64_t affordable =
        rgd_max(rgd_clamp(rgd_max(smallest_blocks, repaid), 2, MANY_BLOCKS), smallest_blocks / 4);
    const int64_t most = rgd_min(rgd_min(worth_a_thread, affordable),
                                 rgd_max(rgd_min(2, pass->rows), pass->rows / RGD_WHOLE_GROUPS));
    int64_t blocks = 1;
    while (blocks < MAX_BLOCKS && 2 * blocks <= most)
        blocks *= 2;
    return blocks;
}

static void run_stored(const blocked_job *plan, rgd_range rows, double *sums, void *workspace,
                       int) {
    plan->cpu->kernels->run_block(plan->job, rows.first, rows.count, sums, workspace);
}

blocked_job rgd_cpu_plan_blocks(rgd_backend *backend, const rgd_cpu_job *job, int cost) {
    cpu_backend *cpu = (cpu_backend *)backend;
    return (blocked_job){cpu,
                         job,
                         count_blocks(job, cost),
                         job->pass->columns * rgd_sums_length(job),
                         cpu->kernels->workspace_bytes(job),
                         cost * work_per_column(job) * job->pass->columns,
                         run_stored};
}

rgd_range rgd_cpu_block_rows(const blocked_job *plan, int64_t block) {
    const int64_t rows = plan->job->pass->rows,
                  unit = rows >= plan->blocks * RGD_WHOLE_GROUPS ? RGD_WHOLE_GROUPS : 1;
    const rgd_range units = rgd_part(rows / unit, plan->blocks, block);
    return (rgd_range){units.first * unit,
                       units.count * unit + (block + 1 == plan->blocks ? rows % unit : 0)};
}

typedef struct {
    const blocked_job *plan;
    rgd_range blocks;
} wave;

// Every other step goes backwards, and so begins with what the last one left in cache.
static void run_share(const void *context, rgd_range share, int thread) {
    const wave *now = context;
    const blocked_job *plan = now->plan;
    for (int64_t i = 0; i < share.count; i++) {
        const int64_t place = share.first + (plan->job->pass->step % 2 ? share.count - 1 - i : i);
        double *sums = (double *)plan->cpu->partials.memory + place * plan->sum_count;
        memset(sums, 0, (size_t)plan->sum_count * sizeof *sums);
        plan->run(plan, rgd_cpu_block_rows(plan, now->blocks.first + place), sums,
                  (char *)plan->cpu->workspaces.memory + thread * plan->workspace_bytes, thread);
    }
}

static void add_blocks(const void *context, rgd_range sums, int) {
    const wave *now = context;
    const blocked_job *plan = now->plan;
    for (int64_t done = 0; done < sums.count; done += CACHED_SUMS) {
        const int64_t count = rgd_min(CACHED_SUMS, sums.count - done);
        double *restrict total = plan->job->pass->sums + sums.first + done;
        const double *restrict partial = (double *)plan->cpu->partials.memory + sums.first + done;
        for (int64_t block = 0; block < now->blocks.count; block++, partial += plan->sum_count)
            for (int64_t i = 0; i < count; i++)
                total[i] += partial[i];
    }
}

static void add_slots(const blocked_job *plan, int64_t blocks) {
    const rgd_pass *pass = plan->job->pass;
    const double *partial = plan->cpu->partials.memory;
    for (int64_t i = 0; i < blocks * pass->columns; i++) {
        double *slots =
            pass->sums + (i % pass->columns + 1) * rgd_column_length(&pass->model) - RGD_SLOT_COUNT;
        for (int slot = 0; slot < RGD_SLOT_COUNT; slot++)
            slots[slot] += *partial++;
    }
}

void rgd_cpu_run_blocks(const blocked_job *plan, rgd_range blocks) {
    cpu_backend *cpu = plan->cpu;
    const int64_t threads = rgd_min(cpu->base.engine.threads, blocks.count),
                  sums = blocks.count * plan->sum_count;
    if (!rgd_reserve(&cpu->base, &cpu->partials, sums * (int)sizeof(double)) ||
        !rgd_reserve(&cpu->base, &cpu->workspaces, threads * plan->workspace_bytes))
        return;
    const wave now = {plan, blocks};
    rgd_share_out(&cpu->base, blocks.count, plan->work / plan->blocks * blocks.count, run_share,
                  &now);
    if (plan->job->stages & RGD_ACCUMULATE)
        rgd_share_out(&cpu->base, plan->sum_count, sums, add_blocks, &now);
    else if (plan->job->stages != RGD_PROJECT)
        add_slots(plan, blocks.count);
}

bool rgd_cpu_begin_fused(rgd_backend *backend, const rgd_pass *pass) {
    if (rgd_backend_failed(backend) || rgd_all_stopped(pass))
        return false;
    rgd_clear_sums(backend, pass);
    return true;
}
