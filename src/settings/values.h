// The kinds of value that an option can have, and how each is read from text.
#pragma once

#include "io/user_data.h"
#include "model/model.h"

#include <jansson.h>

typedef struct {
    double count;
    bool per_dim; // written as "8d"
} rgd_sample_count;

typedef enum {
    RGD_UNSET,
    RGD_LISTED,
    RGD_SPHERE,
    RGD_CUBE,
    RGD_NORMAL,
    RGD_UNIFORM,
    RGD_ORTHONORMAL
} rgd_vector_form;

typedef struct {
    rgd_vector_form form;
    double a, b; // a law's parameters
    double *values;
    int64_t count; // of all the values
    int64_t rows;  // one for each unit; a single row or column is 1
} rgd_vector;

// One number for all the units, unless there is one for each.
typedef struct {
    double all;
    rgd_vector each;
} rgd_per_unit;

constexpr int RGD_MAX_TEXTS = 8;

// An option that may be repeated.
typedef struct {
    char *at[RGD_MAX_TEXTS];
    int count;
} rgd_texts;

typedef int64_t rgd_COUNT;
typedef rgd_sample_count rgd_SAMPLES;
typedef double rgd_REAL; // NaN where it does not apply
typedef double rgd_BYTES;
typedef bool rgd_FLAG;
typedef int rgd_CHOICE; // its place among the choices
typedef rgd_vector rgd_VECTOR;
typedef rgd_per_unit rgd_PER_UNIT;
typedef rgd_activation rgd_ACTIVATION;
typedef char *rgd_PATH;
typedef rgd_origin rgd_ARRAY;
typedef rgd_texts rgd_TEXTS;

typedef struct rgd_option_row rgd_option_row;

typedef struct {
    // Leaves the field alone on failure. The message goes on from "--name value: ".
    rgd_status (*parse)(const rgd_option_row *row, const char *text, void *field, rgd_error *error);
    json_t *(*echo)(const rgd_option_row *row, const void *field);
    void (*release)(void *field); // optional
} rgd_kind;

extern const rgd_kind rgd_COUNT_kind, rgd_SAMPLES_kind, rgd_REAL_kind, rgd_BYTES_kind,
    rgd_FLAG_kind, rgd_CHOICE_kind, rgd_VECTOR_kind, rgd_PER_UNIT_kind, rgd_ACTIVATION_kind,
    rgd_PATH_kind, rgd_ARRAY_kind, rgd_TEXTS_kind;

struct rgd_option_row {
    rgd_option option;
    const rgd_kind *kind;
    double least, most;
    size_t size;
    size_t field, given; // offsets into the settings
};

// Replaces a vector by a copy of the values.
rgd_status rgd_vector_assign(rgd_vector *vector, const double *values, int64_t count,
                             rgd_error *error);

// The same, from an array in host memory that has a row for each unit.
rgd_status rgd_vector_assign_array(rgd_vector *vector, const rgd_array *array, rgd_error *error);

// As it is written in an option.
typedef struct {
    char text[40];
} rgd_activation_name;
rgd_activation_name rgd_name_activation(rgd_activation activation);

// Reads a finite number, and returns what follows it and its trailing spaces; null if there is
// none.
const char *rgd_scan_number(const char *text, double *number);
