// cuRAND's host API, which checks and benchmarks hold our sampler against.
#include "backend/cuda/context.h"

void rgd_cuda_vendor_draw(rgd_backend *backend, float *normals, int64_t count) {
    rgd_cuda *cuda = (rgd_cuda *)backend;
    if (!cuda->generator) {
        CHECKED(backend, curandCreateGenerator(&cuda->generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
        CHECKED(backend, curandSetStream(cuda->generator, cuda->queue.stream));
    }
    // It draws pairs only.
    CHECKED(backend, curandGenerateNormal(cuda->generator, normals, (size_t)count / 2 * 2, 0, 1));
}

rgd_status rgd_cuda_library_normals(uint64_t seed, float *normals, int64_t count,
                                    rgd_error *error) {
    rgd_backend host = {};
    curandGenerator_t generator = nullptr;
    CHECKED(&host, curandCreateGeneratorHost(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECKED(&host, curandSetPseudoRandomGeneratorSeed(generator, seed));
    CHECKED(&host, curandGenerateNormal(generator, normals, (size_t)count, 0, 1));
    if (generator)
        rgd_check_curand(&host, curandDestroyGenerator(generator), "curandDestroyGenerator");
    if (error && rgd_backend_failed(&host))
        *error = host.failure;
    return host.failure.status;
}
