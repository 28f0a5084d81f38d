// Stand-ins for cuBLAS, in host pointer mode.
#include "emulator/fault.h"
#include "emulator/gpu.h"

#include <cublas_v2.h>

#include <algorithm>
#include <cstdint>

using emulator::LockedGpu;

struct cublasContext {};

namespace {

// A batch of matrices, each axis with its own step: this absorbs transposes and increments.
template <typename T>
struct Matrices {
    T *data;
    int64_t rows, columns;
    int64_t row_step, column_step, batch_step;

    T &operator()(int64_t batch, int64_t row, int64_t column) const {
        return data[batch * batch_step + row * row_step + column * column_step];
    }

    void require_on_device(const LockedGpu &gpu, int64_t batches) const {
        if (rows == 0 || columns == 0)
            return;
        int64_t first = 0;
        int64_t last = 0;
        for (const int64_t reach :
             {(rows - 1) * row_step, (columns - 1) * column_step, (batches - 1) * batch_step})
            (reach < 0 ? first : last) += reach;
        if (!data || !gpu->memory.holds(data + first, (last - first + 1) * sizeof(T)))
            emulator::fault("a cuBLAS operand is not within one device allocation");
    }
};

// op(A), of the given size, for a column-major A.
template <typename T>
Matrices<T> matrices(cublasOperation_t op, T *a, int64_t rows, int64_t columns, int64_t ld,
                     int64_t stride) {
    return op == CUBLAS_OP_N ? Matrices<T>{a, rows, columns, 1, ld, stride}
                             : Matrices<T>{a, rows, columns, ld, 1, stride};
}

// BLAS walks a vector with a negative increment from its far end.
template <typename T>
Matrices<T> column_vector(T *x, int64_t length, int64_t increment) {
    return {increment < 0 ? x - (length - 1) * increment : x, length, 1, increment, 0, 0};
}

bool is_valid(cublasOperation_t op, int64_t rows, int64_t columns, int64_t ld) {
    return (op == CUBLAS_OP_N || op == CUBLAS_OP_T || op == CUBLAS_OP_C) && rows >= 0 &&
           columns >= 0 && ld >= std::max<int64_t>(1, op == CUBLAS_OP_N ? rows : columns);
}

cublasStatus_t begin_call(const LockedGpu &gpu, cublasHandle_t handle) {
    if (gpu->call_fails())
        return CUBLAS_STATUS_EXECUTION_FAILED;
    return handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

// C = alpha A B + beta C. As in BLAS, what a zero multiplies is not read.
template <typename T>
void multiply(double alpha, Matrices<const T> a, Matrices<const T> b, double beta, Matrices<T> c,
              int64_t batches) {
    const int64_t depth = alpha == 0 ? 0 : a.columns;
    // A matrix product is at worst one serial sum in T. A vector product is split among threads.
    const bool serial = c.columns > 1 || batches > 1;
    for (int64_t batch = 0; batch < batches; ++batch)
        for (int64_t column = 0; column < c.columns; ++column)
            for (int64_t row = 0; row < c.rows; ++row) {
                double sum = 0;
                for (int64_t k = 0; k < depth; ++k) {
                    sum += static_cast<double>(a(batch, row, k)) * b(batch, k, column);
                    sum = serial ? static_cast<T>(sum) : sum;
                }
                T &result = c(batch, row, column);
                result = static_cast<T>(alpha * sum + (beta == 0 ? 0 : beta * result));
            }
}

template <typename T>
void enqueue_product(const LockedGpu &gpu, T alpha, Matrices<const T> a, Matrices<const T> b,
                     T beta, Matrices<T> c, int64_t batches) {
    a.require_on_device(gpu, batches);
    b.require_on_device(gpu, batches);
    c.require_on_device(gpu, batches);
    if (batches > 1 && c.batch_step == 0)
        emulator::fault("the results of a cuBLAS batch overlap");
    gpu->queue.emplace_back([=] { multiply(alpha, a, b, beta, c, batches); });
}

template <typename T>
cublasStatus_t gemv(cublasHandle_t handle, cublasOperation_t op, int64_t m, int64_t n,
                    const T *alpha, const T *a, int64_t lda, const T *x, int64_t incx,
                    const T *beta, T *y, int64_t incy) {
    const LockedGpu gpu;
    if (const cublasStatus_t status = begin_call(gpu, handle))
        return status;
    const int64_t rows = op == CUBLAS_OP_N ? m : n;
    const int64_t columns = op == CUBLAS_OP_N ? n : m;
    if (!is_valid(op, rows, columns, lda) || incx == 0 || incy == 0 || !alpha || !beta)
        return CUBLAS_STATUS_INVALID_VALUE;
    // An empty matrix leaves y as it was, whatever beta is.
    if (m > 0 && n > 0)
        enqueue_product(gpu, *alpha, matrices(op, a, rows, columns, lda, 0),
                        column_vector(x, columns, incx), *beta, column_vector(y, rows, incy), 1);
    return CUBLAS_STATUS_SUCCESS;
}

template <typename T>
cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                    int64_t m, int64_t n, int64_t k, const T *alpha, const T *a, int64_t lda,
                    int64_t stride_a, const T *b, int64_t ldb, int64_t stride_b, const T *beta,
                    T *c, int64_t ldc, int64_t stride_c, int64_t batches) {
    const LockedGpu gpu;
    if (const cublasStatus_t status = begin_call(gpu, handle))
        return status;
    if (!is_valid(op_a, m, k, lda) || !is_valid(op_b, k, n, ldb) ||
        !is_valid(CUBLAS_OP_N, m, n, ldc) || batches < 0 || !alpha || !beta)
        return CUBLAS_STATUS_INVALID_VALUE;
    if (m > 0 && n > 0 && batches > 0)
        enqueue_product(gpu, *alpha, matrices(op_a, a, m, k, lda, stride_a),
                        matrices(op_b, b, k, n, ldb, stride_b), *beta,
                        matrices(CUBLAS_OP_N, c, m, n, ldc, stride_c), batches);
    return CUBLAS_STATUS_SUCCESS;
}

} // namespace

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    if (LockedGpu()->call_fails())
        return CUBLAS_STATUS_ALLOC_FAILED;
    *handle = new cublasContext;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    const LockedGpu gpu;
    const cublasStatus_t status = begin_call(gpu, handle);
    gpu->finish_queue();
    delete handle;
    return status;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t /*stream*/) {
    return begin_call(LockedGpu(), handle);
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t /*mode*/) {
    return begin_call(LockedGpu(), handle);
}

const char *cublasGetStatusString(cublasStatus_t status) {
    switch (status) {
    case CUBLAS_STATUS_SUCCESS:
        return "success";
    case CUBLAS_STATUS_NOT_INITIALIZED:
        return "the library was not initialized";
    case CUBLAS_STATUS_ALLOC_FAILED:
        return "the resource allocation failed";
    case CUBLAS_STATUS_INVALID_VALUE:
        return "an unsupported value or parameter was passed to the function";
    default:
        return "the function failed to launch on the GPU";
    }
}

cublasStatus_t cublasSgemv_64(cublasHandle_t handle, cublasOperation_t op, int64_t m, int64_t n,
                              const float *alpha, const float *a, int64_t lda, const float *x,
                              int64_t incx, const float *beta, float *y, int64_t incy) {
    return gemv(handle, op, m, n, alpha, a, lda, x, incx, beta, y, incy);
}

cublasStatus_t cublasSgemmStridedBatched_64(cublasHandle_t handle, cublasOperation_t op_a,
                                            cublasOperation_t op_b, int64_t m, int64_t n, int64_t k,
                                            const float *alpha, const float *a, int64_t lda,
                                            long long stride_a, const float *b, int64_t ldb,
                                            long long stride_b, const float *beta, float *c,
                                            int64_t ldc, long long stride_c, int64_t batches) {
    return gemm(handle, op_a, op_b, m, n, k, alpha, a, lda, stride_a, b, ldb, stride_b, beta, c,
                ldc, stride_c, batches);
}

cublasStatus_t cublasDgemv_64(cublasHandle_t handle, cublasOperation_t op, int64_t m, int64_t n,
                              const double *alpha, const double *a, int64_t lda, const double *x,
                              int64_t incx, const double *beta, double *y, int64_t incy) {
    return gemv(handle, op, m, n, alpha, a, lda, x, incx, beta, y, incy);
}

cublasStatus_t cublasDgemmStridedBatched_64(cublasHandle_t handle, cublasOperation_t op_a,
                                            cublasOperation_t op_b, int64_t m, int64_t n, int64_t k,
                                            const double *alpha, const double *a, int64_t lda,
                                            long long stride_a, const double *b, int64_t ldb,
                                            long long stride_b, const double *beta, double *c,
                                            int64_t ldc, long long stride_c, int64_t batches) {
    return gemm(handle, op_a, op_b, m, n, k, alpha, a, lda, stride_a, b, ldb, stride_b, beta, c,
                ldc, stride_c, batches);
}
