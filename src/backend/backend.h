// The seam between the host's logic and a device: a dozen coarse operations.
//
// Operations are queued in order and return nothing. The first failure is kept, all that follows
// it is skipped, and `finish` reports it, so callers check once, before they use a result.
#pragma once

#include "model/batch.h"
#include "model/pass.h"
#include "model/sleep.h"
#include "model/update.h"
#include "random/law.h"

#include <relugd/relugd.h>

typedef enum { RGD_DEVICE_AUTO, RGD_DEVICE_CUDA, RGD_DEVICE_CPU, RGD_DEVICE_REFERENCE } rgd_device;
typedef enum { RGD_ROUTE_FUSED, RGD_ROUTE_GENERAL } rgd_route;
typedef enum { RGD_ISA_AUTO, RGD_ISA_AVX512, RGD_ISA_AVX2, RGD_ISA_BASELINE } rgd_isa;

typedef struct {
    rgd_device device;
    rgd_precision precision;
    rgd_route route;
    rgd_isa isa;
    int threads; // 0 for all
    int gpu;     // counted from 1, and round again; 0 for the calling thread's current one
} rgd_engine;

typedef struct rgd_backend rgd_backend;

typedef struct {
    void (*close)(rgd_backend *);
    // These two and `owns` are a GPU's alone. It waits for its own queue, or for all else on the
    // card.
    void (*wait)(rgd_backend *);
    void (*wait_for_others)(rgd_backend *);

    double (*free_bytes)(rgd_backend *);
    void *(*allocate)(rgd_backend *, int64_t bytes); // not zeroed; null on failure
    void (*release)(rgd_backend *, void *memory);
    void (*clear)(rgd_backend *, void *memory, int64_t bytes);
    // Either side may be host memory. A host source may be reused at once.
    void (*copy)(rgd_backend *, void *to, const void *from, int64_t bytes);
    bool (*owns)(rgd_backend *, const void *memory);

    // In rgd_drawn_precision. Given their heights, it may leave the rows that sleep as they are.
    void (*draw)(rgd_backend *, const rgd_law *, int64_t first_row, int64_t rows,
                 const void *heights, void *x);

    void (*gather)(rgd_backend *, const rgd_batch *);
    // vector = keep vector + scale sums, where the sums may be null
    void (*blend)(rgd_backend *, void *vector, double keep, const double *sums, double scale,
                  int64_t count);

    // The Euclidean length of each row of x, which needs no slack.
    void (*row_norms)(rgd_backend *, const void *x, int64_t rows, int64_t length, void *norms);

    // The general route. z has rows x patches x columns entries, in the back end's own order.
    // z = X W
    void (*project)(rgd_backend *, const rgd_pass *, void *z);
    // Turns z into dF/dz and adds to the pass's slots. Stores f - y in `errors` (runs by rows)
    // if that is given; it may be y itself.
    void (*residual)(rgd_backend *, const rgd_pass *, void *z, void *errors);
    // sums += X'z
    void (*accumulate)(rgd_backend *, const rgd_pass *, const void *z);
    // Adds to the slots for standard errors, from what `residual` left.
    void (*spread)(rgd_backend *, const rgd_pass *, const void *z, const void *errors);

    // Optional: all three together, reading X as little as it can. False for a shape not served.
    bool (*fused_pass)(rgd_backend *, const rgd_pass *);

    // Optional: a fused pass over the law's rows from `first_row` on, which it draws as it goes.
    // False for a shape not served. It takes up to rgd_tile_room.
    bool (*drawn_pass)(rgd_backend *, const rgd_pass *, const rgd_law *, int64_t first_row);

    // Optional: a copy of x that makes fused passes quicker, for the caller to release. Null
    // for a shape that would gain nothing.
    void *(*pack)(rgd_backend *, const rgd_pass *);

    void (*raise_heights)(rgd_backend *, const rgd_sleepers *); // needed with it
    // Optional: reorders the samples of a pass with heights, and their norms, so that the rows that
    // will end up asleep, whose labels are not positive, lie together.
    void (*group_rows)(rgd_backend *, const rgd_pass *, void *norms);

    void (*update)(rgd_backend *, const rgd_update *);

    // Optional: passes and updates for up to `steps` steps of small problems, side by side. Returns
    // how many; none if they are better taken a pass at a time.
    int (*take_steps)(rgd_backend *, const rgd_stepping *problems, int count, int steps);

    // Optional yardsticks for benchmarks: a bare read, in one of RGD_READ_PATTERNS ways, and the
    // vendor's own normals.
    void (*read)(rgd_backend *, const void *memory, int64_t bytes, int pattern);
    void (*vendor_draw)(rgd_backend *, float *normals, int64_t count);
} rgd_backend_operations;

constexpr int RGD_READ_PATTERNS = 4;

struct rgd_backend {
    const rgd_backend_operations *ops;
    rgd_engine engine; // as resolved
    char description[320];
    rgd_error failure;
    bool recycles; // many problems will follow each other, so it may keep memory for the next
};

// Under RGD_DEVICE_AUTO, tells the observer if a GPU is there but cannot be used.
rgd_status rgd_backend_open(rgd_engine engine, const rgd_observer *observer, rgd_backend **backend,
                            rgd_error *error);
void rgd_backend_close(rgd_backend *backend);

// Waits for all queued work, and reports the first failure.
rgd_status rgd_backend_finish(rgd_backend *backend, rgd_error *error);

static inline bool rgd_backend_failed(const rgd_backend *backend) {
    return backend->failure.status != RGD_OK;
}

// Then it has memory of its own, and each wait for it is dear.
static inline bool rgd_is_gpu(const rgd_backend *backend) {
    return backend->engine.device == RGD_DEVICE_CUDA;
}

// The bytes of `count` values in the working precision.
static inline int64_t rgd_bytes(const rgd_backend *backend, int64_t count) {
    return count * rgd_real_bytes(backend->engine.precision);
}

// The bytes of `count` entries of X.
static inline int64_t rgd_x_bytes(const rgd_backend *backend, int64_t count) {
    return count * rgd_sample_bytes(backend->engine.precision);
}

constexpr int RGD_TILE_BYTES = 8 << 20;
constexpr int RGD_MOST_TILES = 16;

// Bytes that all the threads of `drawn_pass` may have between them.
static inline int64_t rgd_tile_room(const rgd_backend *backend) {
    return backend->ops->drawn_pass
               ? rgd_min(backend->engine.threads, RGD_MOST_TILES) * RGD_TILE_BYTES
               : 0;
}

// The same pass on some of its rows.
static inline rgd_pass rgd_some_rows(const rgd_backend *backend, rgd_pass pass, int64_t first,
                                     int64_t most) {
    pass.rows = rgd_min(most, pass.rows - first);
    pass.packed = nullptr;
    if (pass.x)
        pass.x = (const char *)pass.x + rgd_x_bytes(backend, first * rgd_input_length(&pass.model));
    pass.y = (const char *)pass.y + rgd_bytes(backend, first);
    if (pass.heights)
        pass.heights = (char *)pass.heights + rgd_bytes(backend, first);
    return pass;
}

// Unless the pass adds to them.
static inline void rgd_clear_sums(rgd_backend *backend, const rgd_pass *pass) {
    if (!pass->adds)
        backend->ops->clear(backend, pass->sums,
                            pass->columns * rgd_column_length(&pass->model) * (int)sizeof(double));
}

// A bf16 back end keeps in bf16 only what is rounded to it: inputs, and not noise.
static inline rgd_precision rgd_drawn_precision(const rgd_backend *backend, const rgd_law *law) {
    return backend->engine.precision == RGD_BF16 && !law->bf16 ? RGD_F32
                                                               : backend->engine.precision;
}

void *rgd_allocate_zeros(rgd_backend *backend, int64_t bytes);

// Copy between the host's doubles and the working precision. The download waits.
void rgd_upload_reals(rgd_backend *backend, void *to, const double *from, int64_t count);
void rgd_download_reals(rgd_backend *backend, double *to, const void *from, int64_t count);

void rgd_download_samples(rgd_backend *backend, double *to, const void *x, int64_t count);

// Memory that a back end keeps between calls, and grows when it must. Null on failure.
typedef struct {
    void *memory;
    int64_t bytes;
} rgd_scratch;

static inline void *rgd_reserve(rgd_backend *backend, rgd_scratch *scratch, int64_t bytes) {
    if (bytes > scratch->bytes) {
        backend->ops->release(backend, scratch->memory);
        scratch->memory = backend->ops->allocate(backend, bytes);
        scratch->bytes = scratch->memory ? bytes : 0;
    }
    return rgd_backend_failed(backend) ? nullptr : scratch->memory;
}
