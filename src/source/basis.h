// A growing list of long vectors in the back end's memory, and its two products.
#pragma once

#include "backend/backend.h"

// Vectors are padded with zeros like the columns of weights, so each can serve as a row or as one.
// They lie in slabs, so the list grows without being moved.
typedef struct {
    rgd_backend *backend;
    int64_t entries, length; // of a vector: without and with its padding
    int64_t count;
    int64_t slab_vectors, slab_count;
    char **slabs;
    void *short_vector; // one value for each vector of a slab
} rgd_basis;

// It will never hold more than `most` vectors.
rgd_basis rgd_basis_open(rgd_backend *backend, int64_t entries, int64_t most);
void rgd_basis_close(rgd_basis *basis);

// Adds a vector, whose entries the caller then fills. Null on failure.
void *rgd_basis_append(rgd_basis *basis);
void *rgd_basis_vector(const rgd_basis *basis, int64_t index);

// Its vectors' dot products with another, on the host. Waits.
void rgd_basis_project(const rgd_basis *basis, const void *vector, double *dots);

// sums += the vectors times the host's coefficients. `sums` is laid out as a column.
void rgd_basis_combine(const rgd_basis *basis, const double *coefficients, double *sums);

// Of any vector laid out like the basis's. Waits.
double rgd_basis_norm(const rgd_basis *basis, const void *vector);
