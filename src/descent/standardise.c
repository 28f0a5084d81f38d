#include "descent/standardise.h"

#include "base/error.h"
#include "base/norm.h"
#include "base/observer.h"
#include "descent/whiten.h"
#include "source/convert.h"

#include <float.h>
#include <stdlib.h>

constexpr double WHITENING_WORK = 0x1p32; // rows times columns squared: a few seconds

typedef struct {
    const rgd_supply *supply;
    int64_t columns;
    double *centres, *squares; // about the centres
    double positive_sum, lowest;
    double *r, *scratch; // of the standardised columns' Q R
} moments;

typedef void piece_taker(moments *m, int64_t rows_before, int64_t rows, double *values);

static rgd_status walk(const rgd_matrix *matrix, const char *name, piece_taker *take, moments *m,
                       const rgd_observer *observer, rgd_error *error) {
    const rgd_array *array = &matrix->array;
    const int64_t piece = rgd_max(16, (1 << 14) / array->columns);
    double *values =
        malloc((size_t)(rgd_min(piece, array->rows) * array->columns) * sizeof *values);
    rgd_status status = values ? RGD_OK : RGD_NO_MEMORY(error);
    for (int64_t first = 0; first < array->rows && status == RGD_OK; first += piece) {
        const int64_t rows = rgd_min(piece, array->rows - first);
        rgd_array_rows(array, first, rows, values);
        rgd_matrix_done_with(matrix, first, rows);
        status =
            rgd_check_values(name, array, values, first, rows, rgd_largest_datum(RGD_F64), error);
        if (status != RGD_OK)
            break;
        take(m, first, rows, values);
        status = rgd_advance(observer, (rgd_progress){"measuring", first, array->rows, NAN}, error);
    }
    free(values);
    return status;
}

// Welford's recurrence, which a large mean cannot upset.
static void add_to_spread(moments *m, int64_t rows_before, int64_t rows, double *row) {
    for (int64_t i = 0; i < rows; i++, row += m->columns) {
        const double share = 1 / (double)(rows_before + i + 1);
        for (int64_t j = 0; j < m->columns; j++) {
            const double excess = row[j] - m->centres[j];
            m->centres[j] += share * excess;
            m->squares[j] += excess * (row[j] - m->centres[j]);
        }
    }
}

static void add_labels(moments *m, int64_t rows_before, int64_t rows, double *labels) {
    add_to_spread(m, rows_before, rows, labels);
    for (int64_t i = 0; i < rows; i++)
        m->positive_sum += fmax(labels[i], 0), m->lowest = fmin(m->lowest, labels[i]);
}

static void add_to_r(moments *m, int64_t, int64_t rows, double *values) {
    rgd_apply_scaling(m->supply, rows, values);
    rgd_fold_rows(m->r, m->columns, values, rows, m->scratch);
}

static double epsilon_of(const rgd_array *array) {
    if (array->kind > RGD_BFLOAT || array->value_bytes == sizeof(double))
        return DBL_EPSILON;
    return array->kind == RGD_BFLOAT ? 0x1p-7 : array->value_bytes == 2 ? 0x1p-10 : FLT_EPSILON;
}

// With as many columns as rows any labels can be fitted, and descent's shortest fit is the best
// guess.
static rgd_status whiten(rgd_supply *supply, bool *left_out, const rgd_observer *observer,
                         rgd_error *error) {
    const rgd_array *x = &supply->data.x.array;
    const int64_t d = x->columns;
    if (d >= x->rows || (double)x->rows * (double)d * (double)d > WHITENING_WORK)
        return RGD_OK;
    double *memory = calloc((size_t)(d * d + d), sizeof *memory),
           *t = calloc((size_t)(d * d), sizeof *t);
    moments m = {supply, d, .r = memory, .scratch = memory ? memory + d * d : nullptr};
    const rgd_status status = memory && t
                                  ? walk(&supply->data.x, "x", add_to_r, &m, observer, error)
                                  : RGD_NO_MEMORY(error);
    if (status == RGD_OK) {
        for (int64_t j = 0; j < d; j++)
            m.scratch[j] = 2 * epsilon_of(x) * (1 + fabs(supply->centres[j]) * supply->scales[j]);
        rgd_find_whitening(m.r, d, x->rows, m.scratch, t, left_out);
    }
    supply->whitening = t;
    free(memory);
    return status;
}

rgd_status rgd_standardise(rgd_supply *supply, rgd_table_facts *facts, const rgd_observer *observer,
                           rgd_error *error) {
    const int64_t columns = supply->data.x.array.columns;
    const double rows = (double)supply->data.x.array.rows;
    *facts = (rgd_table_facts){calloc((size_t)columns, sizeof *facts->left_out)};
    supply->centres = calloc((size_t)columns, sizeof *supply->centres);
    supply->scales = calloc((size_t)columns, sizeof *supply->scales);
    if (!facts->left_out || !supply->centres || !supply->scales)
        return RGD_NO_MEMORY(error);

    moments labels = {supply, 1, &(double){}, &facts->label_variance};
    RGD_TRY(walk(&supply->data.y, "y", add_labels, &labels, observer, error));
    facts->label_variance /= rows;
    facts->negative_labels = labels.lowest < 0;
    supply->label_level = labels.positive_sum / rows;

    moments inputs = {supply, columns, supply->centres, supply->scales};
    RGD_TRY(walk(&supply->data.x, "x", add_to_spread, &inputs, observer, error));
    for (int64_t j = 0; j < columns; j++) {
        const double deviation = sqrt(inputs.squares[j] / rows);
        facts->left_out[j] = deviation <= 2 * DBL_EPSILON * fabs(supply->centres[j]);
        supply->scales[j] = facts->left_out[j] ? 0 : 1 / deviation;
    }
    return whiten(supply, facts->left_out, observer, error);
}

void rgd_to_own_units(const rgd_supply *supply, const rgd_model *model, double *points,
                      int64_t count) {
    const int64_t d = model->dim;
    for (int64_t i = 0; i < count * model->units && supply && supply->scales; i++) {
        double *w = points + i * rgd_column_length(model);
        for (int64_t j = 0; j < d; j++) {
            if (supply->whitening)
                w[j] = rgd_dot(supply->whitening + j * d + j, w + j, d - j);
            w[j] = supply->scales[j] == 0 ? 0 : w[j] * supply->scales[j];
            w[rgd_slot(model, RGD_BIAS)] -= w[j] * supply->centres[j];
        }
    }
}
