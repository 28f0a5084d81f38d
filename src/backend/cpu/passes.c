// The passes over samples that are in memory.
#include "backend/cpu/blocks.h"

static void run_job(rgd_backend *backend, rgd_cpu_job job) {
    const blocked_job plan = rgd_cpu_plan_blocks(backend, &job, 1);
    rgd_cpu_run_blocks(&plan, (rgd_range){0, plan.blocks});
}

static void run_product(rgd_backend *backend, rgd_cpu_job job) {
    if (!rgd_cpu_striped_product(backend, job))
        run_job(backend, job);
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
    if (rgd_cpu_begin_fused(backend, pass) && !rgd_cpu_striped_pass(backend, pass))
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
