#include "study/hardness/splitting.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

constexpr int UNCOLOURED = -1;

rgd_status rgd_splitting_reserve(rgd_splitting *instance, rgd_splitting_size size, int64_t members,
                                 rgd_error *error) {
    *instance = (rgd_splitting){.size = {size.colours, size.elements, 0},
                                .starts = calloc((size_t)size.subsets + 1, sizeof(int64_t)),
                                .members = calloc((size_t)members + 1, sizeof(int64_t))};
    return instance->starts && instance->members ? RGD_OK : RGD_NO_MEMORY(error);
}

void rgd_add_subset(rgd_splitting *instance, const int64_t *members, int64_t count) {
    int64_t *start = &instance->starts[instance->size.subsets++];
    memcpy(instance->members + start[0], members, (size_t)count * sizeof *members);
    start[1] = start[0] + count;
}

void rgd_splitting_release(rgd_splitting *instance) {
    free(instance->starts);
    free(instance->members);
    *instance = (rgd_splitting){};
}

int64_t rgd_count_unsplit(const rgd_splitting *instance, const int64_t *colours) {
    int64_t unsplit = 0;
    for (int64_t s = 0; s < instance->size.subsets; s++) {
        const int64_t *member = instance->members + instance->starts[s];
        const int64_t *end = instance->members + instance->starts[s + 1];
        const int64_t colour = colours[*member];
        while (member < end && colours[*member] == colour)
            member++;
        unsplit += member == end && colour != UNCOLOURED;
    }
    return unsplit;
}

// Backtracks from the last element, because the reduction puts the most constrained ones there.
bool rgd_search_split(const rgd_splitting *instance, int64_t *colours) {
    const int64_t elements = instance->size.elements;
    for (int64_t i = 0; i < elements; i++)
        colours[i] = UNCOLOURED;
    int64_t element = elements - 1;
    while (element >= 0 && element < elements) {
        if (++colours[element] == instance->size.colours)
            colours[element++] = UNCOLOURED;
        else if (rgd_count_unsplit(instance, colours) == 0)
            element--;
    }
    return element < 0;
}
