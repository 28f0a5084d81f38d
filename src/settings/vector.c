// Vector options: a comma list, a file, or a law to draw from.
#include "settings/options.h"
#include "settings/values.h"

#include "base/error.h"
#include "io/json.h"
#include "io/matrix.h"
#include "io/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const LAWS[] = {[RGD_SPHERE] = "sphere:",
                                   [RGD_CUBE] = "cube:",
                                   [RGD_NORMAL] = "normal:",
                                   [RGD_UNIFORM] = "uniform:"};

static void release_vector(void *field) {
    free(((rgd_vector *)field)->values);
}

static bool is_modest(double value) {
    return fabs(value) <= RGD_MAX_MAGNITUDE;
}

static rgd_status check_sizes(const rgd_vector *vector, rgd_error *error) {
    const int64_t length = vector->count / vector->rows;
    for (int64_t i = 0; i < vector->count; i++) {
        if (is_modest(vector->values[i]))
            continue;
        char row[40] = "";
        if (vector->rows > 1)
            snprintf(row, sizeof row, " of row %ld", i / length + 1);
        return RGD_REFUSE(error, "entry %ld%s is %g; give numbers of size up to %g", i % length + 1,
                          row, vector->values[i], RGD_MAX_MAGNITUDE);
    }
    return RGD_OK;
}

rgd_status rgd_vector_assign_array(rgd_vector *vector, const rgd_array *array, rgd_error *error) {
    if (array->rows < 1 || array->columns < 1 ||
        (double)array->rows * (double)array->columns > RGD_MAX_LENGTH)
        return RGD_REFUSE(error, "give from 1 to %g values", RGD_MAX_LENGTH);
    RGD_TRY(rgd_check_array(array, error));
    if (array->gpu)
        return RGD_REFUSE(error, "the array is on a GPU: copy it to host memory");
    rgd_vector copy = {.form = RGD_LISTED,
                       .count = array->rows * array->columns,
                       .rows = array->columns == 1 ? 1 : array->rows};
    if (!(copy.values = malloc((size_t)copy.count * sizeof *copy.values)))
        return RGD_NO_MEMORY(error);
    rgd_array_rows(array, 0, array->rows, copy.values);
    const rgd_status status = check_sizes(&copy, error);
    release_vector(status == RGD_OK ? vector : &copy);
    if (status == RGD_OK)
        *vector = copy;
    return status;
}

rgd_status rgd_vector_assign(rgd_vector *vector, const double *values, int64_t count,
                             rgd_error *error) {
    const rgd_array column = rgd_array_of_doubles(values, count, 1);
    return rgd_vector_assign_array(vector, &column, error);
}

static rgd_status parse_law(rgd_vector_form form, const char *text, rgd_vector *vector,
                            rgd_error *error) {
    rgd_vector law = {.form = form};
    const char *rest = rgd_scan_number(text, &law.a);
    if (form == RGD_UNIFORM)
        rest = rest && *rest == ':' ? rgd_scan_number(rest + 1, &law.b) : nullptr;
    const bool ordered = form == RGD_UNIFORM ? law.a <= law.b : law.a >= 0;
    if (!rest || *rest || !ordered || !is_modest(law.a) || !is_modest(law.b))
        return RGD_REFUSE(error, "write %s%s, of size up to %g", LAWS[form],
                          form == RGD_UNIFORM ? "A:B with A <= B" : "X with X >= 0",
                          RGD_MAX_MAGNITUDE);
    release_vector(vector);
    *vector = law;
    return RGD_OK;
}

static rgd_status parse_file(const char *path, rgd_vector *vector, rgd_error *error) {
    if (access(path, F_OK) != 0)
        return RGD_REFUSE(error,
                          "give finite numbers with commas between them, a file that exists, "
                          "or orthonormal, sphere:R, cube:H, normal:SD or uniform:A:B");
    rgd_matrix matrix;
    rgd_status status =
        rgd_read_matrix(path, &(rgd_reading){.content = RGD_WEIGHTS}, &matrix, error);
    if (status == RGD_OK)
        status = rgd_vector_assign_array(vector, &matrix.array, error);
    rgd_matrix_release(&matrix);
    return status;
}

// A list comes first, so that what the working folder holds cannot change its meaning.
static rgd_status parse_list_or_file(const char *text, rgd_vector *vector, rgd_error *error) {
    double *values = malloc((strlen(text) / 2 + 1) * sizeof *values);
    if (!values)
        return RGD_NO_MEMORY(error);
    int64_t count = 0;
    const char *rest = text;
    for (double value; (rest = rgd_scan_number(rest, &value)); rest++) {
        values[count++] = value;
        if (*rest != ',')
            break;
    }
    const rgd_status status = rest && !*rest ? rgd_vector_assign(vector, values, count, error)
                                             : parse_file(text, vector, error);
    free(values);
    return status;
}

static rgd_status parse_vector(const rgd_option_row *, const char *text, void *field,
                               rgd_error *error) {
    if (strcmp(text, "orthonormal") == 0) {
        release_vector(field);
        *(rgd_vector *)field = (rgd_vector){.form = RGD_ORTHONORMAL, .a = 1};
        return RGD_OK;
    }
    for (rgd_vector_form form = RGD_SPHERE; form <= RGD_UNIFORM; form++)
        if (strncmp(text, LAWS[form], strlen(LAWS[form])) == 0)
            return parse_law(form, text + strlen(LAWS[form]), field, error);
    return parse_list_or_file(text, field, error);
}

static json_t *echo_values(const rgd_vector *vector) {
    return rgd_json_rows(vector->values, vector->rows, vector->count / rgd_max(1, vector->rows));
}

static json_t *echo_vector(const rgd_option_row *, const void *field) {
    const rgd_vector *vector = field;
    if (vector->form == RGD_UNSET)
        return json_null();
    if (vector->form == RGD_LISTED)
        return echo_values(vector);
    if (vector->form == RGD_ORTHONORMAL)
        return json_string("orthonormal");
    if (vector->form == RGD_UNIFORM)
        return json_sprintf("uniform:%s:%s", rgd_exact(vector->a).text, rgd_exact(vector->b).text);
    return json_sprintf("%s%s", LAWS[vector->form], rgd_exact(vector->a).text);
}

static void release_per_unit(void *field) {
    release_vector(&((rgd_per_unit *)field)->each);
}

static rgd_status parse_per_unit(const rgd_option_row *row, const char *text, void *field,
                                 rgd_error *error) {
    rgd_per_unit value = {};
    const bool several = strchr(text, ',');
    RGD_TRY(several ? parse_list_or_file(text, &value.each, error)
                    : rgd_REAL_kind.parse(row, text, &value.all, error));
    release_per_unit(field);
    *(rgd_per_unit *)field = value;
    return RGD_OK;
}

static json_t *echo_per_unit(const rgd_option_row *row, const void *field) {
    const rgd_per_unit *value = field;
    return value->each.values ? echo_values(&value->each) : rgd_REAL_kind.echo(row, &value->all);
}

const rgd_kind rgd_VECTOR_kind = {parse_vector, echo_vector, release_vector};
const rgd_kind rgd_PER_UNIT_kind = {parse_per_unit, echo_per_unit, release_per_unit};
