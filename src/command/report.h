#pragma once

#include <relugd/relugd.h>

#include <jansson.h>

#include <stdio.h>

typedef struct {
    const char *name;
    double *values;
    size_t count;
} rgd_named_array;

typedef struct {
    const char *name;
    FILE *stream;
    char *text;
    size_t length;
} rgd_kept_file;

// A command fills `json` and writes to `prose`; sealing turns both into strings.
struct rgd_report {
    json_t *json;
    FILE *prose;
    bool holds;
    rgd_run *runs;
    size_t run_count;
    rgd_named_array arrays[8];
    rgd_kept_file files[4];
    rgd_array x, y; // the report frees their values

    char *json_text, *text;
    size_t text_length;
};

rgd_report *rgd_report_create();

// Adds a key to the JSON object, and takes over the value.
void rgd_report_put(rgd_report *report, const char *key, json_t *value);

// Room for a named array, which the report owns. Null when out of memory.
double *rgd_report_add_array(rgd_report *report, const char *name, int64_t count);

// A stream to write a named file to, which the report owns. Null when out of memory.
FILE *rgd_report_add_file(rgd_report *report, const char *name);

// Nothing may be added after this. It may be called twice.
rgd_status rgd_report_seal(rgd_report *report, rgd_error *error);

// Seals the report, and writes its JSON to summary.json.
rgd_status rgd_report_save(rgd_report *report, const char *folder, rgd_error *error);
