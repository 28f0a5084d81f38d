#include "io/printable.h"

#include <jansson.h>

#include <stdio.h>
#include <string.h>

static bool is_utf8(const char *text, size_t length) {
    json_t *string = json_stringn(text, length);
    const bool valid = string != nullptr;
    json_decref(string);
    return valid;
}

void rgd_make_printable(const char *text, size_t length, char *to, size_t size) {
    const bool valid = is_utf8(text, length);
    size_t used = 0, cut = 0;
    for (size_t i = 0; i < length; i++) {
        const unsigned char byte = (unsigned char)text[i];
        const bool escaped = byte >= 0x80 && !valid, continues = valid && byte >> 6 == 2;
        if (!continues && used + sizeof "..." <= size)
            cut = used;
        if (used + (escaped ? RGD_ESCAPE_LENGTH : 1) >= size) {
            memcpy(to + cut, "...", sizeof "...");
            return;
        }
        if (escaped)
            used += (size_t)snprintf(to + used, size - used, "\\x%02X", byte);
        else
            to[used++] = (char)(byte < ' ' || byte == 0x7f ? ' ' : byte);
    }
    to[used] = '\0';
}

rgd_excerpt_text rgd_excerpt(const char *text, size_t length) {
    rgd_excerpt_text excerpt;
    rgd_make_printable(text, length, excerpt.text, sizeof excerpt.text);
    return excerpt;
}
