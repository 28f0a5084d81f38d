// The two routes through a pass. To cuBLAS, row-major X is a column-major matrix with a column for
// each sample, so X w is its transposed product and X'r its plain one.
#include "backend/cuda/context.h"

constexpr int PART_ENTRIES = 1 << 20;

// cuBLAS adds up each entry of a matrix product in one serial sum. A dot product longer than this
// would round off more than the default tolerance allows, so it is taken in pieces.
constexpr int LONGEST_DOT = 512;

// One factor of a batch of products: column-major, with a step from one patch's matrix to the next.
typedef struct {
    const void *data;
    int64_t leading, patch_step;
} factor;

static bool is_one_vector(const rgd_pass *pass) {
    return pass->columns == 1 && pass->model.patches == 1;
}

// Some entries of some patches.
typedef struct {
    int64_t first_entry, entries, first_patch, patches;
} window;

// c = op(X's patch j) b for each patch j of the window. One that starts within a patch adds to c.
static void multiply_patches(rgd_backend *backend, const rgd_pass *pass, cublasOperation_t op,
                             window part, factor b, factor c) {
    const int64_t first = part.first_entry, dim = part.entries;
    const float f_one = 1, f_keep = (float)(first > 0);
    const double d_one = 1, d_keep = first > 0;
    cublasHandle_t blas = ((rgd_cuda *)backend)->blas;
    const rgd_model *model = &pass->model;
    const bool single = backend->engine.precision != RGD_F64;
    const int64_t rows = pass->rows, leading = rgd_input_length(model);
    const int64_t m = op == CUBLAS_OP_T ? rows : dim, k = op == CUBLAS_OP_T ? dim : rows;
    const void *x =
        (const char *)pass->x + rgd_bytes(backend, first + part.first_patch * model->stride);
    const void *by =
        (const char *)b.data + rgd_bytes(backend, first + part.first_patch * b.patch_step);
    void *result = (void *)c.data;

    if (is_one_vector(pass) && single)
        CHECKED(backend,
                cublasSgemv_64(blas, op, dim, rows, &f_one, x, leading, by, 1, &f_keep, result, 1));
    else if (is_one_vector(pass))
        CHECKED(backend,
                cublasDgemv_64(blas, op, dim, rows, &d_one, x, leading, by, 1, &d_keep, result, 1));
    else if (single)
        CHECKED(backend, cublasSgemmStridedBatched_64(blas, op, CUBLAS_OP_N, m, pass->columns, k,
                                                      &f_one, x, leading, model->stride, by,
                                                      b.leading, b.patch_step, &f_keep, result,
                                                      c.leading, c.patch_step, part.patches));
    else
        CHECKED(backend, cublasDgemmStridedBatched_64(blas, op, CUBLAS_OP_N, m, pass->columns, k,
                                                      &d_one, x, leading, model->stride, by,
                                                      b.leading, b.patch_step, &d_keep, result,
                                                      c.leading, c.patch_step, part.patches));
}

static factor z_factor(const rgd_pass *pass, const void *z) {
    return (factor){z, pass->model.patches * pass->rows, pass->rows};
}

static double *reserve_partials(rgd_cuda *cuda, int64_t count) {
    return rgd_reserve(&cuda->base, &cuda->partials, count * (int)sizeof(double));
}

constexpr double ONE = 1;
constexpr double ZERO = 0;

// Adds each column's partial slots, [column][block][slot], to its sums.
static void add_slots(rgd_cuda *cuda, const rgd_pass *pass, int blocks) {
    CHECKED(&cuda->base,
            cublasDgemmStridedBatched_64(
                cuda->blas, CUBLAS_OP_N, CUBLAS_OP_N, RGD_SLOT_COUNT, 1, blocks, &ONE,
                cuda->partials.memory, RGD_SLOT_COUNT, (long long)RGD_SLOT_COUNT * blocks,
                cuda->ones.memory, blocks, 0, &ONE, pass->sums + rgd_slot(&pass->model, RGD_BIAS),
                RGD_SLOT_COUNT, rgd_column_length(&pass->model), pass->columns));
}

// cuBLAS has no product of bf16 with f32, so the general route works on a widened copy of its
// block.
static rgd_pass widened(rgd_cuda *cuda, const rgd_pass *pass) {
    rgd_pass wide = *pass;
    if (cuda->base.engine.precision == RGD_BF16) {
        const int64_t count = pass->rows * rgd_input_length(&pass->model);
        float *x = rgd_reserve(&cuda->base, &cuda->widened, rgd_bytes(&cuda->base, count));
        CHECKED(&cuda->base, rgd_launch_widen(&cuda->queue, pass->x, count, x));
        wide.x = x;
    }
    return wide;
}

void rgd_cuda_project(rgd_backend *backend, const rgd_pass *pass, void *z) {
    const rgd_pass wide = widened((rgd_cuda *)backend, pass);
    const int64_t dim = pass->model.dim;
    const bool whole = is_one_vector(pass) || backend->engine.precision == RGD_F64;
    const int64_t piece = whole ? dim : LONGEST_DOT;
    const factor weights = {pass->weights, rgd_column_length(&pass->model), 0};
    for (int64_t first = 0; first < dim; first += piece)
        multiply_patches(backend, &wide, CUBLAS_OP_T,
                         (window){first, rgd_min(piece, dim - first), 0, pass->model.patches},
                         weights, z_factor(pass, z));
}

void rgd_cuda_residual(rgd_backend *backend, const rgd_pass *pass, void *z, void *errors) {
    rgd_cuda *cuda = (rgd_cuda *)backend;
    const int blocks = rgd_sample_blocks(&cuda->queue, pass);
    const int64_t slots = pass->columns * blocks * RGD_SLOT_COUNT;
    double *partials =
        reserve_partials(cuda, slots + (errors ? 0 : rgd_runs_in(pass) * pass->rows));
    CHECKED(backend, rgd_launch_residual(&cuda->queue, pass, z, errors ? errors : partials + slots,
                                         partials));
    add_slots(cuda, pass, blocks);
}

void rgd_cuda_spread(rgd_backend *backend, const rgd_pass *pass, const void *z,
                     const void *errors) {
    rgd_cuda *cuda = (rgd_cuda *)backend;
    const int blocks = rgd_sample_blocks(&cuda->queue, pass);
    double *partials = reserve_partials(cuda, pass->columns * blocks * RGD_SLOT_COUNT);
    const rgd_pass wide = widened(cuda, pass);
    CHECKED(backend, rgd_launch_spread(&cuda->queue, &wide, z, errors, partials));
    add_slots(cuda, pass, blocks);
}

void rgd_cuda_accumulate(rgd_backend *backend, const rgd_pass *pass, const void *z) {
    rgd_cuda *cuda = (rgd_cuda *)backend;
    const rgd_model *model = &pass->model;
    const int64_t entries = pass->columns * model->dim;
    // Each patch's product is a whole gradient, so only so many are taken at once.
    const int64_t at_once = rgd_clamp(PART_ENTRIES / entries, 1, model->patches);
    void *parts = rgd_reserve(backend, &cuda->partials, rgd_bytes(backend, at_once * entries));
    const rgd_pass wide = widened(cuda, pass);
    for (int64_t first = 0; first < model->patches; first += at_once) {
        const int64_t count = rgd_min(at_once, model->patches - first);
        multiply_patches(backend, &wide, CUBLAS_OP_N, (window){0, model->dim, first, count},
                         z_factor(pass, z), (factor){parts, model->dim, entries});
        CHECKED(backend, rgd_launch_add_parts(&cuda->queue, pass, parts, count));
    }
}

static bool take_long_rows(rgd_cuda *cuda, const rgd_pass *pass) {
    rgd_backend *backend = &cuda->base;
    const int64_t pieces = rgd_long_row_pieces(pass);
    if (pieces == 0)
        return false;
    void *z =
        rgd_reserve(backend, &cuda->z, rgd_bytes(backend, pieces * pass->columns * pass->rows));
    rgd_clear_sums(backend, pass);
    CHECKED(backend, rgd_launch_long_project(&cuda->queue, pass, z));
    rgd_cuda_residual(backend, pass, z, nullptr);
    const int slices = rgd_long_row_slices(&cuda->queue, pass);
    void *parts = rgd_reserve(backend, &cuda->partials,
                              rgd_bytes(backend, slices * pass->columns * pass->model.dim));
    CHECKED(backend, rgd_launch_long_accumulate(&cuda->queue, pass, z, parts));
    CHECKED(backend, rgd_launch_add_parts(&cuda->queue, pass, parts, slices));
    return true;
}

bool rgd_cuda_fused_pass(rgd_backend *backend, const rgd_pass *pass) {
    rgd_cuda *cuda = (rgd_cuda *)backend;
    const bool neuron = pass->model.patches == 1;
    const int blocks = (neuron ? rgd_neuron_blocks : rgd_convnet_blocks)(&cuda->queue, pass);
    if (blocks == 0)
        return take_long_rows(cuda, pass);
    const int64_t count = pass->columns * rgd_column_length(&pass->model);
    double *partials = reserve_partials(cuda, blocks * count);
    if (neuron)
        CHECKED(backend, rgd_launch_neuron(&cuda->queue, pass, partials));
    else
        CHECKED(backend, rgd_launch_convnet(&cuda->queue, pass, partials));
    CHECKED(backend,
            cublasDgemv_64(cuda->blas, CUBLAS_OP_N, count, blocks, &ONE, partials, count,
                           cuda->ones.memory, 1, pass->adds ? &ONE : &ZERO, pass->sums, 1));
    return true;
}

int rgd_cuda_take_steps(rgd_backend *backend, const rgd_stepping *problems, int count, int steps) {
    rgd_cuda *cuda = (rgd_cuda *)backend;
    // One multiprocessor does about this many multiply-adds in the time of a step's launches. Many
    // problems share that cost, and may be larger.
    const double most_work = 0x1p17 * (double)rgd_clamp(count / 2, 1, 32);
    int64_t most_columns = 0;
    double total_work = 0;
    for (const rgd_stepping *problem = problems; problem < problems + count; problem++) {
        const rgd_model *model = &problem->pass.model;
        const double work = (double)problem->pass.rows * (double)(model->patches * model->dim);
        if (work > most_work || backend->engine.route != RGD_ROUTE_FUSED ||
            !rgd_fits_resident(&cuda->queue, model))
            return 0;
        total_work += work * (double)problem->pass.columns;
        most_columns = rgd_max(most_columns, problem->pass.columns);
    }
    // Few enough that the launch ends within a fraction of a second.
    steps = (int)fmax(1, fmin(steps, 0x1p32 * cuda->queue.multiprocessors / total_work));
    const int64_t bytes = count * (int64_t)sizeof *problems;
    rgd_stepping *listed = rgd_reserve(backend, &cuda->partials, bytes);
    backend->ops->copy(backend, listed, problems, bytes);
    CHECKED(backend, rgd_launch_resident(&cuda->queue, listed, count, most_columns, steps));
    return steps;
}
