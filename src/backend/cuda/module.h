// The CUDA back end is a module of its own, loaded only when it is wanted: linking cuBLAS costs
// time and memory at every start, and would keep the program from starting where it is missing.
#pragma once

#include "backend/backend.h"

// cuRAND's host API deals quads out to this many subsequences in turn, which are our rows.
constexpr int RGD_CURAND_ROWS = 65536;

typedef struct {
    const char *version; // of relugd, which must be the library's
    int toolkit;         // CUDART_VERSION
    // RGD_BAD_INPUT when there is no GPU that it can run on.
    rgd_status (*open)(rgd_engine engine, rgd_backend **backend, rgd_error *error);
    // The cuRAND library's own Philox normals, computed on the host. Needs no GPU.
    rgd_status (*library_normals)(uint64_t seed, float *normals, int64_t count, rgd_error *error);
} rgd_cuda_module;

RGD_API extern const rgd_cuda_module rgd_cuda_entry; // the module's one export

bool rgd_cuda_driver_present();

// RGD_BAD_INPUT, with the reason, if the module was not built or cannot be loaded.
rgd_status rgd_cuda_load(const rgd_cuda_module **module, rgd_error *error);
