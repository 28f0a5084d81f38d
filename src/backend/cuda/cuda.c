// The CUDA back end: one stream on one GPU, and its memory.
#include "backend/cuda/context.h"
#include "backend/cuda/module.h"
#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>

constexpr int OLDEST_ARCHITECTURE = 8;

static const rgd_queue *queue_of(rgd_backend *backend) {
    return &((rgd_cuda *)backend)->queue;
}

static void wait(rgd_backend *backend) {
    CHECKED(backend, cudaStreamSynchronize(queue_of(backend)->stream));
}

static void wait_for_others(rgd_backend *backend) {
    CHECKED(backend, cudaDeviceSynchronize());
}

static double free_bytes(rgd_backend *backend) {
    size_t available = 0, total = 0;
    CHECKED(backend, cudaMemGetInfo(&available, &total));
    return (double)available;
}

static void *allocate(rgd_backend *backend, int64_t bytes) {
    void *memory = nullptr;
    CHECKED(backend, cudaMalloc(&memory, (size_t)bytes));
    return rgd_backend_failed(backend) ? nullptr : memory;
}

// Also after a failure. cudaFree waits for the work that may still use the memory.
static void release(rgd_backend *backend, void *memory) {
    if (memory)
        rgd_check_runtime(backend, cudaFree(memory), "cudaFree");
}

static void clear(rgd_backend *backend, void *memory, int64_t bytes) {
    CHECKED(backend, cudaMemsetAsync(memory, 0, (size_t)bytes, queue_of(backend)->stream));
}

static void copy(rgd_backend *backend, void *to, const void *from, int64_t bytes) {
    CHECKED(backend,
            cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyDefault, queue_of(backend)->stream));
}

static bool owns(rgd_backend *backend, const void *memory) {
    struct cudaPointerAttributes attributes = {};
    CHECKED(backend, cudaPointerGetAttributes(&attributes, memory));
    return attributes.type == cudaMemoryTypeDevice &&
           attributes.device == ((rgd_cuda *)backend)->device;
}

static void draw(rgd_backend *backend, const rgd_law *law, int64_t first_row, int64_t rows,
                 const void *heights, void *x) {
    rgd_queue queue = *queue_of(backend);
    queue.precision = rgd_drawn_precision(backend, law);
    CHECKED(backend, rgd_launch_draw(&queue, law, first_row, rows, heights, x));
}

static void gather(rgd_backend *backend, const rgd_batch *batch) {
    CHECKED(backend, rgd_launch_gather(queue_of(backend), batch));
}

static void blend(rgd_backend *backend, void *vector, double keep, const double *sums, double scale,
                  int64_t count) {
    CHECKED(backend, rgd_launch_blend(queue_of(backend), vector, keep, sums, scale, count));
}

static void row_norms(rgd_backend *backend, const void *x, int64_t rows, int64_t length,
                      void *norms) {
    CHECKED(backend, rgd_launch_row_norms(queue_of(backend), x, rows, length, norms));
}

static void raise_heights(rgd_backend *backend, const rgd_sleepers *sleepers) {
    CHECKED(backend, rgd_launch_raise_heights(queue_of(backend), sleepers));
}

static void update(rgd_backend *backend, const rgd_update *step) {
    CHECKED(backend, rgd_launch_update(queue_of(backend), step));
}

static void read_memory(rgd_backend *backend, const void *memory, int64_t bytes, int pattern) {
    unsigned *sink = rgd_reserve(backend, &((rgd_cuda *)backend)->partials, sizeof *sink);
    CHECKED(backend, rgd_launch_read(queue_of(backend), memory, bytes, 2 << pattern, sink));
}

// Whatever fails here has no one left to tell: every result was checked when it was fetched.
static void close_cuda(rgd_backend *backend) {
    rgd_cuda *cuda = (rgd_cuda *)backend;
    release(backend, cuda->partials.memory);
    release(backend, cuda->widened.memory);
    release(backend, cuda->z.memory);
    release(backend, cuda->ones.memory);
    release(backend, cuda->queue.mailbox);
    if (cuda->generator)
        (void)curandDestroyGenerator(cuda->generator);
    if (cuda->blas)
        (void)cublasDestroy(cuda->blas);
    if (cuda->queue.stream)
        (void)cudaStreamDestroy(cuda->queue.stream);
    if (cuda->device != cuda->callers_device)
        (void)cudaSetDevice(cuda->callers_device);
    free(cuda);
}

static const rgd_backend_operations OPERATIONS = {
    .close = close_cuda,
    .wait = wait,
    .wait_for_others = wait_for_others,
    .free_bytes = free_bytes,
    .allocate = allocate,
    .release = release,
    .clear = clear,
    .copy = copy,
    .owns = owns,
    .draw = draw,
    .gather = gather,
    .blend = blend,
    .row_norms = row_norms,
    .project = rgd_cuda_project,
    .residual = rgd_cuda_residual,
    .accumulate = rgd_cuda_accumulate,
    .spread = rgd_cuda_spread,
    .fused_pass = rgd_cuda_fused_pass,
    .raise_heights = raise_heights,
    .update = update,
    .take_steps = rgd_cuda_take_steps,
    .read = read_memory,
    .vendor_draw = rgd_cuda_vendor_draw,
};

static void upload_ones(rgd_cuda *cuda) {
    double ones[256];
    for (int i = 0; i < RGD_LENGTH(ones); i++)
        ones[i] = 1;
    const int64_t bytes = rgd_round_up(cuda->queue.multiprocessors * (int)sizeof *ones *
                                           RGD_MOST_BLOCKS_PER_MULTIPROCESSOR,
                                       sizeof ones);
    char *memory = rgd_reserve(&cuda->base, &cuda->ones, bytes);
    for (int64_t done = 0; done < bytes && memory; done += sizeof ones)
        copy(&cuda->base, memory + done, ones, sizeof ones);
}

static void start(rgd_cuda *cuda) {
    rgd_backend *backend = &cuda->base;
    int count = 0;
    const cudaError_t found = cudaGetDeviceCount(&count);
    if (found == cudaErrorNoDevice || found == cudaErrorInsufficientDriver ||
        found == cudaErrorStubLibrary) {
        rgd_describe(&backend->failure, RGD_BAD_INPUT, "%s", cudaGetErrorString(found));
        return;
    }
    rgd_check_runtime(backend, found, "cudaGetDeviceCount");

    struct cudaDeviceProp card = {};
    CHECKED(backend, cudaGetDevice(&cuda->callers_device));
    cuda->device = backend->engine.gpu > 0 && count > 0 ? (backend->engine.gpu - 1) % count
                                                        : cuda->callers_device;
    if (cuda->device != cuda->callers_device)
        CHECKED(backend, cudaSetDevice(cuda->device));
    CHECKED(backend, cudaGetDeviceProperties(&card, cuda->device));
    if (!rgd_backend_failed(backend) && card.major < OLDEST_ARCHITECTURE)
        rgd_describe(&backend->failure, RGD_BAD_INPUT,
                     "the %s has compute capability %d.%d, and %d.0 is needed", card.name,
                     card.major, card.minor, OLDEST_ARCHITECTURE);
    snprintf(backend->description, sizeof backend->description, "%s", card.name);
    // With few multiprocessors, small test cases go round the kernels' loops as large ones do.
    const char *cap = getenv("RELUGD_MULTIPROCESSORS");
    cuda->queue.multiprocessors =
        (int)rgd_clamp(cap ? strtol(cap, nullptr, 10) : INT32_MAX, 1, card.multiProcessorCount);

    CHECKED(backend, cudaStreamCreateWithFlags(&cuda->queue.stream, cudaStreamNonBlocking));
    CHECKED(backend, cublasCreate(&cuda->blas));
    CHECKED(backend, cublasSetStream(cuda->blas, cuda->queue.stream));
    // Rules out TF32, which stalls a descent at an error of 2e-4.
    CHECKED(backend, cublasSetMathMode(cuda->blas, CUBLAS_DEFAULT_MATH));
    upload_ones(cuda);
    cuda->queue.mailbox = allocate(backend, RGD_MAILBOX_BYTES * cuda->queue.multiprocessors);
}

static rgd_status open_cuda(rgd_engine engine, rgd_backend **backend, rgd_error *error) {
    rgd_cuda *cuda = malloc(sizeof *cuda);
    if (!cuda)
        return RGD_NO_MEMORY(error);
    engine.device = RGD_DEVICE_CUDA;
    *cuda = (rgd_cuda){.base = {.ops = &OPERATIONS, .engine = engine},
                       .queue = {.precision = engine.precision}};
    start(cuda);
    if (rgd_backend_failed(&cuda->base)) {
        const rgd_error failure = cuda->base.failure;
        close_cuda(&cuda->base);
        return RGD_FAIL(error, failure.status, "%s", failure.message);
    }
    *backend = &cuda->base;
    return RGD_OK;
}

const rgd_cuda_module rgd_cuda_entry = {
    .version = RGD_VERSION,
    .toolkit = CUDART_VERSION,
    .open = open_cuda,
    .library_normals = rgd_cuda_library_normals,
};
