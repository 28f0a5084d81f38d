// cuRAND's device generators, played by the real library's host generators (the linker's --wrap).
#include "emulator/gpu.h"

#include <curand.h>

#include <vector>

extern "C" {

curandStatus_t __real_curandGenerateNormal(curandGenerator_t generator, float *output, size_t count,
                                           float mean, float deviation);

curandStatus_t __wrap_curandCreateGenerator(curandGenerator_t *generator, curandRngType_t type) {
    return curandCreateGeneratorHost(generator, type);
}

curandStatus_t __wrap_curandSetStream(curandGenerator_t /*generator*/, cudaStream_t /*stream*/) {
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t __wrap_curandGenerateNormal(curandGenerator_t generator, float *output, size_t count,
                                           float mean, float deviation) {
    if (!emulator::LockedGpu()->memory.holds(output))
        return __real_curandGenerateNormal(generator, output, count, mean, deviation);

    std::vector<float> normals(count);
    if (const curandStatus_t status =
            __real_curandGenerateNormal(generator, normals.data(), count, mean, deviation))
        return status;
    const cudaError_t error =
        cudaMemcpyAsync(output, normals.data(), count * sizeof(float), cudaMemcpyDefault, nullptr);
    return error == cudaSuccess ? CURAND_STATUS_SUCCESS : CURAND_STATUS_LAUNCH_FAILURE;
}

} // extern "C"
