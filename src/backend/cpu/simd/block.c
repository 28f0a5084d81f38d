// A pass over a block of rows, one tile at a time: any stages, for any shape. A tile is small
// enough to stay in cache between the stages, so running them together reads X from memory once.
#define NARROW_VECTORS
#include "backend/cpu/simd/products.h"
#include "backend/cpu/simd/residual.h"
#include "backend/cpu/simd/variant.h"

constexpr int TILE_ENTRIES = (16 << 10) / sizeof(real);
constexpr int TILE_PATCHES = 512;
constexpr int TILES_PER_FLUSH = 64; // keeps the gradient's f32 sums short
// The dim from which skipping zero residuals pays for listing the rest.
constexpr int SPARSE_FROM = 4 * LANES;

typedef struct {
    int64_t tile_rows, capacity; // the capacity counts patches, with room to pad
    int64_t *offsets, *kept_offsets;
    real *z; // `capacity` for each unit
    real *outputs, *kept_residuals, *errors;
    real *gradient; // columns
    void *fused;
    int64_t bytes;
} workspace;

static void *carve(workspace *space, uintptr_t memory, int64_t count, int64_t size) {
    void *piece = (void *)(memory + (uintptr_t)space->bytes); // NOLINT(performance-no-int-to-ptr)
    space->bytes += rgd_round_up(count * size, 64);
    return piece;
}

// At address 0, only good for measuring.
static workspace lay_out(const rgd_cpu_job *job, uintptr_t memory) {
    const rgd_pass *pass = job->pass;
    const rgd_model *model = &pass->model;
    const int64_t fitting =
        rgd_min(job->stages == RGD_RESIDUAL ? TILE_PATCHES : TILE_ENTRIES / rgd_input_length(model),
                TILE_PATCHES / model->patches);
    workspace space = {.tile_rows = fitting >= GROUP
                                        ? fitting / GROUP * GROUP
                                        : rgd_max(fitting, rgd_ceil_div(GROUP, model->patches))};
    space.capacity = rgd_round_up(space.tile_rows * model->patches + rgd_max(GROUP, LANES), LINE);
    space.offsets = carve(&space, memory, space.capacity, sizeof(int64_t));
    space.kept_offsets = carve(&space, memory, space.capacity, sizeof(int64_t));
    space.z = carve(&space, memory, model->units * space.capacity, sizeof(real));
    space.outputs = carve(&space, memory, space.capacity, sizeof(real));
    space.kept_residuals = carve(&space, memory, space.capacity, sizeof(real));
    space.errors = carve(&space, memory, space.tile_rows, sizeof(real));
    space.gradient = carve(&space, memory, pass->columns * rgd_column_length(model), sizeof(real));
    if (job->stages == RGD_FUSED)
        space.fused = carve(&space, memory, IN_VARIANT(fused_scratch_bytes)(pass), 1);
    return space;
}

int64_t IN_VARIANT(workspace_bytes)(const rgd_cpu_job *job) {
    return lay_out(job, 0).bytes;
}

static void accumulate_tile(const workspace *space, patch_list patches, real *r, real *g) {
    if (patches.dim >= SPARSE_FROM) {
        patches = keep_nonzero(patches, r, space->kept_offsets, space->kept_residuals);
        r = space->kept_residuals;
    } else {
        memset(r + patches.count, 0, GROUP * sizeof *r);
    }
    accumulate_patches(patches, r, g);
}

// Builds each sample's own gradient in g, which it leaves zero.
static void spread_tile(const rgd_model *model, patch_list patches, const real *r,
                        const real *errors, real *g, double *slots) {
    for (int64_t first = 0; first < patches.count; first += model->patches, errors++) {
        double slope = 0;
        for (int64_t i = first; i < first + model->patches; i++) {
            const sample *x = patches.x + patches.offsets[i];
            slope += r[i];
            for (int64_t t = 0; t < model->dim; t++)
                g[t] += r[i] * widen(x[t]);
        }
        double squares = model->bias ? slope * slope : 0;
#pragma omp simd reduction(+ : squares)
        for (int64_t t = 0; t < model->dim; t++) {
            squares += (double)g[t] * g[t];
            g[t] = 0;
        }
        const double squared_error = (double)*errors * *errors;
        slots[RGD_QUARTIC_ERRORS] += squared_error * squared_error;
        slots[RGD_SQUARED_GRADIENTS] += squares;
    }
}

static void run_tile(const rgd_cpu_job *job, const workspace *space, int64_t first_row,
                     int64_t rows, double *sums) {
    const rgd_pass *pass = job->pass;
    const rgd_model *model = &pass->model;
    const int64_t length = rgd_column_length(model);
    const patch_list patches = {(const sample *)pass->x + first_row * rgd_input_length(model),
                                space->offsets, rows * model->patches, model->dim};

    const size_t z_bytes = (size_t)patches.count * sizeof(real);
    const int64_t slot_pitch = rgd_sums_length(job), z_pitch = pass->rows * model->patches;
    const tile t = {rows, space->capacity, space->z, space->outputs, space->errors};
    for (int64_t run = 0; run < rgd_runs_in(pass); run++) {
        const int64_t column = run * model->units, first_error = run * pass->rows + first_row;
        const int64_t first_z = column * z_pitch + first_row * model->patches;
        const real *w = (const real *)pass->weights + column * length;
        double *slots = sums + (column + 1) * slot_pitch - RGD_SLOT_COUNT;

        for (int64_t unit = 0; unit < model->units; unit++) {
            real *z = t.z + unit * t.pitch;
            if (job->stages & RGD_PROJECT)
                project_patches(patches, w + unit * length, z);
            else
                memcpy(z, (real *)job->z + first_z + unit * z_pitch, z_bytes);
            store(z + patches.count, (vector){}); // whole vectors are activated
        }

        if (job->stages & RGD_RESIDUAL)
            find_residuals(model, w, (const real *)pass->y + first_row, t, slots, slot_pitch);
        if (job->stages & RGD_RESIDUAL && job->errors)
            memcpy((real *)job->errors + first_error, t.errors, (size_t)rows * sizeof(real));

        for (int64_t unit = 0; unit < model->units; unit++) {
            real *z = t.z + unit * t.pitch, *g = space->gradient + (column + unit) * length;
            if (job->stages & RGD_ACCUMULATE)
                accumulate_tile(space, patches, z, g);
            else if (job->stages & RGD_SPREAD)
                // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): that stage is given errors
                spread_tile(model, patches, z, (const real *)job->errors + first_error, g,
                            slots + unit * slot_pitch);
            else
                memcpy((real *)job->z + first_z + unit * z_pitch, z, z_bytes);
        }
    }
}

void IN_VARIANT(run_block)(const rgd_cpu_job *job, int64_t first_row, int64_t rows, double *sums,
                           void *memory) {
    if (job->stages == RGD_FUSED && job->pass->packed) {
        const int64_t taken = IN_VARIANT(run_packed)(job->pass, first_row, rows, sums);
        first_row += taken, rows -= taken;
    }
    if (rows == 0)
        return;
    const rgd_model *model = &job->pass->model;
    const workspace space = lay_out(job, (uintptr_t)memory);
    const int64_t sum_count = job->pass->columns * rgd_column_length(model);
    if (job->stages & (RGD_ACCUMULATE | RGD_SPREAD))
        memset(space.gradient, 0, (size_t)sum_count * sizeof(real));
    if (job->stages == RGD_FUSED) {
        const int64_t taken =
            IN_VARIANT(run_fused)(job->pass, first_row, rows, space.fused, space.gradient, sums);
        first_row += taken, rows -= taken;
    }
    for (int64_t j = 0; j < model->patches && rows > 0; j++)
        for (int64_t i = 0; i < rgd_min(rows, space.tile_rows); i++)
            space.offsets[i * model->patches + j] = i * rgd_input_length(model) + j * model->stride;

    for (int64_t done = 0, tiles = 1; done < rows; done += space.tile_rows, tiles++) {
        const int64_t tile_rows = rgd_min(space.tile_rows, rows - done);
        // The last group is filled up with the tile's first patch, which is sure to exist.
        memset(space.offsets + tile_rows * model->patches, 0, GROUP * sizeof(int64_t));
        run_tile(job, &space, first_row + done, tile_rows, sums);
        if (job->stages & RGD_ACCUMULATE &&
            (tiles % TILES_PER_FLUSH == 0 || done + tile_rows == rows))
            flush_gradient(space.gradient, sum_count, sums);
    }
}
