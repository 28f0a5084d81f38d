// Users' files. A message names the cause, and leaves naming the file to the caller.
#pragma once

#include <relugd/relugd.h>

#include <stdio.h>

// What separates the words of a line.
#define RGD_BLANKS " \t\v\f"

rgd_status rgd_open_input(const char *path, FILE **file, rgd_error *error);

// A text, which is cut into lines as it is read.
typedef struct {
    char *content; // the caller frees it, whatever rgd_read_text returns
    int64_t length;
    char *rest;
    int64_t line; // the number of the last line returned, from 1
} rgd_text;

// Drops a byte-order mark, and refuses what is not ASCII or UTF-8 text.
rgd_status rgd_read_text(FILE *file, rgd_text *text, rgd_error *error);

// Without its leading blanks and its LF, CRLF or CR. NULL past the last.
char *rgd_next_line(rgd_text *text);
