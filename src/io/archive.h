// A file of a JSON header and some numbers, which knows when it has been damaged.
//
//     a line of JSON | little-endian doubles | 8 bytes: FNV-1a (64-bit) of all that came before
#pragma once

#include "io/output.h"

#include <jansson.h>

typedef struct {
    rgd_file file;
    uint64_t hash;
} rgd_archive_writer;

// Takes over the header.
rgd_status rgd_archive_begin(rgd_archive_writer *writer, const char *path, json_t *header,
                             rgd_error *error);
void rgd_archive_put(rgd_archive_writer *writer, const double *values, int64_t count);
rgd_status rgd_archive_commit(rgd_archive_writer *writer, rgd_error *error);

typedef struct {
    json_t *header;
    double *values;
    int64_t count;
} rgd_archive;

// RGD_BAD_INPUT if the file is damaged. Must be released, whatever it returns.
rgd_status rgd_archive_load(rgd_archive *archive, const char *path, rgd_error *error);
void rgd_archive_release(rgd_archive *archive);
