#include "source/routes.h"

constexpr int BLOCK_ENTRIES = 1 << 21;
constexpr int MATRIX_BLOCK_ROWS = 1 << 15;
constexpr int WIDENED_ENTRIES = 1 << 25;

typedef enum { GRADIENT, SPREAD, LABELS } goal;

static void general_pass(rgd_backend *backend, const rgd_pass *pass, rgd_scratch *scratch,
                         goal wanted) {
    const int64_t row_entries = pass->model.patches * pass->columns;
    // A matrix product may add its rows up one by one, in f32.
    int64_t most_rows = row_entries > 1 ? rgd_min(MATRIX_BLOCK_ROWS, pass->rows) : pass->rows;
    if (backend->engine.precision == RGD_BF16) // which a back end may have to widen
        most_rows = rgd_clamp(WIDENED_ENTRIES / rgd_input_length(&pass->model), 1, most_rows);
    const int64_t block_rows = rgd_clamp(BLOCK_ENTRIES / row_entries, 1, most_rows);
    const int64_t z_bytes = rgd_bytes(backend, block_rows * row_entries);
    const int64_t error_bytes =
        wanted == SPREAD ? rgd_bytes(backend, block_rows * rgd_runs_in(pass)) : 0;
    char *z = rgd_reserve(backend, scratch, z_bytes + error_bytes);

    for (int64_t first = 0; first < pass->rows && z; first += block_rows) {
        const rgd_pass block = rgd_some_rows(backend, *pass, first, block_rows);
        void *errors = wanted == SPREAD   ? z + z_bytes
                       : wanted == LABELS ? (void *)block.y
                                          : nullptr;

        backend->ops->project(backend, &block, z);
        backend->ops->residual(backend, &block, z, errors);
        if (wanted == GRADIENT)
            backend->ops->accumulate(backend, &block, z);
        if (wanted == SPREAD)
            backend->ops->spread(backend, &block, z, errors);
    }
}

void rgd_gradient_pass(rgd_backend *backend, const rgd_pass *pass, rgd_scratch *scratch) {
    if (backend->engine.route == RGD_ROUTE_FUSED && backend->ops->fused_pass(backend, pass))
        return;
    rgd_clear_sums(backend, pass);
    general_pass(backend, pass, scratch, GRADIENT);
}

void rgd_spread_pass(rgd_backend *backend, const rgd_pass *pass, rgd_scratch *scratch) {
    rgd_clear_sums(backend, pass);
    general_pass(backend, pass, scratch, SPREAD);
}

void rgd_moment_pass(rgd_backend *backend, const rgd_pass *pass, rgd_scratch *scratch) {
    const int64_t length = rgd_input_length(&pass->model), patches = pass->model.patches;
    // Two products take few enough rows that the second finds them in cache.
    const bool fuses = patches == 1 && backend->engine.route == RGD_ROUTE_FUSED;
    const int64_t entries = fuses || rgd_is_gpu(backend) ? WIDENED_ENTRIES : BLOCK_ENTRIES;
    const int64_t block_rows =
        rgd_clamp(rgd_min(entries / length, BLOCK_ENTRIES / patches), 1, pass->rows);
    const int64_t label_bytes = rgd_bytes(backend, block_rows * patches);
    char *zeros = rgd_reserve(backend, scratch, 2 * label_bytes);
    rgd_clear_sums(backend, pass);
    backend->ops->clear(backend, zeros, label_bytes);
    for (int64_t first = 0; first < pass->rows && zeros; first += block_rows) {
        rgd_pass block = *pass;
        block.model.activation = (rgd_activation){RGD_LEAKY, 1},
        block.model.units = block.columns = 1;
        block.rows = rgd_min(block_rows, pass->rows - first);
        block.x = (const char *)pass->x + rgd_x_bytes(backend, first * length);
        rgd_pass flat = block;
        flat.model.patches = 1, flat.rows *= patches, flat.y = zeros, flat.adds = true;
        if (fuses && backend->ops->fused_pass(backend, &flat))
            continue;
        backend->ops->project(backend, &block, zeros + label_bytes);
        backend->ops->residual(backend, &flat, zeros + label_bytes, nullptr);
        backend->ops->accumulate(backend, &block, zeros + label_bytes);
    }
}

void rgd_label_pass(rgd_backend *backend, const rgd_pass *pass, rgd_scratch *scratch) {
    general_pass(backend, pass, scratch, LABELS);
}
