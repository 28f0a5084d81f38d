// A formula as a training set, and a filter as an assignment.
#include "base/machine.h"
#include "command/job.h"
#include "descent/estimate.h"
#include "io/json.h"
#include "io/npy.h"
#include "io/output.h"
#include "study/hardness/chain.h"
#include "study/hardness/training_set.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    rgd_job *job;
    rgd_formula formula;
    rgd_splitting instance;
    int64_t *colours;
} reduction;

static rgd_status check_options(const rgd_settings *s, rgd_error *error) {
    if (!s->formula)
        return RGD_REFUSE(error, "hardness needs a formula: name a DIMACS file");
    if (s->patches < 2)
        return RGD_REFUSE(error, "one colour splits nothing: give --patches 2 or more");
    if (s->force && !s->out)
        return RGD_REFUSE(error, "--force has nothing to replace: add --out");
    if (s->given.decode && s->decode.form != RGD_LISTED)
        return RGD_REFUSE(error, "--decode needs a filter, not a law: give a comma list or a file");
    return RGD_OK;
}

static rgd_status check_size(const rgd_settings *s, rgd_splitting_size size, rgd_error *error) {
    static const char *const FILES[] = {"x.npy", "y.npy", nullptr};
    const rgd_training_set set = rgd_training_set_shape(size);
    if (s->given.decode && s->decode.count != set.model.dim)
        return RGD_REFUSE(error,
                          "--decode has %ld entries, but this formula's filter has %ld (%ld "
                          "patches by %ld elements): check the file and --patches",
                          s->decode.count, set.model.dim, size.colours, size.elements);
    const double bytes = rgd_training_set_bytes(size), room = rgd_host_memory();
    const double needed = s->given.decode ? 2 * bytes : bytes; // the back end takes a copy
    if (needed > room)
        return RGD_REFUSE(error,
                          "%ld samples for a filter of %ld entries need %s, but the free memory "
                          "is %s: use a smaller formula%s",
                          set.rows, set.model.dim, rgd_size(needed).text, rgd_size(room).text,
                          size.colours > 2 ? " or fewer --patches" : "");
    return s->out ? rgd_prepare_folder(s->out, FILES, bytes, s->force, error) : RGD_OK;
}

static void report_formula(rgd_report *report, const char *key, const char *title,
                           int64_t variables, int64_t clauses) {
    fprintf(report->prose, "%-16s %ld variables, %ld clauses\n", title, variables, clauses);
    rgd_report_put(
        report, key,
        json_pack("{sI sI}", "variables", (json_int_t)variables, "clauses", (json_int_t)clauses));
}

static void report_splitting(rgd_report *report, const char *key, rgd_splitting_size size,
                             bool in_prose) {
    if (in_prose)
        fprintf(report->prose, "splitting by %-3ld %ld elements, %ld subsets\n", size.colours,
                size.elements, size.subsets);
    rgd_report_put(report, key,
                   json_pack("{sI sI sI}", "colours", (json_int_t)size.colours, "elements",
                             (json_int_t)size.elements, "subsets", (json_int_t)size.subsets));
}

static void report_stages(const reduction *r) {
    rgd_report *report = r->job->report;
    const rgd_splitting_size size = r->instance.size;
    const int64_t padded = rgd_padded_count(&r->formula);
    report_formula(report, "formula", "3SAT", r->formula.variables, r->formula.clause_count);
    report_formula(report, "equal_3sat", "Equal-3SAT", padded, padded);
    report_splitting(report, "splitting_by_2", rgd_reduced_size(&r->formula, 2), true);
    report_splitting(report, "splitting_by_k", size, size.colours > 2);

    const rgd_training_set set = rgd_training_set_shape(size);
    const int64_t length = rgd_input_length(&set.model);
    const double bytes = rgd_training_set_bytes(size), threshold = rgd_loss_threshold(size);
    fprintf(report->prose,
            "training set     %ld samples of %ld entries (%s); dim %ld, %ld patches, no overlap\n"
            "A filter with a loss below %.6g exists exactly if the formula is satisfiable.\n",
            set.rows, length, rgd_size(bytes).text, set.model.dim, set.model.patches, threshold);
    rgd_report_put(report, "training_set",
                   json_pack("{sI sI sI sI sI sI}", "samples", (json_int_t)set.rows, "input_length",
                             (json_int_t)length, "dim", (json_int_t)set.model.dim, "patches",
                             (json_int_t)set.model.patches, "stride", (json_int_t)set.model.stride,
                             "bytes", (json_int_t)bytes));
    rgd_report_put(report, "threshold", json_real(threshold));
}

static rgd_status write_set(const reduction *r) {
    const char *folder = r->job->given->out;
    rgd_error *error = r->job->error;
    rgd_training_set set;
    rgd_status status = rgd_training_set_build(&r->instance, &set, error);
    const rgd_shape inputs = {2, {set.rows, rgd_input_length(&set.model)}};
    if (status == RGD_OK)
        status = rgd_save_npy(folder, "x.npy", set.x, inputs, error);
    if (status == RGD_OK)
        status = rgd_save_npy(folder, "y.npy", set.y, (rgd_shape){1, {set.rows}}, error);
    rgd_training_set_release(&set);
    fprintf(r->job->report->prose, "Wrote x.npy and y.npy to %s\n", folder);
    return status;
}

static rgd_status measure_loss(const reduction *r, const rgd_vector *filter, double *loss) {
    rgd_job *job = r->job;
    RGD_TRY(rgd_splitting_source(job->backend, &r->instance, false, &job->source, job->error));
    const int64_t length = rgd_column_length(&job->source->model);
    double *point = calloc(2 * (size_t)length, sizeof *point); // the gradient follows it
    if (!point)
        return RGD_NO_MEMORY(job->error);
    memcpy(point, filter->values, (size_t)filter->count * sizeof *point);
    rgd_estimate estimate = {};
    const rgd_status status =
        rgd_estimate_at(job->source, point, point + length, &estimate, job->error);
    free(point);
    *loss = estimate.loss;
    return status;
}

static void report_decoding(const reduction *r, double loss) {
    rgd_report *report = r->job->report;
    const rgd_splitting_size size = r->instance.size;
    const bool below = loss < rgd_loss_threshold(size);
    const int64_t unsplit = rgd_count_unsplit(&r->instance, r->colours);
    const int64_t unsatisfied = rgd_count_unsatisfied(&r->formula, r->colours);
    json_t *split = json_array(), *assignment = json_array();

    fprintf(report->prose, "\nloss             %.6g, %s the threshold\nsplit           ", loss,
            below ? "below" : "not below");
    for (int64_t i = 0; i < size.elements; i++) {
        fprintf(report->prose, " %ld", r->colours[i]);
        json_array_append_new(split, json_integer(r->colours[i]));
    }
    fputs("\nassignment      ", report->prose);
    for (int64_t variable = 1; variable <= r->formula.variables; variable++) {
        const int64_t literal =
            rgd_is_true(&r->formula, r->colours, variable) ? variable : -variable;
        fprintf(report->prose, " %ld", literal);
        json_array_append_new(assignment, json_integer(literal));
    }
    fprintf(report->prose,
            "\nThe split is %s: it splits %ld of %ld subsets.\n"
            "The assignment %s the formula: %ld of %ld clauses are true.\n",
            unsplit ? "not valid" : "valid", size.subsets - unsplit, size.subsets,
            unsatisfied ? "does not satisfy" : "satisfies", r->formula.clause_count - unsatisfied,
            r->formula.clause_count);
    report->holds = unsatisfied == 0;
    rgd_report_put(report, "decoded",
                   json_pack("{so sb so sb sI so sb sI}", "loss", rgd_json_number(loss),
                             "below_threshold", below, "split", split, "valid", unsplit == 0,
                             "unsplit_subsets", (json_int_t)unsplit, "assignment", assignment,
                             "satisfies", unsatisfied == 0, "unsatisfied_clauses",
                             (json_int_t)unsatisfied));
}

static rgd_status decode(reduction *r, const rgd_vector *filter) {
    double loss;
    RGD_TRY(measure_loss(r, filter, &loss));
    r->colours = malloc((size_t)r->instance.size.elements * sizeof *r->colours);
    if (!r->colours)
        return RGD_NO_MEMORY(r->job->error);
    rgd_decode_filter(r->instance.size, filter->values, r->colours);
    report_decoding(r, loss);
    return RGD_OK;
}

static rgd_status run_chain(reduction *r, const rgd_settings *s) {
    rgd_job *job = r->job;
    RGD_TRY(check_options(s, job->error));
    RGD_TRY(rgd_read_dimacs(s->formula, &r->formula, job->error));
    RGD_TRY(check_size(s, rgd_reduced_size(&r->formula, s->patches), job->error));
    // One pass cannot repay starting a GPU, and the threshold is too small for f32.
    const rgd_engine engine = {.device = RGD_DEVICE_CPU, .precision = RGD_F64};
    RGD_TRY(rgd_backend_open(engine, job->observer, &job->backend, job->error));
    RGD_TRY(rgd_reduce(&r->formula, s->patches, &r->instance, job->error));
    report_stages(r);
    if (s->out)
        RGD_TRY(write_set(r));
    if (s->given.decode)
        RGD_TRY(decode(r, &s->decode));
    rgd_job_describe(job);
    return RGD_OK;
}

static rgd_status hardness(rgd_job *job) {
    rgd_settings *s = &job->problem.settings;
    *s = *job->given;
    if (!s->given.patches)
        s->patches = 2;
    reduction r = {.job = job};
    const rgd_status status = run_chain(&r, s);
    free(r.formula.clauses);
    rgd_splitting_release(&r.instance);
    free(r.colours);
    return status;
}

RGD_DEFINE_COMMAND(hardness, RGD_HARDNESS, hardness)
