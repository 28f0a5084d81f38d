// Plain f64 loops, short enough to check by eye. The other back ends are checked against these, so
// they share no arithmetic with them. z is indexed [column][row][patch].
#include "backend/reference/reference.h"

#include "backend/host_memory.h"
#include "base/error.h"
#include "base/norm.h"
#include "random/philox.h"

#include <stdlib.h>
#include <string.h>

static const double *patch(const rgd_pass *pass, int64_t row, int64_t j) {
    return (const double *)pass->x + row * rgd_input_length(&pass->model) + j * pass->model.stride;
}

static const double *weights_of(const rgd_pass *pass, int64_t column) {
    return (const double *)pass->weights + column * rgd_column_length(&pass->model);
}

static double *sums_of(const rgd_pass *pass, int64_t column) {
    return pass->sums + column * rgd_column_length(&pass->model);
}

static void draw(rgd_backend *backend, const rgd_law *law, int64_t first_row, int64_t rows,
                 const void *, void *x) {
    for (int64_t i = 0; i < rows && !rgd_backend_failed(backend); i++)
        rgd_draw_row(law, first_row + i, (double *)x + i * law->length);
}

static void project(rgd_backend *backend, const rgd_pass *pass, void *projections) {
    double *z = projections;
    for (int64_t c = 0; c < pass->columns && !rgd_backend_failed(backend); c++)
        for (int64_t i = 0; i < pass->rows; i++)
            for (int64_t j = 0; j < pass->model.patches; j++) {
                const double *w = weights_of(pass, c), *x = patch(pass, i, j);
                double dot = 0;
                for (int64_t t = 0; t < pass->model.dim; t++)
                    dot += w[t] * x[t];
                *z++ = dot;
            }
}

static double output(rgd_activation activation, double z) {
    switch (activation.kind) {
    case RGD_ERF:
        return erf(z / sqrt(2));
    case RGD_SQUARE:
        return z * z;
    default:
        return z <= 0 ? activation.leak * z : z;
    }
}

static double slope(rgd_activation activation, double z) {
    switch (activation.kind) {
    case RGD_ERF:
        return sqrt(2 / M_PI) * exp(-z * z / 2);
    case RGD_SQUARE:
        return 2 * z;
    default:
        return z <= 0 ? activation.leak : 1;
    }
}

static void residual(rgd_backend *backend, const rgd_pass *pass, void *projections, void *errors) {
    const rgd_model *model = &pass->model;
    const int64_t k = model->patches, n = pass->rows, bias = rgd_slot(model, RGD_BIAS);
    double *z = projections;
    for (int64_t run = 0; run < rgd_runs_in(pass) && !rgd_backend_failed(backend); run++)
        for (int64_t i = 0; i < n; i++) {
            const int64_t first = run * model->units, end = first + model->units;
            double f = 0;
            for (int64_t c = first; c < end; c++)
                for (int64_t j = 0; j < k; j++)
                    f += output(model->activation,
                                z[(c * n + i) * k + j] + weights_of(pass, c)[bias]);
            f /= (double)k;
            const double error = f - ((const double *)pass->y)[i];
            for (int64_t c = first; c < end; c++)
                for (int64_t j = 0; j < k; j++) {
                    double *entry = &z[(c * n + i) * k + j];
                    *entry = slope(model->activation, *entry + weights_of(pass, c)[bias]) * error /
                             (double)k;
                    sums_of(pass, c)[bias] += *entry;
                }
            sums_of(pass, first)[rgd_slot(model, RGD_SQUARED_ERRORS)] += error * error;
            sums_of(pass, first)[rgd_slot(model, RGD_ACTIVE)] += f > 0;
            if (errors)
                ((double *)errors)[run * n + i] = error;
        }
}

static void accumulate(rgd_backend *backend, const rgd_pass *pass, const void *residuals) {
    const double *r = residuals;
    for (int64_t c = 0; c < pass->columns && !rgd_backend_failed(backend); c++)
        for (int64_t i = 0; i < pass->rows; i++)
            for (int64_t j = 0; j < pass->model.patches; j++, r++) {
                const double *x = patch(pass, i, j);
                double *sums = sums_of(pass, c);
                for (int64_t t = 0; t < pass->model.dim; t++)
                    sums[t] += *r * x[t];
            }
}

static void spread(rgd_backend *backend, const rgd_pass *pass, const void *residuals,
                   const void *errors) {
    const rgd_model *model = &pass->model;
    const double *r = residuals;
    for (int64_t c = 0; c < pass->columns && !rgd_backend_failed(backend); c++)
        for (int64_t i = 0; i < pass->rows; i++, r += model->patches) {
            const double error = ((const double *)errors)[c / model->units * pass->rows + i];
            double *sums = sums_of(pass, c);
            sums[rgd_slot(model, RGD_QUARTIC_ERRORS)] += pow(error, 4);
            for (int64_t t = 0; t < rgd_unit_parameters(model); t++) {
                double entry = 0; // the bias is the weight of a constant input
                for (int64_t j = 0; j < model->patches; j++)
                    entry += r[j] * (t < model->dim ? patch(pass, i, j)[t] : 1);
                sums[rgd_slot(model, RGD_SQUARED_GRADIENTS)] += entry * entry;
            }
        }
}

static void step_unit(const rgd_update *u, const rgd_run_state *run, int64_t first,
                      rgd_step_sums *sums) {
    const int64_t dim = u->model.dim, averaged = run->evaluations - u->rule.max_steps / 2;
    const double k = (double)run->downhill_steps, radius = rgd_norm(u->next + first, dim);
    sums->before += radius * radius;
    for (int64_t t = 0; t < rgd_unit_parameters(&u->model); t++) {
        const int64_t i = first + (t < dim ? t : rgd_slot(&u->model, RGD_BIAS));
        const double gradient =
            u->sums[i] * u->sample_weight + (t < dim ? u->decay * u->next[i] : 0);
        if (u->averages && averaged > 1)
            u->point[i] = ((double)(averaged - 1) * u->point[i] + u->next[i]) / (double)averaged;
        else
            u->point[i] = u->next[i];
        sums->squared_gradient += gradient * gradient;
        u->next[i] -= (t < dim ? u->step : u->bias_step) * gradient;
        if (u->landing) {
            const double way = u->next[i] - u->landing[i];
            sums->climb += gradient * way;
            u->landing[i] = u->next[i];
            u->next[i] += k / (k + 3) * way;
        }
    }
    const double reached = rgd_norm(u->next + first, dim);
    for (int64_t t = 0; t < dim && u->spherical && reached > 0; t++)
        u->next[first + t] *= radius / reached;
}

static void update(rgd_backend *backend, const rgd_update *u) {
    const int64_t length = rgd_point_length(&u->model);
    for (int64_t run = 0; run < u->run_count && !rgd_backend_failed(backend); run++) {
        if (u->runs[run].stop != RGD_RUNNING)
            continue;
        rgd_step_sums sums = {};
        for (int64_t unit = 0; unit < u->model.units; unit++)
            step_unit(u, &u->runs[run], run * length + unit * rgd_column_length(&u->model), &sums);
        rgd_host_copy(backend, (double *)u->weights + run * length, u->next + run * length,
                      rgd_bytes(backend, length));
        rgd_judge_step(u, run, sums);
    }
}

static void row_norms(rgd_backend *backend, const void *x, int64_t rows, int64_t length,
                      void *norms) {
    for (int64_t i = 0; i < rows && !rgd_backend_failed(backend); i++)
        ((double *)norms)[i] = rgd_norm((const double *)x + i * length, length);
}

static void gather(rgd_backend *backend, const rgd_batch *batch) {
    for (int64_t i = 0; i < batch->rows && !rgd_backend_failed(backend); i++) {
        const int64_t row = rgd_shuffled(&batch->order, batch->first + i) - batch->order.base;
        memcpy((char *)batch->x + i * batch->row_bytes,
               (const char *)batch->set_x + row * batch->row_bytes, (size_t)batch->row_bytes);
        ((double *)batch->y)[i] = ((const double *)batch->set_y)[row];
    }
}

static void blend(rgd_backend *backend, void *vector, double keep, const double *sums, double scale,
                  int64_t count) {
    double *values = vector;
    for (int64_t i = 0; i < count && !rgd_backend_failed(backend); i++)
        values[i] = keep * values[i] + (sums ? scale * sums[i] : 0);
}

static void close_reference(rgd_backend *backend) {
    free(backend);
}

static const rgd_backend_operations OPERATIONS = {
    .free_bytes = rgd_host_free_bytes,
    .allocate = rgd_host_allocate,
    .release = rgd_host_release,
    .clear = rgd_host_clear,
    .copy = rgd_host_copy,
    .close = close_reference,
    .draw = draw,
    .gather = gather,
    .blend = blend,
    .project = project,
    .residual = residual,
    .accumulate = accumulate,
    .spread = spread,
    .update = update,
    .row_norms = row_norms,
};

rgd_status rgd_reference_open(rgd_backend **backend, rgd_error *error) {
    *backend = malloc(sizeof **backend);
    if (!*backend)
        return RGD_NO_MEMORY(error);
    **backend = (rgd_backend){
        .ops = &OPERATIONS,
        .engine = {RGD_DEVICE_REFERENCE, RGD_F64, RGD_ROUTE_GENERAL, RGD_ISA_AUTO, 1},
        .description = "plain f64 loops",
    };
    return RGD_OK;
}
