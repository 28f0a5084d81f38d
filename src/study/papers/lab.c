#include "study/papers/lab.h"

#include "io/json.h"

#include <stdarg.h>
#include <string.h>

rgd_lab rgd_lab_open(double premise, rgd_device device, int threads, const rgd_observer *observer,
                     rgd_error *error) {
    return (rgd_lab){premise, device, threads, observer, error, json_array(), json_array(), true};
}

void rgd_lab_close(rgd_lab *lab) {
    json_decref(lab->findings);
    json_decref(lab->notes);
    rgd_table_release(&lab->table);
}

void rgd_find(rgd_lab *lab, rgd_finding finding) {
    static const char *const RELATIONS[] = {
        [RGD_AT_LEAST] = "at least", [RGD_AT_MOST] = "at most", [RGD_WITHIN] = "within"};
    const double excess = finding.measured - finding.predicted;
    const bool holds = finding.relation == RGD_AT_LEAST  ? excess >= 0
                       : finding.relation == RGD_AT_MOST ? excess <= 0
                                                         : fabs(excess) <= finding.tolerance;
    lab->holds &= holds || finding.as_printed;
    json_array_append_new(
        lab->findings,
        json_pack("{ss ss so so so sb sb}", "claim", finding.claim, "relation",
                  RELATIONS[finding.relation], "predicted", rgd_json_number(finding.predicted),
                  "tolerance",
                  rgd_json_number(finding.relation == RGD_WITHIN ? finding.tolerance : NAN),
                  "measured", rgd_json_number(finding.measured), "as_printed", finding.as_printed,
                  "holds", holds));
}

void rgd_remark(rgd_lab *lab, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(lab->notes, json_vsprintf(format, arguments));
    va_end(arguments);
}

static rgd_status set_words(rgd_settings *settings, char *words, rgd_error *error) {
    for (char *word; (word = strtok_r(words, " ", &words));) {
        const char *name = strsep(&word, "=");
        RGD_TRY(rgd_set(settings, name, word ? word : "true", error));
    }
    return RGD_OK;
}

rgd_status rgd_setup_open(rgd_setup *setup, const rgd_lab *lab, const double *teacher, int64_t dim,
                          const char *options, ...) {
    *setup = (rgd_setup){.settings = rgd_settings_create()};
    rgd_settings *s = setup->settings;
    if (!s)
        return RGD_NO_MEMORY(lab->error);
    char words[512];
    va_list arguments;
    va_start(arguments, options);
    vsnprintf(words, sizeof words, options, arguments);
    va_end(arguments);
    s->threads = lab->threads;
    RGD_TRY(set_words(s, words, lab->error));
    if (teacher)
        RGD_TRY(rgd_set_vector(s, "teacher", teacher, (size_t)dim, lab->error));
    if (s->source != RGD_SOURCE_POPULATION)
        s->device = (int)lab->device;

    RGD_TRY(rgd_problem_resolve(&setup->problem, s, lab->error));
    RGD_TRY(rgd_backend_open(rgd_engine_of(s), nullptr, &setup->backend, lab->error));
    RGD_TRY(rgd_problem_adopt_engine(&setup->problem, &setup->backend->engine, lab->error));
    return rgd_open_source(&setup->problem, setup->backend, nullptr, &setup->source, lab->error);
}

void rgd_setup_close(rgd_setup *setup) {
    rgd_source_destroy(setup->source);
    rgd_backend_close(setup->backend);
    rgd_problem_release(&setup->problem);
    rgd_settings_destroy(setup->settings);
    *setup = (rgd_setup){};
}
