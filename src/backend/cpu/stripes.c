// A short, wide matrix has too few rows to share among threads, so they take stripes of every row,
// in a way just as fixed as blocks.
#include "backend/cpu/context.h"

constexpr int WIDE_MATRIX = 256;

static bool is_one_wide_vector(const rgd_pass *pass) {
    return pass->model.dim >= WIDE_MATRIX && pass->model.patches == 1 && pass->columns == 1;
}

typedef struct {
    const cpu_backend *cpu;
    const rgd_cpu_job *job;
} striped_job;

static void run_stripes(const void *context, rgd_range stripes, int) {
    const striped_job *work = context;
    const rgd_pass *pass = work->job->pass;
    double *dots = work->cpu->partials.memory;
    for (int64_t i = stripes.first; i < stripes.first + stripes.count; i++)
        if (work->job->stages == RGD_PROJECT)
            work->cpu->kernels->project_stripe(pass, i * RGD_STRIPE, dots + i * pass->rows);
        else
            work->cpu->kernels->accumulate_stripe(pass, i * RGD_STRIPE, work->job->z);
}

// Even a lone stripe is quicker than tiles, which would fill out its few rows to a whole group.
bool rgd_cpu_striped_product(rgd_backend *backend, rgd_cpu_job job) {
    cpu_backend *cpu = (cpu_backend *)backend;
    const int64_t stripes = rgd_ceil_div(job.pass->model.dim, RGD_STRIPE), rows = job.pass->rows;
    if (rows > RGD_SHORT_MATRIX || !is_one_wide_vector(job.pass))
        return false;
    double *dots = rgd_reserve(backend, &cpu->partials, stripes * rows * (int)sizeof *dots);
    rgd_share_out(backend, stripes, rows * job.pass->model.dim, run_stripes,
                  &(striped_job){cpu, &job});
    if (!dots || job.stages != RGD_PROJECT)
        return true;
    for (int64_t stripe = 1; stripe < stripes; stripe++)
        for (int64_t i = 0; i < rows; i++)
            dots[i] += dots[stripe * rows + i];
    rgd_upload_reals(backend, job.z, dots, rows);
    return true;
}

// The residual knows nothing of sleep, so a row that sleeps is given the input 0, which is
// inactive.
static void settle_heights(rgd_backend *backend, const rgd_pass *pass, void *z) {
    double dots[RGD_SHORT_MATRIX], heights[RGD_SHORT_MATRIX], bias;
    const int64_t bias_place = rgd_bytes(backend, rgd_slot(&pass->model, RGD_BIAS));
    rgd_download_reals(backend, &bias, (const char *)pass->weights + bias_place, 1);
    rgd_download_reals(backend, dots, z, pass->rows);
    rgd_download_reals(backend, heights, pass->heights, pass->rows);
    for (int64_t i = 0; i < pass->rows; i++)
        if (RGD_IS_ASLEEP(heights[i]))
            dots[i] = -bias;
        else
            heights[i] = dots[i] + bias;
    rgd_upload_reals(backend, z, dots, pass->rows);
    rgd_upload_reals(backend, pass->heights, heights, pass->rows);
}

// A block has a gradient of its own to clear and add up, which a few rows do not repay. Stripes
// read the active rows twice, which many rows do not.
bool rgd_cpu_striped_pass(rgd_backend *backend, const rgd_pass *pass) {
    const double rows = (double)pass->rows;
    if (!is_one_wide_vector(pass) || (double)pass->model.dim < rows * (64 + 2 * rows))
        return false;
    for (int64_t first = 0; first < pass->rows; first += RGD_SHORT_MATRIX) {
        const rgd_pass some = rgd_some_rows(backend, *pass, first, RGD_SHORT_MATRIX);
        double z[RGD_SHORT_MATRIX]; // room for either precision
        rgd_cpu_project(backend, &some, z);
        if (some.heights && !rgd_backend_failed(backend))
            settle_heights(backend, &some, z);
        rgd_cpu_residual(backend, &some, z, nullptr);
        rgd_cpu_accumulate(backend, &some, z);
    }
    return true;
}
