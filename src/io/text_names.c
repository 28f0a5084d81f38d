#include "io/text_names.h"

#include "base/error.h"
#include "io/printable.h"

#include <jansson.h>

#include <stdlib.h>
#include <string.h>

#define NUMBER_ROOM sizeof " (column -9223372036854775808)"

bool rgd_names_a_saved_index(const char *name) {
    return strcmp(name, "...1") == 0 || strncmp(name, "Unnamed: ", strlen("Unnamed: ")) == 0;
}

static bool names_an_index(const char *name) {
    return !*name || rgd_names_a_saved_index(name);
}

int64_t rgd_count_index_names(const rgd_records *header) {
    int64_t count = 0;
    while (count < header->used - 1 && names_an_index(rgd_field(header, count)))
        count++;
    return count;
}

static bool copy_names(const rgd_records *header, int64_t first, int64_t count, char **names,
                       json_t *uses) {
    for (int64_t i = 0; i < count; i++) {
        const char *name = first + i < header->used ? rgd_field(header, first + i) : "";
        const size_t length = strlen(name), size = length * RGD_ESCAPE_LENGTH + NUMBER_ROOM;
        if (!(names[i] = malloc(size)))
            return false;
        rgd_make_printable(name, length, names[i], size);
        const bool repeated = json_object_get(uses, names[i]) != nullptr;
        if (json_object_set_new(uses, names[i], json_boolean(repeated)) != 0)
            return false;
    }
    return true;
}

rgd_status rgd_take_names(const rgd_records *header, int64_t first, int64_t count, char ***names,
                          rgd_error *error) {
    json_t *uses = json_object(); // whether each name is repeated
    *names = calloc((size_t)count + 1, sizeof **names);
    const bool copied = *names && copy_names(header, first, count, *names, uses);
    for (int64_t i = 0; copied && i < count; i++) {
        char *name = (*names)[i];
        if (!*name || json_is_true(json_object_get(uses, name)))
            snprintf(name + strlen(name), NUMBER_ROOM, "%s(column %ld)", *name ? " " : "", i + 1);
    }
    json_decref(uses);
    return copied ? RGD_OK : RGD_NO_MEMORY(error);
}
