// A matrix from a file: a .npy array, which is mapped, or a text table.
#pragma once

#include "io/array.h"

// All zeros but for the array, it borrows a caller's memory.
typedef struct {
    rgd_array array;
    void *memory;         // what it owns
    int64_t mapped_bytes; // 0 unless that is a mapping
    char **names;         // what array.names points to, if it owns them; the last is null
} rgd_matrix;

typedef enum {
    RGD_SAMPLES_ALONE,      // inputs, or labels
    RGD_SAMPLES_WITH_LABEL, // so at least two columns
    RGD_WEIGHTS,            // a teacher or a start
} rgd_content;

// How to read a file, and whom to tell.
typedef struct {
    const rgd_observer *observer;
    const char *subject; // what a warning starts with, such as "--x a.csv"
    rgd_content content;
} rgd_reading;

// The content decides the format. A message leaves naming the file to the caller. Must be released,
// whatever it returns.
rgd_status rgd_read_matrix(const char *path, const rgd_reading *reading, rgd_matrix *matrix,
                           rgd_error *error);

void rgd_matrix_release(rgd_matrix *matrix);

// Some rows have been copied elsewhere, so a mapped file's pages need not count as ours any more.
void rgd_matrix_done_with(const rgd_matrix *matrix, int64_t first, int64_t rows);
