// The two routes through a pass. To cuBLAS, row-major X is a column-major matrix with a column for
// each sample, so X w is its transposed product and X'r its plain one.
#include "backend/cuda/context.h"

// Rows at least this long have enough entries to fill the card without the rows that are skipped.
enum { SPARSE_FROM = 4096 };

// One factor of a batch of products: column-major, with a step from one patch's matrix to the next.
typedef struct {
    const void *data;
    int64_t leading, patch_step;
} factor;

// c = op(X's patch j) b, for every patch j. op(X) is m by k.
static void multiply_patches(rgd_backend *backend, const rgd_pass *pass, cublasOperation_t op,
                             factor b, factor c) {
    static const float F[] = {1, 0};
    static const double D[] = {1, 0};
    cublasHandle_t blas = ((rgd_cuda *)backend)->blas;
    const rgd_model *model = &pass->model;
    const bool single = backend->engine.precision == RGD_F32;
    const bool vector = pass->columns == 1 && model->patches == 1;
    const int64_t dim = model->dim, rows = pass->rows, leading = rgd_input_length(model);
    const int64_t m = op == CUBLAS_OP_T ? rows : dim, k = op == CUBLAS_OP_T ? dim : rows;
    void *result = (void *)c.data;

    if (vector && single)
        CHECKED(backend, cublasSgemv_64(blas, op, dim, rows, &F[0], pass->x, leading, b.data, 1,
                                        &F[1], result, 1));
    else if (vector)
        CHECKED(backend, cublasDgemv_64(blas, op, dim, rows, &D[0], pass->x, leading, b.data, 1,
                                        &D[1], result, 1));
    else if (single)
        CHECKED(backend, cublasSgemmStridedBatched_64(
                             blas, op, CUBLAS_OP_N, m, pass->columns, k, &F[0], pass->x, leading,
                             model->stride, b.data, b.leading, b.patch_step, &F[1], result,
                             c.leading, c.patch_step, model->patches));
    else
        CHECKED(backend, cublasDgemmStridedBatched_64(
                             blas, op, CUBLAS_OP_N, m, pass->columns, k, &D[0], pass->x, leading,
                             model->stride, b.data, b.leading, b.patch_step, &D[1], result,
                             c.leading, c.patch_step, model->patches));
}

static factor z_factor(const rgd_pass *pass, const void *z) {
    return (factor){z, pass->model.patches * pass->rows, pass->rows};
}

static double *reserve_partials(rgd_cuda *cuda, int64_t count) {
    return rgd_reserve(&cuda->base, &cuda->partials, count * (int)sizeof(double));
}

static const double ONE = 1, ZERO = 0;

// Adds each column's partial slots, [column][block][slot], to its sums.
static void add_slots(rgd_cuda *cuda, const rgd_pass *pass, int blocks) {
    CHECKED(&cuda->base,
            cublasDgemmStridedBatched_64(
                cuda->blas, CUBLAS_OP_N, CUBLAS_OP_N, RGD_SLOT_COUNT, 1, blocks, &ONE,
                cuda->partials.memory, RGD_SLOT_COUNT, (long long)RGD_SLOT_COUNT * blocks,
                cuda->ones.memory, blocks, 0, &ONE, pass->sums + rgd_slot(&pass->model, RGD_BIAS),
                RGD_SLOT_COUNT, rgd_column_length(&pass->model), pass->columns));
}

void rgd_cuda_project(rgd_backend *backend, const rgd_pass *pass, void *z) {
    multiply_patches(backend, pass, CUBLAS_OP_T,
                     (factor){pass->weights, rgd_column_length(&pass->model), 0},
                     z_factor(pass, z));
}

void rgd_cuda_residual(rgd_backend *backend, const rgd_pass *pass, void *z, void *errors) {
    rgd_cuda *cuda = (rgd_cuda *)backend;
    const int blocks = rgd_sample_blocks(&cuda->queue, pass);
    double *partials = reserve_partials(cuda, pass->columns * blocks * RGD_SLOT_COUNT);
    CHECKED(backend, rgd_launch_residual(&cuda->queue, pass, z, errors, partials));
    add_slots(cuda, pass, blocks);
}

void rgd_cuda_spread(rgd_backend *backend, const rgd_pass *pass, const void *z,
                     const void *errors) {
    rgd_cuda *cuda = (rgd_cuda *)backend;
    const int blocks = rgd_sample_blocks(&cuda->queue, pass);
    double *partials = reserve_partials(cuda, pass->columns * blocks * RGD_SLOT_COUNT);
    CHECKED(backend, rgd_launch_spread(&cuda->queue, pass, z, errors, partials));
    add_slots(cuda, pass, blocks);
}

void rgd_cuda_accumulate(rgd_backend *backend, const rgd_pass *pass, const void *z) {
    rgd_cuda *cuda = (rgd_cuda *)backend;
    const rgd_model *model = &pass->model;
    // The fused route comes here with rows too long to hold on chip. It cannot read them once, but
    // it can leave the inactive ones out of the second reading.
    const bool sparse = backend->engine.route == RGD_ROUTE_FUSED && pass->columns == 1 &&
                        model->patches == 1 && model->dim >= SPARSE_FROM;
    const int64_t count = sparse ? rgd_sparse_slices(&cuda->queue, pass) : model->patches;
    const int64_t entries = pass->columns * model->dim;
    void *parts = rgd_reserve(backend, &cuda->partials, rgd_bytes(backend, count * entries));
    if (sparse)
        CHECKED(backend, rgd_launch_sparse_accumulate(&cuda->queue, pass, z, parts));
    else
        multiply_patches(backend, pass, CUBLAS_OP_N, z_factor(pass, z),
                         (factor){parts, model->dim, entries});
    CHECKED(backend, rgd_launch_add_parts(&cuda->queue, pass, parts, count));
}

bool rgd_cuda_fused_pass(rgd_backend *backend, const rgd_pass *pass) {
    rgd_cuda *cuda = (rgd_cuda *)backend;
    const int blocks = rgd_fused_blocks(&cuda->queue, pass);
    if (blocks == 0)
        return false;
    const int64_t count = pass->columns * rgd_column_length(&pass->model);
    double *partials = reserve_partials(cuda, blocks * count);
    CHECKED(backend, rgd_launch_fused(&cuda->queue, pass, partials));
    CHECKED(backend, cublasDgemv_64(cuda->blas, CUBLAS_OP_N, count, blocks, &ONE, partials, count,
                                    cuda->ones.memory, 1, &ZERO, pass->sums, 1));
    return true;
}
