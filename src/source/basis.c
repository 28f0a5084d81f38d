#include "source/basis.h"

#include "base/error.h"

#include <stdlib.h>

constexpr int MOST_SLAB_VECTORS = 64;
constexpr int SLAB_BYTES = 1 << 30;

rgd_basis rgd_basis_open(rgd_backend *backend, int64_t entries, int64_t most) {
    const int64_t length = rgd_round_up(entries, RGD_COLUMN_ALIGNMENT);
    const int64_t largest =
        rgd_clamp(SLAB_BYTES / rgd_bytes(backend, length), 1, MOST_SLAB_VECTORS);
    // Equal slabs, so that the last one overshoots `most` by little.
    const int64_t slab_vectors = rgd_ceil_div(most, rgd_ceil_div(most, largest));
    return (rgd_basis){.backend = backend,
                       .entries = entries,
                       .length = length,
                       .slab_vectors = slab_vectors,
                       .short_vector =
                           backend->ops->allocate(backend, rgd_bytes(backend, slab_vectors))};
}

void rgd_basis_close(rgd_basis *basis) {
    rgd_backend *backend = basis->backend;
    for (int64_t i = 0; i < basis->slab_count; i++)
        backend->ops->release(backend, basis->slabs[i]);
    backend->ops->release(backend, basis->short_vector);
    free(basis->slabs);
}

void *rgd_basis_vector(const rgd_basis *basis, int64_t index) {
    return basis->slabs[index / basis->slab_vectors] +
           rgd_bytes(basis->backend, index % basis->slab_vectors * basis->length);
}

void *rgd_basis_append(rgd_basis *basis) {
    rgd_backend *backend = basis->backend;
    if (basis->count == basis->slab_count * basis->slab_vectors) {
        char **slabs = realloc(basis->slabs, (size_t)(basis->slab_count + 1) * sizeof *slabs);
        if (!slabs) {
            rgd_describe(&backend->failure, RGD_FAILURE, "out of memory");
            return nullptr;
        }
        basis->slabs = slabs;
        slabs[basis->slab_count++] = backend->ops->allocate(
            backend, rgd_bytes(backend, basis->slab_vectors * basis->length));
    }
    if (rgd_backend_failed(backend))
        return nullptr;
    char *vector = rgd_basis_vector(basis, basis->count++);
    backend->ops->clear(backend, vector + rgd_bytes(backend, basis->length - RGD_COLUMN_ALIGNMENT),
                        rgd_bytes(backend, RGD_COLUMN_ALIGNMENT));
    return vector;
}

// Some vectors, as the samples of a single neuron.
static rgd_pass as_samples(const rgd_basis *basis, const void *first, int64_t count) {
    return (rgd_pass){.model = rgd_single_neuron(basis->length),
                      .rows = rgd_min(count, basis->slab_vectors),
                      .x = first,
                      .columns = 1};
}

static void find_dots(const rgd_basis *basis, rgd_pass pass, const void *vector, double *dots) {
    pass.weights = vector;
    basis->backend->ops->project(basis->backend, &pass, basis->short_vector);
    rgd_download_reals(basis->backend, dots, basis->short_vector, pass.rows);
}

void rgd_basis_project(const rgd_basis *basis, const void *vector, double *dots) {
    for (int64_t first = 0; first < basis->count; first += basis->slab_vectors)
        find_dots(basis, as_samples(basis, rgd_basis_vector(basis, first), basis->count - first),
                  vector, dots + first);
}

void rgd_basis_combine(const rgd_basis *basis, const double *coefficients, double *sums) {
    for (int64_t first = 0; first < basis->count; first += basis->slab_vectors) {
        rgd_pass pass = as_samples(basis, rgd_basis_vector(basis, first), basis->count - first);
        pass.sums = sums;
        rgd_upload_reals(basis->backend, basis->short_vector, coefficients + first, pass.rows);
        basis->backend->ops->accumulate(basis->backend, &pass, basis->short_vector);
    }
}

double rgd_basis_norm(const rgd_basis *basis, const void *vector) {
    double square = NAN;
    find_dots(basis, as_samples(basis, vector, 1), vector, &square);
    return sqrt(square);
}
