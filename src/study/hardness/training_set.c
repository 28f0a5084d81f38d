#include "study/hardness/training_set.h"

#include "base/error.h"
#include "source/sampled.h"

#include <stdlib.h>

double rgd_training_set_bytes(rgd_splitting_size size) {
    const double k = (double)size.colours, d = (double)size.elements;
    return (d + (double)size.subsets) * (k * k * d + 1) * sizeof(double);
}

rgd_training_set rgd_training_set_shape(rgd_splitting_size size) {
    const int64_t dim = size.colours * size.elements;
    return (rgd_training_set){
        .model = {.dim = dim, .patches = size.colours, .stride = dim, .units = 1},
        .rows = size.elements + size.subsets};
}

static void mark(rgd_training_set *set, rgd_splitting_size size, int64_t row, int64_t element) {
    double *input = set->x + row * rgd_input_length(&set->model);
    for (int64_t patch = 0; patch < size.colours; patch++)
        input[patch * set->model.stride + patch * size.elements + element] = 1;
}

rgd_status rgd_training_set_build(const rgd_splitting *instance, rgd_training_set *set,
                                  rgd_error *error) {
    const rgd_splitting_size size = instance->size;
    *set = rgd_training_set_shape(size);
    set->x = calloc((size_t)(set->rows * rgd_input_length(&set->model)), sizeof *set->x);
    set->y = calloc((size_t)set->rows, sizeof *set->y);
    if (!set->x || !set->y)
        return RGD_NO_MEMORY(error);
    for (int64_t element = 0; element < size.elements; element++) {
        mark(set, size, element, element);
        set->y[element] = 1 / (double)size.colours;
    }
    for (int64_t s = 0; s < size.subsets; s++)
        for (int64_t i = instance->starts[s]; i < instance->starts[s + 1]; i++)
            mark(set, size, size.elements + s, instance->members[i]);
    return RGD_OK;
}

void rgd_training_set_release(rgd_training_set *set) {
    free(set->x);
    free(set->y);
    *set = (rgd_training_set){};
}

rgd_status rgd_splitting_source(rgd_backend *backend, const rgd_splitting *instance, bool bias,
                                rgd_source **source, rgd_error *error) {
    rgd_training_set set;
    rgd_status status = rgd_training_set_build(instance, &set, error);
    set.model.bias = bias;
    if (status == RGD_OK)
        status = rgd_stored_copy(backend, &set.model, set.rows, set.x, set.y, source, error);
    rgd_training_set_release(&set);
    return status;
}

// Below it every residual is under 1/(2 k^2). Each element then has an entry above 1/(2k), which a
// subset of one colour could not hide. The paper's instances have at most k d samples.
double rgd_loss_threshold(rgd_splitting_size size) {
    const int64_t rows = rgd_max(size.colours * size.elements, size.elements + size.subsets);
    return 1 / (8 * pow((double)size.colours, 4) * (double)rows);
}

void rgd_encode_split(rgd_splitting_size size, const int64_t *colours, double *filter) {
    for (int64_t block = 0; block < size.colours; block++)
        for (int64_t i = 0; i < size.elements; i++)
            filter[block * size.elements + i] = colours[i] == block ? 1 : -(double)size.elements;
}

void rgd_decode_filter(rgd_splitting_size size, const double *filter, int64_t *colours) {
    for (int64_t i = 0; i < size.elements; i++) {
        colours[i] = 0;
        for (int64_t block = 1; block < size.colours; block++)
            if (filter[block * size.elements + i] > filter[colours[i] * size.elements + i])
                colours[i] = block;
    }
}
