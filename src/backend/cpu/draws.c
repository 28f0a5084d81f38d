// Draws the rows that are awake.
#include "backend/cpu/context.h"

static bool is_asleep(const rgd_backend *backend, const void *heights, int64_t row) {
    return RGD_IS_ASLEEP(backend->engine.precision == RGD_F64 ? ((const double *)heights)[row]
                                                              : ((const float *)heights)[row]);
}

static int64_t row_bytes(const rgd_backend *backend, const rgd_law *law) {
    return law->length * rgd_sample_bytes(rgd_drawn_precision(backend, law));
}

void rgd_cpu_draw_here(const cpu_backend *cpu, const rgd_law *law, int64_t first_row, int64_t rows,
                       const void *heights, void *x) {
    const rgd_cpu_kernels *kernels = cpu->by_precision[rgd_drawn_precision(&cpu->base, law)];
    for (int64_t first = 0, next; first < rows; first = next + 1) {
        for (next = heights ? first : rows; next < rows && !is_asleep(&cpu->base, heights, next);)
            next++;
        if (next > first)
            kernels->draw(law, first_row + first, next - first,
                          (char *)x + first * row_bytes(&cpu->base, law));
    }
}

typedef struct {
    const cpu_backend *cpu;
    const rgd_law *law;
    int64_t first_row;
    const char *heights;
    char *x;
} draw_job;

static void draw_share(const void *context, rgd_range rows, int) {
    const draw_job *job = context;
    const rgd_backend *backend = &job->cpu->base;
    rgd_cpu_draw_here(job->cpu, job->law, job->first_row + rows.first, rows.count,
                      job->heights ? job->heights + rgd_bytes(backend, rows.first) : nullptr,
                      job->x + rows.first * row_bytes(backend, job->law));
}

void rgd_cpu_draw(rgd_backend *backend, const rgd_law *law, int64_t first_row, int64_t rows,
                  const void *heights, void *x) {
    const draw_job job = {(cpu_backend *)backend, law, first_row, heights, x};
    rgd_share_out(backend, rows, DRAW_WORK * rows * law->length, draw_share, &job);
}
