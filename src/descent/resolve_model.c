// The options that give the student and the teacher their shapes.
#include "descent/problem.h"

#include "base/error.h"

static int64_t rows_of(const rgd_vector *vector) {
    return rgd_max(1, vector->rows);
}

static rgd_status take_dim_from(rgd_settings *s, const rgd_vector *vector, const char *name,
                                const char **set_by, rgd_error *error) {
    if (vector->form != RGD_LISTED)
        return RGD_OK;
    const int64_t length = vector->count / rows_of(vector);
    if (*set_by && length != s->dim)
        return RGD_REFUSE(error, "%s has %ld entries%s, but %s says %ld: make them agree", name,
                          length, vector->rows > 1 ? " in a row" : "", *set_by, s->dim);
    s->dim = length;
    *set_by = name;
    return RGD_OK;
}

// The patches must cover a row of the user's inputs exactly.
static rgd_status take_dim_from_data(rgd_settings *s, const char *set_by, rgd_error *error) {
    const int64_t columns = s->supply->data.x.array.columns;
    if (!set_by)
        s->dim = s->given.stride && s->patches > 1 ? columns - (s->patches - 1) * s->stride
                                                   : columns / s->patches;
    const int64_t needed = (s->patches - 1) * (s->given.stride ? s->stride : s->dim) + s->dim;
    if (s->dim >= 1 && needed == columns)
        return RGD_OK;
    if (set_by)
        return RGD_REFUSE(error, "the inputs have %ld columns, but %s%s %ld: make them agree",
                          columns, set_by, s->patches > 1 ? " and --patches need" : " says",
                          needed);
    return RGD_REFUSE(
        error, "%ld patches cannot cover the inputs' %ld columns: change --patches or --stride",
        s->patches, columns);
}

static rgd_status resolve_patches(rgd_settings *s, rgd_error *error) {
    const char *dim_set_by = s->given.dim ? "--dim" : nullptr;
    RGD_TRY(take_dim_from(s, &s->teacher, "--teacher", &dim_set_by, error));
    RGD_TRY(take_dim_from(s, &s->init, "--init", &dim_set_by, error));
    if (!s->given.patches)
        s->patches = 1;
    if (s->supply)
        RGD_TRY(take_dim_from_data(s, dim_set_by, error));
    if (s->given.stride && s->patches == 1 && s->stride != s->dim)
        return RGD_REFUSE(error, "--stride has no effect on one patch: add --patches");
    if (!s->given.stride)
        s->stride = s->dim;
    return RGD_OK;
}

// One network's options. `role` starts the names of those that are its own.
static rgd_status check_units(const rgd_settings *s, const char *role, const rgd_vector *weights,
                              const rgd_per_unit *bias, const char *option, int64_t units,
                              rgd_error *error) {
    if (weights->form == RGD_LISTED && rows_of(weights) != units)
        return RGD_REFUSE(error, "--%s has %ld row%s, but %s says %ld: give it a row for each unit",
                          role, rows_of(weights), weights->rows > 1 ? "s" : "", option, units);
    if (units > RGD_MAX_UNITS)
        return RGD_REFUSE(error, "--%s has %ld rows, one for each unit, and the limit is %d", role,
                          units, RGD_MAX_UNITS);
    if (weights->form == RGD_ORTHONORMAL && units > s->dim)
        return RGD_REFUSE(error,
                          "%ld units cannot be orthonormal in %ld dimensions: raise --dim, "
                          "or use --%s sphere:1",
                          units, s->dim, role);
    if (bias->each.values && bias->each.count != units)
        return RGD_REFUSE(error, "--%s-bias has %ld values for %ld unit%s: give one, or one each",
                          role, bias->each.count, units, units == 1 ? "" : "s");
    return RGD_OK;
}

static rgd_status resolve_units(rgd_settings *s, rgd_error *error) {
    const bool listed_teacher = s->teacher.form == RGD_LISTED;
    if (!s->given.units)
        s->units = rows_of(s->init.form == RGD_LISTED ? &s->init : &s->teacher);
    if (!s->given.teacher_units)
        s->teacher_units = listed_teacher ? rows_of(&s->teacher) : s->units;
    if (!s->given.teacher_activation)
        s->teacher_activation = s->activation;
    RGD_TRY(check_units(s, "init", &s->init, &s->init_bias, "--units", s->units, error));
    RGD_TRY(check_units(s, "teacher", &s->teacher, &s->teacher_bias, "--teacher-units",
                        s->teacher_units, error));
    if (s->runs * s->units > RGD_MAX_COLUMNS)
        return RGD_REFUSE(error, "the runs may have %d units in all: lower --runs",
                          RGD_MAX_COLUMNS);
    return RGD_OK;
}

static rgd_status resolve_biases(rgd_settings *s, rgd_error *error) {
    if (s->given.teacher_bias || s->given.init_bias) {
        if (s->given.bias && !s->bias)
            return RGD_REFUSE(error, "a bias is given a value, but --bias is false: drop one");
        s->bias = true;
    }
    if (!s->bias)
        s->init_bias.all = NAN;
    if (!s->bias || !rgd_has_teacher(s))
        s->teacher_bias.all = NAN;
    return RGD_OK;
}

rgd_status rgd_resolve_model(rgd_problem *problem, rgd_error *error) {
    rgd_settings *s = &problem->settings;
    rgd_data_set *data = &problem->data;
    RGD_TRY(resolve_patches(s, error));
    RGD_TRY(resolve_units(s, error));
    RGD_TRY(resolve_biases(s, error));
    data->model = data->teacher_model =
        (rgd_model){s->dim, s->patches, s->stride, s->bias, s->units, s->activation};
    data->teacher_model.units = s->teacher_units = rgd_has_teacher(s) ? s->teacher_units : 0;
    data->teacher_model.activation = s->teacher_activation;
    if (!rgd_is_exact(s) && (double)rgd_input_length(&data->model) > RGD_MAX_LENGTH)
        return RGD_REFUSE(error,
                          "an input would have %ld entries, and the limit is %g: lower "
                          "--patches or --stride",
                          rgd_input_length(&data->model), RGD_MAX_LENGTH);
    return RGD_OK;
}
