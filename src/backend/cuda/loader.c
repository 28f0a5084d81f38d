// Part of the library, not of the module. Nothing is unloaded: CUDA does not survive it.
#include "backend/cuda/module.h"

#include "base/error.h"

#include <dlfcn.h>
#include <string.h>

bool rgd_cuda_driver_present() {
    return dlopen("libcuda.so.1", RTLD_LAZY) != nullptr;
}

rgd_status rgd_cuda_load(const rgd_cuda_module **module, rgd_error *error) {
    if (!RGD_HAS_CUDA)
        return RGD_REFUSE(error, "this relugd was built without a CUDA toolkit");
    // Found through the run path of whatever holds this code.
    void *library = dlopen("librelugd-cuda.so", RTLD_NOW);
    *module = library ? dlsym(library, "rgd_cuda_entry") : nullptr;
    if (!*module)
        return RGD_REFUSE(error, "the CUDA module did not load (%s)", dlerror());
    if (strcmp((*module)->version, RGD_VERSION) != 0)
        return RGD_REFUSE(error, "the CUDA module belongs to relugd %s, not " RGD_VERSION,
                          (*module)->version);
    return RGD_OK;
}
