#include "backend/backend.h"

#include "backend/cpu/cpu.h"
#include "backend/cuda/module.h"
#include "backend/reference/reference.h"
#include "base/bf16.h"
#include "base/error.h"
#include "base/machine.h"
#include "base/observer.h"

#include <string.h>

static rgd_status open_cuda(rgd_engine engine, rgd_backend **backend, rgd_error *error) {
    if (RGD_HAS_CUDA && !rgd_cuda_driver_present())
        return RGD_REFUSE(error, "no NVIDIA driver is installed");
    const rgd_cuda_module *module;
    RGD_TRY(rgd_cuda_load(&module, error));
    return module->open(engine, backend, error);
}

rgd_status rgd_backend_open(rgd_engine engine, const rgd_observer *observer, rgd_backend **backend,
                            rgd_error *error) {
    if (engine.device == RGD_DEVICE_REFERENCE)
        return rgd_reference_open(backend, error);
    engine.threads = engine.threads ? engine.threads : rgd_default_threads();
    if (engine.device != RGD_DEVICE_CPU) {
        rgd_error reason;
        const rgd_status status = open_cuda(engine, backend, &reason);
        if (status == RGD_OK)
            return RGD_OK;
        // RGD_BAD_INPUT means that no GPU is to be had; one that is there and fails is an error.
        if (engine.device == RGD_DEVICE_CUDA || status != RGD_BAD_INPUT)
            return RGD_FAIL(error, status, "cannot use a GPU: %s; use --device cpu",
                            reason.message);
        if (rgd_cuda_driver_present())
            rgd_warn(observer, "not using a GPU: %s", reason.message);
    }
    return rgd_cpu_open(engine, backend, error);
}

void rgd_backend_close(rgd_backend *backend) {
    if (backend)
        backend->ops->close(backend);
}

rgd_status rgd_backend_finish(rgd_backend *backend, rgd_error *error) {
    if (backend->ops->wait)
        backend->ops->wait(backend);
    if (error && rgd_backend_failed(backend))
        *error = backend->failure;
    return backend->failure.status;
}

void *rgd_allocate_zeros(rgd_backend *backend, int64_t bytes) {
    void *memory = backend->ops->allocate(backend, bytes);
    backend->ops->clear(backend, memory, bytes);
    return memory;
}

constexpr int STAGED_FLOATS = 1 << 14;

void rgd_upload_reals(rgd_backend *backend, void *to, const double *from, int64_t count) {
    if (backend->engine.precision == RGD_F64) {
        backend->ops->copy(backend, to, from, rgd_bytes(backend, count));
        return;
    }
    float staged[STAGED_FLOATS];
    for (int64_t done = 0; done < count && !rgd_backend_failed(backend); done += STAGED_FLOATS) {
        const int64_t piece = rgd_min(STAGED_FLOATS, count - done);
        for (int64_t i = 0; i < piece; i++)
            staged[i] = (float)from[done + i];
        backend->ops->copy(backend, (float *)to + done, staged, rgd_bytes(backend, piece));
    }
}

static void download(rgd_backend *backend, double *to, const void *from, int64_t count,
                     int64_t size) {
    backend->ops->copy(backend, to, from, count * size);
    if (rgd_backend_finish(backend, nullptr) != RGD_OK || size == sizeof *to)
        return;
    // Widened in place, from the end, where no value is overwritten before it is read.
    for (int64_t i = count - 1; i >= 0; i--) {
        union {
            float single;
            rgd_bf16 half;
        } value;
        memcpy(&value, (const char *)to + i * size,
               size == sizeof value ? sizeof value : sizeof value.half);
        to[i] = size == sizeof value ? value.single : rgd_from_bf16(value.half);
    }
}

void rgd_download_reals(rgd_backend *backend, double *to, const void *from, int64_t count) {
    download(backend, to, from, count, rgd_bytes(backend, 1));
}

void rgd_download_samples(rgd_backend *backend, double *to, const void *x, int64_t count) {
    download(backend, to, x, count, rgd_x_bytes(backend, 1));
}
