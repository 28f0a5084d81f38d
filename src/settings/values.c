#include "settings/values.h"

#include "base/error.h"
#include "io/json.h"
#include "io/table.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *rgd_scan_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end > text && isfinite(*number) ? end + strspn(end, " \t\r\n") : nullptr;
}

static bool in_range(const rgd_option_row *row, double value) {
    return value >= row->least && value <= row->most;
}

static rgd_status parse_count(const rgd_option_row *row, const char *text, void *field,
                              rgd_error *error) {
    // Plain digits first: a double cannot hold every seed.
    char *end;
    errno = 0;
    int64_t count = strtoll(text, &end, 10);
    bool whole = end > text && !*end && errno == 0;
    double value;
    const char *rest = rgd_scan_number(text, &value);
    if (!whole && rest && !*rest && value == floor(value) && fabs(value) < 0x1p53)
        count = (int64_t)value, whole = true;
    if (!whole || !in_range(row, (double)count))
        return RGD_REFUSE(error, "give a whole number from %g to %g", row->least, row->most);
    *(int64_t *)field = count;
    return RGD_OK;
}

static json_t *echo_count(const rgd_option_row *row, const void *field) {
    const int64_t count = *(const int64_t *)field;
    return in_range(row, (double)count) ? json_integer(count) : json_null();
}

static rgd_status parse_samples(const rgd_option_row *row, const char *text, void *field,
                                rgd_error *error) {
    double count;
    const char *rest = rgd_scan_number(text, &count);
    const bool per_dim = rest && strcmp(rest, "d") == 0 && count > 0;
    if (!per_dim && !(rest && !*rest && count == floor(count) && in_range(row, count)))
        return RGD_REFUSE(error, "give a whole number from 1 to %g, or a multiple of --dim like 8d",
                          row->most);
    *(rgd_sample_count *)field = (rgd_sample_count){count, per_dim};
    return RGD_OK;
}

static json_t *echo_samples(const rgd_option_row *row, const void *field) {
    const rgd_sample_count *samples = field;
    if (samples->per_dim)
        return json_sprintf("%sd", rgd_exact(samples->count).text);
    return echo_count(row, &(int64_t){(int64_t)(samples->count >= 1 ? samples->count : 0)});
}

static rgd_status parse_real(const rgd_option_row *row, const char *text, void *field,
                             rgd_error *error) {
    double value;
    const char *rest = rgd_scan_number(text, &value);
    if (!rest || *rest || !in_range(row, value))
        return RGD_REFUSE(error, "give a number from %g to %g", row->least, row->most);
    *(double *)field = value;
    return RGD_OK;
}

static json_t *echo_real(const rgd_option_row *row, const void *field) {
    const double value = *(const double *)field;
    return rgd_json_number(in_range(row, value) ? value : NAN);
}

static rgd_status parse_bytes(const rgd_option_row *row, const char *text, void *field,
                              rgd_error *error) {
    static const char PREFIXES[] = "KMGT";
    double bytes;
    const char *rest = rgd_scan_number(text, &bytes);
    const char *prefix = rest && *rest ? strchr(PREFIXES, toupper((unsigned char)*rest)) : nullptr;
    if (prefix)
        bytes *= pow(*++rest == 'B' ? 1000 : 1024, (double)(prefix - PREFIXES + 1));
    const bool ended = rest && (!*rest || !strcmp(rest, "B") || (prefix && !strcmp(rest, "iB")));
    if (!ended || !in_range(row, bytes))
        return RGD_REFUSE(error, "give a size such as 512M or 8G");
    *(double *)field = floor(bytes);
    return RGD_OK;
}

static rgd_status parse_flag(const rgd_option_row *, const char *text, void *field,
                             rgd_error *error) {
    const bool yes = !strcasecmp(text, "true") || !strcmp(text, "1");
    if (!yes && strcasecmp(text, "false") != 0 && strcmp(text, "0") != 0)
        return RGD_REFUSE(error, "give true or false");
    *(bool *)field = yes;
    return RGD_OK;
}

static json_t *echo_flag(const rgd_option_row *, const void *field) {
    return json_boolean(*(const bool *)field);
}

// The choice at `place`, which ends at the next '|'; null past the last.
static const char *choice_at(const rgd_option_row *row, int place) {
    const char *choice = row->option.argument;
    for (; choice && place > 0; place--)
        if ((choice = strchr(choice, '|')))
            choice++;
    return choice;
}

static rgd_status parse_choice(const rgd_option_row *row, const char *text, void *field,
                               rgd_error *error) {
    const char *choice;
    for (int place = 0; (choice = choice_at(row, place)); place++)
        if (strcspn(choice, "|") == strlen(text) && strncmp(choice, text, strlen(text)) == 0) {
            *(int *)field = place;
            return RGD_OK;
        }
    return RGD_REFUSE(error, "give one of %s", row->option.argument);
}

static json_t *echo_choice(const rgd_option_row *row, const void *field) {
    const char *choice = choice_at(row, *(const int *)field);
    return choice ? json_stringn(choice, strcspn(choice, "|")) : json_null();
}

static const char *const ACTIVATIONS[] = {
    [RGD_RELU] = "relu", [RGD_LEAKY] = "leaky:", [RGD_ERF] = "erf", [RGD_SQUARE] = "square"};

rgd_activation_name rgd_name_activation(rgd_activation activation) {
    rgd_activation_name name;
    snprintf(name.text, sizeof name.text, "%s%s", ACTIVATIONS[activation.kind],
             activation.kind == RGD_LEAKY ? rgd_exact(activation.leak).text : "");
    return name;
}

static rgd_status parse_activation(const rgd_option_row *row, const char *text, void *field,
                                   rgd_error *error) {
    rgd_activation activation = {RGD_RELU};
    const size_t prefix = strlen(ACTIVATIONS[RGD_LEAKY]);
    bool known = false;
    if (strncmp(text, ACTIVATIONS[RGD_LEAKY], prefix) == 0) {
        known = parse_real(row, text + prefix, &activation.leak, nullptr) == RGD_OK;
        activation.kind = activation.leak > 0 ? RGD_LEAKY : RGD_RELU;
    } else {
        for (int kind = 0; kind < RGD_LENGTH(ACTIVATIONS) && !known; kind++)
            activation.kind = kind, known = strcmp(text, ACTIVATIONS[kind]) == 0;
    }
    if (!known)
        return RGD_REFUSE(error, "give relu, erf, square, or leaky:A with A from %g to %g",
                          row->least, row->most);
    *(rgd_activation *)field = activation;
    return RGD_OK;
}

static json_t *echo_activation(const rgd_option_row *, const void *field) {
    return json_string(rgd_name_activation(*(const rgd_activation *)field).text);
}

static void release_path(void *field) {
    free(*(char **)field);
}

static rgd_status parse_path(const rgd_option_row *, const char *text, void *field,
                             rgd_error *error) {
    if (!*text || strncmp(text, "--", 2) == 0) // most likely a forgotten value
        return RGD_REFUSE(error, "its value is missing");
    char *copy = strdup(text);
    if (!copy)
        return RGD_NO_MEMORY(error);
    release_path(field);
    *(char **)field = copy;
    return RGD_OK;
}

static json_t *echo_path(const rgd_option_row *, const void *field) {
    json_t *path = json_string(*(char *const *)field); // null unless it is UTF-8
    return path ? path : json_null();
}

static rgd_status parse_array(const rgd_option_row *row, const char *text, void *field,
                              rgd_error *error) {
    rgd_origin *origin = field;
    RGD_TRY(parse_path(row, text, &origin->path, error));
    origin->array = (rgd_array){};
    return RGD_OK;
}

static json_t *echo_array(const rgd_option_row *row, const void *field) {
    const rgd_origin *origin = field;
    return origin->array.values
               ? json_sprintf("array of %ld by %ld", origin->array.rows, origin->array.columns)
               : echo_path(row, &origin->path);
}

static void release_array(void *field) {
    release_path(&((rgd_origin *)field)->path);
}

static rgd_status parse_texts(const rgd_option_row *row, const char *text, void *field,
                              rgd_error *error) {
    rgd_texts *texts = field;
    if (texts->count == RGD_MAX_TEXTS)
        return RGD_REFUSE(error, "give it at most %d times", RGD_MAX_TEXTS);
    RGD_TRY(parse_path(row, text, &texts->at[texts->count], error));
    texts->count++;
    return RGD_OK;
}

static json_t *echo_texts(const rgd_option_row *row, const void *field) {
    const rgd_texts *texts = field;
    json_t *list = json_array();
    for (int i = 0; i < texts->count; i++)
        json_array_append_new(list, echo_path(row, &texts->at[i]));
    return list;
}

static void release_texts(void *field) {
    rgd_texts *texts = field;
    for (int i = 0; i < texts->count; i++)
        free(texts->at[i]);
}

const rgd_kind rgd_COUNT_kind = {parse_count, echo_count, nullptr};
const rgd_kind rgd_SAMPLES_kind = {parse_samples, echo_samples, nullptr};
const rgd_kind rgd_REAL_kind = {parse_real, echo_real, nullptr};
const rgd_kind rgd_BYTES_kind = {parse_bytes, echo_real, nullptr};
const rgd_kind rgd_FLAG_kind = {parse_flag, echo_flag, nullptr};
const rgd_kind rgd_CHOICE_kind = {parse_choice, echo_choice, nullptr};
const rgd_kind rgd_ACTIVATION_kind = {parse_activation, echo_activation, nullptr};
const rgd_kind rgd_PATH_kind = {parse_path, echo_path, release_path};
const rgd_kind rgd_ARRAY_kind = {parse_array, echo_array, release_array};
const rgd_kind rgd_TEXTS_kind = {parse_texts, echo_texts, release_texts};
