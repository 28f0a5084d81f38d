// The state of one CUDA back end, and the way that every call to NVIDIA's libraries is checked.
#pragma once

#include "backend/backend.h"
#include "kernels.h"

#include <cublas_v2.h>
#include <curand.h>

typedef struct {
    rgd_backend base;
    int device, callers_device;
    rgd_queue queue;
    cublasHandle_t blas;
    curandGenerator_t generator; // for benchmarks; made on first use
    rgd_scratch ones;            // doubles, to add up partial sums with
    rgd_scratch partials, widened, z;
} rgd_cuda;

void rgd_check_runtime(rgd_backend *backend, cudaError_t status, const char *call);
void rgd_check_cublas(rgd_backend *backend, cublasStatus_t status, const char *call);
void rgd_check_curand(rgd_backend *backend, curandStatus_t status, const char *call);

// Makes the call unless the back end has failed, and records its failure.
// clang-format off
#define CHECKED(backend, call)                                                                     \
    do {                                                                                           \
        if (!rgd_backend_failed(backend))                                                          \
            _Generic((call), cudaError_t: rgd_check_runtime, cublasStatus_t: rgd_check_cublas,     \
                     curandStatus_t: rgd_check_curand)(backend, call, #call);                      \
    } while (0)
// clang-format on

// passes.c
void rgd_cuda_project(rgd_backend *backend, const rgd_pass *pass, void *z);
void rgd_cuda_residual(rgd_backend *backend, const rgd_pass *pass, void *z, void *errors);
void rgd_cuda_accumulate(rgd_backend *backend, const rgd_pass *pass, const void *z);
void rgd_cuda_spread(rgd_backend *backend, const rgd_pass *pass, const void *z, const void *errors);
bool rgd_cuda_fused_pass(rgd_backend *backend, const rgd_pass *pass);

int rgd_cuda_take_steps(rgd_backend *backend, const rgd_stepping *problems, int count, int steps);

// vendor_random.c
void rgd_cuda_vendor_draw(rgd_backend *backend, float *normals, int64_t count);
rgd_status rgd_cuda_library_normals(uint64_t seed, float *normals, int64_t count, rgd_error *error);
