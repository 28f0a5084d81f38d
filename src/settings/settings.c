#include "settings/settings.h"

#include "base/c_locale.h"
#include "base/error.h"
#include "base/portable.h"

#include <stdlib.h>
#include <string.h>

#define ROW(name, kind, argument, initial, least, most, group, commands, help)                     \
    {{#name, argument, initial, group, help, commands},                                            \
     &rgd_##kind##_kind,                                                                           \
     least,                                                                                        \
     most,                                                                                         \
     sizeof(rgd_##kind),                                                                           \
     offsetof(rgd_settings, name),                                                                 \
     offsetof(rgd_settings, given.name)},

static const rgd_option_row ROWS[] = {RGD_OPTIONS(ROW)};

#define FOR_EACH_ROW(row)                                                                          \
    for (const rgd_option_row *row = ROWS; row < ROWS + RGD_LENGTH(ROWS); row++)

static void *field_of(const rgd_settings *settings, const rgd_option_row *row) {
    return (char *)settings + row->field;
}

static bool *given_flag(const rgd_settings *settings, const rgd_option_row *row) {
    return (bool *)((char *)settings + row->given);
}

rgd_spelling rgd_spell(const char *name) {
    rgd_spelling dashed;
    snprintf(dashed.text, sizeof dashed.text, "--%s", name);
    for (char *underscore; (underscore = strchr(dashed.text, '_'));)
        *underscore = '-';
    return dashed;
}

const rgd_option *rgd_option_at(size_t index) {
    return index < (size_t)RGD_LENGTH(ROWS) ? &ROWS[index].option : nullptr;
}

rgd_settings rgd_default_settings() {
    rgd_settings settings = {};
    FOR_EACH_ROW (row) {
        if (row->option.initial)
            row->kind->parse(row, row->option.initial, field_of(&settings, row), nullptr);
    }
    return settings;
}

rgd_settings *rgd_settings_create() {
    rgd_settings *settings = malloc(sizeof *settings);
    if (settings)
        *settings = rgd_default_settings();
    return settings;
}

void rgd_settings_destroy(rgd_settings *settings) {
    FOR_EACH_ROW (row) {
        if (settings && row->kind->release)
            row->kind->release(field_of(settings, row));
    }
    free(settings);
}

rgd_status rgd_find_option(const char *name, const rgd_option_row **found, rgd_error *error) {
    FOR_EACH_ROW (row) {
        *found = row;
        if (strcmp(rgd_spell(name).text, rgd_spell(row->option.name).text) == 0)
            return RGD_OK;
    }
    return RGD_REFUSE(error, "there is no option %s: see --help", rgd_spell(name).text);
}

rgd_status rgd_set(rgd_settings *settings, const char *name, const char *value, rgd_error *error) {
    const rgd_option_row *row;
    RGD_TRY(rgd_find_option(name, &row, error));
    rgd_error reason;
    const locale_t locale = rgd_enter_c_locale();
    const rgd_status status = row->kind->parse(row, value, field_of(settings, row), &reason);
    rgd_leave_c_locale(locale);
    if (status != RGD_OK) {
        const int shown = (int)rgd_min((int64_t)strcspn(value, "\r\n"), 80);
        return RGD_FAIL(error, status, "%s '%.*s%s': %s", rgd_spell(name).text, shown, value,
                        value[shown] ? "..." : "", reason.message);
    }
    *given_flag(settings, row) = true;
    return RGD_OK;
}

static rgd_status take_array(rgd_settings *settings, const rgd_option_row *row,
                             const rgd_array *array, rgd_error *error) {
    RGD_TRY(rgd_check_array(array, error));
    void *field = field_of(settings, row);
    if (row->kind == &rgd_VECTOR_kind)
        return array->gpu ? RGD_REFUSE(error, "give it in host memory")
                          : rgd_vector_assign_array(field, array, error);
    row->kind->release(field);
    *(rgd_origin *)field = (rgd_origin){nullptr, *array};
    return RGD_OK;
}

rgd_status rgd_set_array(rgd_settings *settings, const char *name, const rgd_array *array,
                         rgd_error *error) {
    const rgd_option_row *row;
    RGD_TRY(rgd_find_option(name, &row, error));
    if (row->kind != &rgd_VECTOR_kind && row->kind != &rgd_ARRAY_kind)
        return RGD_REFUSE(error, "%s is not a vector or a matrix: use rgd_set",
                          rgd_spell(name).text);
    rgd_error reason;
    if (take_array(settings, row, array, &reason) != RGD_OK)
        return RGD_FAIL(error, reason.status, "%s: %s", rgd_spell(name).text, reason.message);
    *given_flag(settings, row) = true;
    return RGD_OK;
}

rgd_status rgd_set_vector(rgd_settings *settings, const char *name, const double *values,
                          size_t count, rgd_error *error) {
    const rgd_array column = rgd_array_of_doubles(values, (int64_t)count, 1);
    return rgd_set_array(settings, name, &column, error);
}

rgd_status rgd_refuse_unused(const rgd_settings *settings, rgd_command command,
                             const char *command_name, rgd_error *error) {
    FOR_EACH_ROW (row) {
        if (*given_flag(settings, row) && !(row->option.commands & command))
            return RGD_REFUSE(
                error, "%s has no effect on %s: leave it out%s", rgd_spell(row->option.name).text,
                command_name,
                command == RGD_FIT && row->option.commands & RGD_TRAIN ? ", or use train" : "");
    }
    return RGD_OK;
}

json_t *rgd_settings_json(const rgd_settings *settings, rgd_command command) {
    json_t *object = json_object();
    FOR_EACH_ROW (row) {
        if (row->option.commands & command)
            json_object_set_new(object, row->option.name,
                                row->kind->echo(row, field_of(settings, row)));
    }
    return object;
}

json_t *rgd_given_json(const rgd_settings *settings) {
    json_t *object = rgd_settings_json(settings, ~0U);
    FOR_EACH_ROW (row) {
        if (!rgd_is_given(settings, row))
            json_object_del(object, row->option.name);
    }
    return object;
}

bool rgd_is_given(const rgd_settings *settings, const rgd_option_row *row) {
    return *given_flag(settings, row);
}

void rgd_borrow_option(rgd_settings *settings, const rgd_settings *from,
                       const rgd_option_row *row) {
    memcpy(field_of(settings, row), field_of(from, row), row->size);
    *given_flag(settings, row) = rgd_is_given(from, row);
}

void rgd_keep_output(rgd_settings *settings) {
    settings->keeps_output = true;
}

rgd_status rgd_set_team(rgd_settings *settings, const rgd_team *team, rgd_error *error) {
    if (team->rank < 0 || team->rank >= team->size || team->local_rank < 0 ||
        team->local_rank >= team->local_size || !team->reduce)
        return RGD_REFUSE(error, "a team needs ranks below its sizes, and a reduction");
    settings->team = *team;
    return RGD_OK;
}
