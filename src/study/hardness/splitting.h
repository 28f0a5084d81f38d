// Set splitting by k: colour the elements with k colours so that no subset is of one colour.
#pragma once

#include <relugd/relugd.h>

typedef struct {
    int64_t colours, elements, subsets;
} rgd_splitting_size;

typedef struct {
    rgd_splitting_size size;
    int64_t *starts, *members; // subset s is members[starts[s]] up to members[starts[s + 1]]
} rgd_splitting;

// With no subsets yet, and room for size.subsets of them that have `members` members in all.
// Must be released, whatever it returns.
rgd_status rgd_splitting_reserve(rgd_splitting *instance, rgd_splitting_size size, int64_t members,
                                 rgd_error *error);
void rgd_add_subset(rgd_splitting *instance, const int64_t *members, int64_t count);
void rgd_splitting_release(rgd_splitting *instance);

// The subsets that are of one colour. A split is valid when there are none.
int64_t rgd_count_unsplit(const rgd_splitting *instance, const int64_t *colours);

// Finds a valid split if there is one. The search is exhaustive, so it is for tiny instances.
bool rgd_search_split(const rgd_splitting *instance, int64_t *colours);
