// The pass over samples that are not kept. Each thread draws a tile of its block's rows, and passes
// over it while it is in that thread's own cache.
#include "backend/cpu/blocks.h"
#include "backend/host_memory.h"

constexpr int CACHED_TILE = 3 << 18; // bytes
constexpr int LARGE_TILE = 4 << 20;  // bytes
constexpr int HELD_SUMS = 1 << 18;   // of the blocks that run before any are added up

typedef struct {
    blocked_job plan;
    const rgd_law *law;
    int64_t first_row, tile_rows, tile_bytes;
} drawn_job;

static void run_drawn(const blocked_job *plan, rgd_range rows, double *sums, void *workspace,
                      int thread) {
    const drawn_job *drawn = (const drawn_job *)plan;
    const cpu_backend *cpu = plan->cpu;
    char *x = (char *)cpu->tiles.memory + thread * drawn->tile_bytes;
    const int64_t end = rows.first + rows.count;
    for (int64_t first = rows.first; first < end; first += drawn->tile_rows) {
        rgd_pass tile = rgd_some_rows(&cpu->base, *plan->job->pass, first,
                                      rgd_min(drawn->tile_rows, end - first));
        tile.x = x;
        rgd_cpu_draw_here(cpu, drawn->law, drawn->first_row + first, tile.rows, tile.heights, x);
        cpu->kernels->run_block(&(rgd_cpu_job){&tile, RGD_FUSED}, 0, tile.rows, sums, workspace);
    }
}

// Whole groups for every kernel, or if that is too much, for the kernels of a few long rows.
static int64_t rows_per_tile(int64_t row_bytes) {
    const int64_t group_bytes = RGD_WHOLE_GROUPS * row_bytes;
    return group_bytes > LARGE_TILE ? RGD_WHOLE_GROUPS / 4
                                    : rgd_max(1, CACHED_TILE / group_bytes) * RGD_WHOLE_GROUPS;
}

// A kernel reads past a row's end, into rows that sleep and so are never drawn.
static bool reserve_finite_tiles(cpu_backend *cpu, int64_t bytes) {
    if (bytes > cpu->tiles.bytes)
        rgd_host_clear(&cpu->base, rgd_reserve(&cpu->base, &cpu->tiles, bytes), bytes);
    return !rgd_backend_failed(&cpu->base);
}

bool rgd_cpu_drawn_pass(rgd_backend *backend, const rgd_pass *pass, const rgd_law *law,
                        int64_t first_row) {
    const rgd_cpu_job job = {pass, RGD_FUSED};
    const int64_t row_bytes = rgd_x_bytes(backend, law->length),
                  tile_rows = rgd_min(rows_per_tile(row_bytes), pass->rows);
    drawn_job drawn = {rgd_cpu_plan_blocks(backend, &job, DRAW_WORK), law, first_row, tile_rows,
                       rgd_round_up(tile_rows * row_bytes + RGD_INPUT_SLACK, 64)};
    blocked_job *plan = &drawn.plan;
    const int64_t per_thread =
        drawn.tile_bytes + plan->workspace_bytes + plan->sum_count * (int)sizeof(double);
    if (per_thread > RGD_TILE_BYTES)
        return false;
    plan->run = run_drawn;

    // Where not every thread has room, fewer blocks at once keep the others idle.
    const int64_t wanted = rgd_min(backend->engine.threads, plan->blocks),
                  threads = rgd_max(1, rgd_min(wanted, rgd_tile_room(backend) / per_thread));
    const int64_t at_once =
        threads * (threads < wanted ? 1 : rgd_max(1, HELD_SUMS / plan->sum_count / threads));
    if (rgd_cpu_begin_fused(backend, pass) &&
        reserve_finite_tiles(plan->cpu, threads * drawn.tile_bytes))
        for (int64_t first = 0; first < plan->blocks; first += at_once)
            rgd_cpu_run_blocks(plan, (rgd_range){first, rgd_min(at_once, plan->blocks - first)});
    return true;
}
