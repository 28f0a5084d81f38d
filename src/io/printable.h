// Text from a user's file, made fit for a message or for JSON: one line of valid UTF-8.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The most that one byte can become.
constexpr int RGD_ESCAPE_LENGTH = 4;

// Control characters become spaces. In text that is not UTF-8, bytes beyond ASCII become \xNN.
// What does not fit in `size` bytes, at least 8, ends in "...".
void rgd_make_printable(const char *text, size_t length, char *to, size_t size);

// Returned by value, so it can sit in an argument list.
typedef struct {
    char text[48];
} rgd_excerpt_text;
rgd_excerpt_text rgd_excerpt(const char *text, size_t length);

static inline const char *rgd_plural(int64_t count) {
    return count == 1 ? "" : "s";
}
