// A fused kernel, as the loop that feeds it sees it. The width of its vectors is its own affair.
#pragma once

#include "backend/cpu/simd/products.h"
#include "backend/cpu/simd/row_groups.h"
#include "backend/cpu/simd/variant.h"

// `run` adds to the f64 sums, and leaves g zero.
typedef struct {
    void (*run)(row_groups groups, void *scratch, real *g, double *sums);
    int group_rows, groups_per_flush, most_columns; // but a run's units always go together
} kernel;

static inline int64_t band_of(const kernel *chosen, const rgd_pass *pass) {
    const int64_t units = pass->model.units;
    return rgd_min(rgd_max(1, chosen->most_columns / units) * units, pass->columns);
}

// Either may give null. `rows` are those that are left.
const kernel *IN_VARIANT(long_kernel)(const rgd_pass *pass, int64_t rows);
const kernel *IN_VARIANT(short_kernel)(const rgd_pass *pass);
int64_t IN_VARIANT(long_scratch_bytes)(const rgd_pass *pass);
int64_t IN_VARIANT(short_scratch_bytes)(const rgd_pass *pass);

static inline void flush_columns(const row_groups *groups, real *g, const lane_sums *lanes,
                                 double *sums) {
    const int64_t length = rgd_column_length(&groups->model);
    for (int c = 0; c < groups->columns; c++) {
        flush_gradient(g + c * length, groups->model.dim, sums + c * length);
        flush_slots(&groups->model, &lanes[c], sums + c * length);
    }
}

// Scratch begins with this much for each column: a lane_sums of the widest vectors.
constexpr int LANE_SUMS_ROOM = 256;
static_assert(sizeof(lane_sums) <= LANE_SUMS_ROOM);

// Each is a function of its own, which keeps the compiler's choices for one out of the others.
#define KERNEL(name, rows, groups_per_flush, most_columns, call)                                   \
    static void run_##name(row_groups groups, void *memory, real *g, double *sums) {               \
        lane_sums *lanes = memset(memory, 0, (size_t)groups.columns * sizeof *lanes);              \
        [[maybe_unused]] void *scratch = (char *)memory + groups.columns * LANE_SUMS_ROOM;         \
        call;                                                                                      \
        flush_columns(&groups, g, lanes, sums);                                                    \
    }                                                                                              \
    static const kernel name = {run_##name, rows, groups_per_flush, most_columns}
