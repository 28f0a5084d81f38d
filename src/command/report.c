#include "command/report.h"

#include "base/error.h"
#include "base/portable.h"
#include "io/output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

rgd_report *rgd_report_create() {
    rgd_report *report = calloc(1, sizeof *report);
    if (!report)
        return nullptr;
    report->holds = true;
    report->json = json_object();
    report->prose = open_memstream(&report->text, &report->text_length);
    if (report->json && report->prose)
        return report;
    rgd_report_destroy(report);
    return nullptr;
}

void rgd_report_destroy(rgd_report *report) {
    if (!report)
        return;
    if (report->prose)
        fclose(report->prose);
    json_decref(report->json);
    for (int i = 0; i < RGD_LENGTH(report->arrays); i++)
        free(report->arrays[i].values);
    for (int i = 0; i < RGD_LENGTH(report->files); i++) {
        if (report->files[i].stream)
            fclose(report->files[i].stream);
        free(report->files[i].text);
    }
    free((void *)report->x.values);
    free((void *)report->y.values);
    free(report->runs);
    free(report->json_text);
    free(report->text);
    free(report);
}

void rgd_report_put(rgd_report *report, const char *key, json_t *value) {
    json_object_set_new(report->json, key, value);
}

double *rgd_report_add_array(rgd_report *report, const char *name, int64_t count) {
    rgd_named_array *array = report->arrays;
    while (array->name)
        array++;
    *array = (rgd_named_array){name, malloc((size_t)count * sizeof(double)), (size_t)count};
    return array->values;
}

FILE *rgd_report_add_file(rgd_report *report, const char *name) {
    rgd_kept_file *file = report->files;
    while (file->stream)
        file++;
    file->name = name;
    file->stream = open_memstream(&file->text, &file->length);
    return file->stream;
}

rgd_status rgd_report_seal(rgd_report *report, rgd_error *error) {
    for (int i = 0; i < RGD_LENGTH(report->files); i++) {
        FILE *stream = report->files[i].stream;
        if (stream && (fflush(stream) != 0 || ferror(stream)))
            return RGD_NO_MEMORY(error);
    }
    if (!report->json_text)
        report->json_text = json_dumps(report->json, JSON_INDENT(2));
    return report->json_text && fflush(report->prose) == 0 ? RGD_OK : RGD_NO_MEMORY(error);
}

rgd_status rgd_report_save(rgd_report *report, const char *folder, rgd_error *error) {
    RGD_TRY(rgd_report_seal(report, error));
    rgd_file file;
    RGD_TRY(rgd_file_begin(&file, folder, "summary.json", error));
    fprintf(file.stream, "%s\n", report->json_text);
    return rgd_file_commit(&file, error);
}

const char *rgd_report_text(const rgd_report *report) {
    return report->text;
}

const char *rgd_report_json(const rgd_report *report) {
    return report->json_text;
}

bool rgd_report_holds(const rgd_report *report) {
    return report->holds;
}

const rgd_run *rgd_report_runs(const rgd_report *report, size_t *count) {
    if (count)
        *count = report->run_count;
    return report->runs;
}

const double *rgd_report_array(const rgd_report *report, const char *name, size_t *count) {
    rgd_named_array found = {};
    for (int i = 0; i < RGD_LENGTH(report->arrays); i++)
        if (report->arrays[i].name && strcmp(report->arrays[i].name, name) == 0)
            found = report->arrays[i];
    if (count)
        *count = found.count;
    return found.values;
}

const char *rgd_report_file(const rgd_report *report, const char *name) {
    for (int i = 0; i < RGD_LENGTH(report->files); i++)
        if (report->files[i].stream && strcmp(report->files[i].name, name) == 0)
            return report->files[i].text;
    return nullptr;
}

const rgd_array *rgd_report_samples(const rgd_report *report, const char *name) {
    if (!report->x.values)
        return nullptr;
    return strcmp(name, "x") == 0 ? &report->x : strcmp(name, "y") == 0 ? &report->y : nullptr;
}

double rgd_report_number(const rgd_report *report, const char *name) {
    const json_t *value = json_object_get(report->json, name);
    return json_is_number(value) ? json_number_value(value) : NAN;
}
