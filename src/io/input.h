// Users' files. A message names the cause, and leaves naming the file to the caller.
#pragma once

#include <relugd/relugd.h>

#include <stdio.h>

// What separates the words of a line.
#define RGD_BLANKS " \t\v\f"

rgd_status rgd_open_input(const char *path, FILE **file, rgd_error *error);

// Makes room for `count` items in an array that grows, in time linear in its final size.
rgd_status rgd_reserve(void *array_pointer, int64_t *capacity, int64_t count, size_t item_bytes,
                       rgd_error *error);

// A text, which is cut into lines as it streams by. Start from all zeros but the first three.
typedef struct {
    FILE *file;
    const rgd_observer *observer; // hears of the progress through a long file
    bool holding;                 // what has been read is kept, for rgd_rewind_lines

    char *text;     // the line, without its LF, CRLF or CR; null past the last
    int64_t length; // the byte that follows may be overwritten, unless holding
    int64_t number; // from 1

    char *buffer; // the caller frees it
    int64_t capacity, next, filled, bytes_read;
} rgd_lines;

// Drops a byte-order mark, and refuses what is not text.
rgd_status rgd_next_line(rgd_lines *lines, rgd_error *error);

static inline void rgd_rewind_lines(rgd_lines *lines) {
    lines->next = lines->number = 0;
}
