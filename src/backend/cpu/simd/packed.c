// Small sets that are read again and again get a second copy, in panels of rows that lie on their
// side. On that copy no load is misaligned, no vector has a tail, and nothing is summed across
// lanes.
#define NARROW_VECTORS
#include "backend/cpu/simd/row_groups.h"
#include "backend/cpu/simd/variant.h"

// Two sets of HIGH vectors fit in the registers.
constexpr int HIGH = RGD_WHOLE_GROUPS / LANES < 6 ? RGD_WHOLE_GROUPS / LANES : 6;
constexpr int PANEL_ROWS = HIGH * LANES;

typedef vector panel_column[HIGH]; // one entry of each of a panel's rows

void IN_VARIANT(pack)(const rgd_pass *pass, void *packed) {
    const int64_t dim = pass->model.dim;
    int64_t offsets[LANES];
    for (int i = 0; i < LANES; i++)
        offsets[i] = i * dim;
    vector turned[RGD_LONGEST_PACKED_ROW];
    for (int64_t i = 0; i < pass->rows / PANEL_ROWS * HIGH; i++) {
        turn_sideways(false, (const sample *)pass->x + i * LANES * dim, offsets, dim, 1, turned);
        panel_column *panel = (panel_column *)packed + i / HIGH * dim;
        for (int64_t t = 0; t < dim; t++)
            panel[t][i % HIGH] = turned[t];
    }
}

// Adds the products of a panel with w to z, and those of the panel before it with r to g.
SPECIALISED void sweep(const bool projects, const bool accumulates, const panel_column *panel,
                       int64_t dim, const real *w, vector z[HIGH], const vector r[HIGH],
                       vector *restrict g) {
    for (int64_t t = 0; t < dim; t++) {
        UNROLL
        for (int i = 0; i < HIGH; i++)
            if (projects)
                z[i] += w[t] * panel[t][i];
        if (!accumulates)
            continue;
        vector sum = r[0] * panel[t - dim][0];
        UNROLL
        for (int i = 1; i < HIGH; i++)
            sum += r[i] * panel[t - dim][i];
        g[t] += sum;
    }
}

SPECIALISED void run_column(rgd_activation activation, const rgd_model *model,
                            const panel_column *panel, int64_t panels, const real *y, const real *w,
                            double *sums) {
    const int64_t dim = model->dim;
    const real bias = w[rgd_slot(model, RGD_BIAS)];
    vector g[RGD_LONGEST_PACKED_ROW], r[HIGH] = {};
    memset(g, 0, (size_t)rgd_round_up(dim, GROUP) * sizeof *g);
    lane_sums lanes = {};
    for (int64_t p = 0; p < panels; p++, panel += dim, y += PANEL_ROWS) {
        vector z[HIGH] = {}, slopes = {};
        if (p == 0)
            sweep(true, false, panel, dim, w, z, r, g);
        else
            sweep(true, true, panel, dim, w, z, r, g);
        UNROLL
        for (int i = 0; i < HIGH; i++) {
            const activated a = rgd_activate_lanes(activation, z[i] + bias);
            r[i] = a.slopes * count_errors(a.outputs, load(y + i * LANES), &lanes);
            slopes += r[i];
        }
        lanes.slopes += slopes;
    }
    sweep(false, true, panel, dim, w, nullptr, r, g);
    for (int64_t t = 0; t < dim; t += GROUP) {
        real totals[GROUP];
        sum_lanes(g + t, totals);
#pragma omp simd
        for (int i = 0; i < GROUP; i++)
            sums[t + i] += totals[i];
    }
    flush_slots(model, &lanes, sums);
}

int64_t IN_VARIANT(run_packed)(const rgd_pass *pass, int64_t first_row, int64_t rows,
                               double *sums) {
    const rgd_model *model = &pass->model;
    const int64_t panels = first_row % PANEL_ROWS ? 0 : rows / PANEL_ROWS,
                  length = rgd_column_length(model);
    for (int64_t done = 0; done < panels; done += GROUPS_PER_FLUSH)
        for (int64_t c = 0; c < pass->columns; c++) {
            const int64_t first = first_row / PANEL_ROWS + done,
                          count = rgd_min(GROUPS_PER_FLUSH, panels - done);
            const panel_column *panel = (const panel_column *)pass->packed + first * model->dim;
            const real *y = (const real *)pass->y + first * PANEL_ROWS,
                       *w = (const real *)pass->weights + c * length;
            if (model->activation.kind == RGD_RELU)
                run_column((rgd_activation){RGD_RELU}, model, panel, count, y, w,
                           sums + c * length);
            else
                run_column(model->activation, model, panel, count, y, w, sums + c * length);
        }
    return panels * PANEL_ROWS;
}
