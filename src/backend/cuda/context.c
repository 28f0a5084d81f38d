#include "backend/cuda/context.h"

#include "base/error.h"

#include <string.h>

static void record(rgd_backend *backend, const char *call, const char *reason, int code) {
    if (code != 0 && !rgd_backend_failed(backend))
        rgd_describe(&backend->failure, RGD_FAILURE, "CUDA failed in %.*s: %s (code %d)",
                     (int)strcspn(call, "("), call, reason, code);
}

void rgd_check_runtime(rgd_backend *backend, cudaError_t status, const char *call) {
    record(backend, call, cudaGetErrorString(status), (int)status);
}

void rgd_check_cublas(rgd_backend *backend, cublasStatus_t status, const char *call) {
    record(backend, call, cublasGetStatusString(status), (int)status);
}

void rgd_check_curand(rgd_backend *backend, curandStatus_t status, const char *call) {
    record(backend, call, "a cuRAND error", (int)status);
}
