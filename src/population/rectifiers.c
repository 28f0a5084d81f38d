#include "population/rectifiers.h"

#include "base/norm.h"

#include <stdlib.h>
#include <string.h>

static int64_t filters_per_unit(const rgd_model *model) {
    return model->activation.leak != 0 ? 2 : 1;
}

static double total_sign(const rgd_model *model) {
    return (double)model->units * (1 - model->activation.leak);
}

// Without its memory.
static rgd_rectifiers measure(const rgd_data_set *data) {
    const rgd_model *student = &data->model, *teacher = &data->teacher_model;
    rgd_rectifiers r = {.lags = rgd_lags_of(student, &data->law),
                        .student_count = student->units * filters_per_unit(student)};
    r.count = r.student_count + teacher->units * filters_per_unit(teacher) +
              (total_sign(student) != total_sign(teacher));
    // One pair's gradient, then the scratch of the lags.
    r.workspace_length = rgd_column_length(student) +
                         rgd_round_up(rgd_unbiased_scratch(&r.lags), RGD_COLUMN_ALIGNMENT);
    return r;
}

static int64_t filter_length(const rgd_rectifiers *r) {
    return rgd_column_length(&r->lags.model) + 2 * r->lags.margin;
}

// A lone filter is never another's partner, so it is read where it lies.
static int64_t copies_per_worker(const rgd_rectifiers *r) {
    return r->student_count > 1 ? r->student_count : 0;
}

static int64_t filter_entries(const rgd_rectifiers *r, int workers) {
    return (r->count - r->student_count + workers * copies_per_worker(r)) * filter_length(r);
}

double rgd_rectifiers_bytes(const rgd_data_set *data, int workers) {
    const rgd_rectifiers r = measure(data);
    return (double)(filter_entries(&r, workers) + workers * r.workspace_length) * sizeof(double);
}

double rgd_rectifiers_work(const rgd_data_set *data) {
    const rgd_rectifiers r = measure(data);
    const double per_lag = !data->model.bias ? 200 : data->law.radius > 0 ? 2e6 : 6e5;
    return (double)(r.student_count * (r.count - 1)) * (double)(r.lags.last + 1) *
           (per_lag + 8 * (double)data->model.dim);
}

// Fills the filters of a student, or with `sign` -1 of a teacher.
static void split_units(const rgd_model *model, const double *point, double sign,
                        rgd_rectifier *filter) {
    const int64_t bias = rgd_slot(model, RGD_BIAS);
    for (int64_t unit = 0; unit < model->units; unit++, point += rgd_column_length(model))
        for (int64_t half = 0; half < filters_per_unit(model); half++, filter++) {
            const double facing = half ? -1 : 1;
            for (int64_t t = 0; t < model->dim; t++)
                filter->column[t] = facing * point[t];
            filter->column[bias] = facing * point[bias];
            filter->sign = half ? -sign * model->activation.leak : sign;
            filter->norm = rgd_norm(point, model->dim);
        }
}

// Without a bias its slot is zero, and so can serve as margin.
static rgd_lag_sums sum_pair(const rgd_rectifiers *r, int worker, const double *column,
                             const rgd_rectifier *other, double *gradient) {
    rgd_lags lags = r->lags;
    const int64_t bias = rgd_slot(&lags.model, RGD_BIAS);
    lags.teacher = other->column, lags.teacher_norm = other->norm;
    lags.teacher_bias = other->column[bias];
    if (lags.model.bias)
        return rgd_sum_biased_lags(&lags, column, gradient);
    gradient[bias] = 0;
    return rgd_sum_unbiased_lags(&lags, column, gradient,
                                 r->workspaces + worker * r->workspace_length +
                                     rgd_column_length(&lags.model));
}

static void add_term(rgd_expectation *sum, double term) {
    sum->loss += term;
    sum->size += fabs(term);
}

// The terms of the pairs within the teacher and its filter of zeros.
static rgd_expectation sum_teacher(const rgd_rectifiers *r) {
    rgd_expectation sum = {};
    for (const rgd_rectifier *one = r->lists + r->student_count, *end = r->lists + r->count;
         one < end; one++)
        for (const rgd_rectifier *other = one; other < end; other++) {
            const rgd_lag_sums pair = sum_pair(r, 0, one->column, other, r->workspaces);
            add_term(&sum, -one->sign * other->sign * (other == one ? pair.own : pair.cross));
        }
    return sum;
}

bool rgd_rectifiers_open(rgd_rectifiers *r, const rgd_data_set *data, int workers) {
    *r = measure(data);
    r->memory = calloc(1, (size_t)rgd_rectifiers_bytes(data, workers));
    r->lists = calloc((size_t)(workers * r->count), sizeof *r->lists);
    if (!r->memory || !r->lists)
        return false;
    r->workspaces = r->memory + filter_entries(r, workers);

    double *column = r->memory + r->lags.margin;
    for (int64_t i = r->student_count; i < r->count; i++, column += filter_length(r))
        r->lists[i].column = column;
    r->lists[r->count - 1].sign = total_sign(&data->teacher_model) - total_sign(&data->model);
    split_units(&data->teacher_model, data->teacher, -1, r->lists + r->student_count);
    for (int worker = 0; worker < workers; worker++) {
        rgd_rectifier *list =
            memmove(r->lists + worker * r->count, r->lists, (size_t)r->count * sizeof *list);
        for (int64_t i = 0; i < copies_per_worker(r); i++, column += filter_length(r))
            list[i].column = column;
    }
    const rgd_expectation teacher = sum_teacher(r);
    r->teacher_part = teacher.loss, r->teacher_size = teacher.size;
    return true;
}

void rgd_rectifiers_close(rgd_rectifiers *r) {
    free(r->memory);
    free(r->lists);
    r->memory = nullptr, r->lists = nullptr;
}

rgd_expectation rgd_sum_rectifiers(const rgd_rectifiers *r, int worker, const double *point,
                                   double *gradient) {
    const rgd_model *model = &r->lags.model;
    rgd_rectifier *list = r->lists + worker * r->count;
    rgd_expectation sum = {r->teacher_part, r->teacher_size};
    if (r->count == 2) { // and their signs are 1 and -1
        const rgd_lag_sums pair = sum_pair(r, worker, point, &list[1], gradient);
        return (rgd_expectation){pair.cross - pair.own + sum.loss, fabs(pair.cross), pair.active};
    }

    if (copies_per_worker(r))
        split_units(model, point, 1, list);
    else
        list[0] = (rgd_rectifier){1, (double *)point};
    memset(gradient, 0, (size_t)rgd_point_length(model) * sizeof *gradient);
    double *part = r->workspaces + worker * r->workspace_length;
    const int64_t bias = rgd_slot(model, RGD_BIAS), halves = filters_per_unit(model);
    for (int64_t i = 0; i < r->student_count; i++) {
        double *unit = gradient + i / halves * rgd_column_length(model);
        rgd_lag_sums pair = {};
        for (int64_t j = 0; j < r->count; j++) {
            if (j == i)
                continue;
            pair = sum_pair(r, worker, list[i].column, &list[j], part);
            const double weight = -list[i].sign * list[j].sign,
                         pull = i % halves ? -weight : weight;
            if (j > i)
                add_term(&sum, weight * pair.cross);
            for (int64_t t = 0; t < model->dim; t++)
                unit[t] += pull * part[t];
            unit[bias] += pull * part[bias];
        }
        add_term(&sum, -list[i].sign * list[i].sign * pair.own);
        sum.active = fmax(sum.active, pair.active);
    }
    return sum;
}
