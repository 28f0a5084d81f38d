// Stands in for the loader: the CUDA module is linked in, and its GPU is the emulator.
extern "C" {
#include "backend/cuda/module.h"
}

bool rgd_cuda_driver_present() {
    return true;
}

rgd_status rgd_cuda_load(const rgd_cuda_module **module, rgd_error *) {
    *module = &rgd_cuda_entry;
    return RGD_OK;
}
