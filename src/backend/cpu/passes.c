// The passes over samples that are in memory.
#include "backend/cpu/blocks.h"

constexpr int WIDE_MATRIX = 256;

static void run_job(rgd_backend *backend, rgd_cpu_job job) {
    const blocked_job plan = rgd_cpu_plan_blocks(backend, &job, 1);
    rgd_cpu_run_blocks(&plan, (rgd_range){0, plan.blocks});
}

// A short, wide matrix is shared out by stripes instead, in a way just as fixed. Even a lone stripe
// is quicker than tiles, which would fill out its few rows to a whole group.
static int64_t count_stripes(const rgd_pass *pass) {
    const bool short_and_wide = pass->rows <= RGD_SHORT_MATRIX && pass->model.dim >= WIDE_MATRIX &&
                                pass->model.patches == 1 && pass->columns == 1;
    return short_and_wide ? rgd_ceil_div(pass->model.dim, RGD_STRIPE) : 0;
}

static void run_stripes(const void *context, rgd_range stripes, int) {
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
    rgd_share_out(backend, stripes, rows * job.pass->model.dim, run_stripes, &work);
    if (job.stages != RGD_PROJECT)
        return;
    for (int64_t stripe = 1; stripe < stripes; stripe++)
        for (int64_t i = 0; i < rows; i++)
            dots[i] += dots[stripe * rows + i];
    rgd_upload_reals(backend, job.z, dots, rows);
}

void rgd_cpu_project(rgd_backend *backend, const rgd_pass *pass, void *z) {
    run_product(backend, (rgd_cpu_job){pass, RGD_PROJECT, z, nullptr});
}

void rgd_cpu_residual(rgd_backend *backend, const rgd_pass *pass, void *z, void *errors) {
    run_job(backend, (rgd_cpu_job){pass, RGD_RESIDUAL, z, errors});
}

void rgd_cpu_accumulate(rgd_backend *backend, const rgd_pass *pass, const void *z) {
    run_product(backend, (rgd_cpu_job){pass, RGD_ACCUMULATE, (void *)z, nullptr});
}

void rgd_cpu_spread(rgd_backend *backend, const rgd_pass *pass, const void *z, const void *errors) {
    run_job(backend, (rgd_cpu_job){pass, RGD_SPREAD, (void *)z, (void *)errors});
}

bool rgd_cpu_fused_pass(rgd_backend *backend, const rgd_pass *pass) {
    if (rgd_cpu_begin_fused(backend, pass))
        run_job(backend, (rgd_cpu_job){pass, RGD_FUSED, nullptr, nullptr});
    return true;
}

void *rgd_cpu_pack(rgd_backend *backend, const rgd_pass *pass) {
    constexpr int MOST_BYTES = 1 << 21; // beyond the nearer caches it gains nothing
    const rgd_model *model = &pass->model;
    const int64_t bytes = rgd_bytes(backend, pass->rows * model->dim);
    if (model->patches > 1 || model->units > 1 || model->dim > RGD_LONGEST_PACKED_ROW ||
        pass->rows < RGD_WHOLE_GROUPS || bytes > MOST_BYTES)
        return nullptr;
    void *packed = backend->ops->allocate(backend, bytes);
    if (packed)
        ((cpu_backend *)backend)->kernels->pack(pass, packed);
    return packed;
}

static void group_blocks(const void *context, rgd_range blocks, int) {
    const blocked_job *work = context;
    for (int64_t block = blocks.first; block < blocks.first + blocks.count; block++) {
        const rgd_range rows = rgd_cpu_block_rows(work, block);
        work->cpu->kernels->group_rows(work->job->pass, rows.first, rows.count, work->job->z);
    }
}

// The hardware prefetches past the end of a row, so skipping scattered short ones saves nothing.
void rgd_cpu_group_rows(rgd_backend *backend, const rgd_pass *pass, void *norms) {
    constexpr int LONG_ROW_BYTES = 1 << 14;
    const rgd_cpu_job job = {pass, RGD_FUSED, norms};
    const blocked_job work = rgd_cpu_plan_blocks(backend, &job, 1);
    if (rgd_x_bytes(backend, pass->model.dim) < LONG_ROW_BYTES)
        rgd_share_out(backend, work.blocks, work.work, group_blocks, &work);
}
