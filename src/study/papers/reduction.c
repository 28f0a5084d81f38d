// Proposition 4.1 of Brutzkus and Globerson: small random formulas, taken through the whole chain.
#include "study/papers/lab.h"

#include "base/observer.h"
#include "random/philox.h"
#include "study/hardness/chain.h"
#include "study/hardness/training_set.h"

#include <stdlib.h>

constexpr int FORMULAS = 120;
constexpr int MAX_VARIABLES = 4;
constexpr int MAX_CLAUSES = 6;
constexpr int MAX_COLOURS = 4;
constexpr int STARTS = 8;
constexpr int MAX_ELEMENTS = 4 * MAX_CLAUSES + MAX_COLOURS;
constexpr int STEPS = 300;
enum { FORMULA, COLOURS, LOSS_IF_SATISFIABLE, LOSS_IF_NOT, THRESHOLD }; // losses are in thresholds

typedef struct {
    rgd_lab *lab;
    rgd_setup setup;
    int satisfiable, mismatches, oversized, planted_misses, below, wrong_decodings, false_fits;
} tally;

static rgd_formula draw_formula(int index, rgd_clause clauses[MAX_CLAUSES]) {
    double draws[2 + MAX_CLAUSES * (2 + RGD_MAX_LITERALS)], *next = draws;
    rgd_draw_uniform_row(&(rgd_law){.seed = 41, .length = RGD_LENGTH(draws)}, index, draws);
    const int variables = 1 + (int)(*next++ * MAX_VARIABLES);
    const int count = 1 + (int)(*next++ * MAX_CLAUSES);
    for (rgd_clause *clause = clauses; clause < clauses + count; clause++) {
        clause->count = 1 + (int)(*next++ * (double)rgd_min(variables, RGD_MAX_LITERALS));
        const int first = (int)(*next++ * variables);
        for (int i = 0; i < clause->count; i++)
            clause->literals[i] = (1 + (first + i) % variables) * (*next++ < 0.5 ? 1 : -1);
    }
    return (rgd_formula){variables, count, clauses};
}

// By the truth table, which owes nothing to the reduction.
static bool is_satisfiable(const rgd_formula *formula) {
    for (int truths = 0; truths < 1 << formula->variables; truths++) {
        bool all = true;
        for (int64_t c = 0; c < formula->clause_count; c++) {
            bool any = false;
            for (int i = 0; i < formula->clauses[c].count; i++) {
                const int literal = formula->clauses[c].literals[i];
                any |= (truths >> (abs(literal) - 1) & 1) == (literal > 0);
            }
            all &= any;
        }
        if (all)
            return true;
    }
    return false;
}

// Random starts. The first is the filter of a split if there is one; if not, it is the point that
// fits any instance once a bias is allowed.
static void place_starts(const rgd_model *model, rgd_splitting_size size, const int64_t *split,
                         double *points) {
    const rgd_law law = {.seed = 41, .stream = RGD_START_STREAM, .length = model->dim};
    for (int run = 1; run < STARTS; run++)
        rgd_draw_uniform_row(&law, run, points + run * rgd_column_length(model));
    if (split) {
        rgd_encode_split(size, split, points);
        return;
    }
    for (int64_t i = 0; i < model->dim; i++)
        points[i] = -1 / (double)size.colours;
    points[rgd_slot(model, RGD_BIAS)] = model->bias ? 2 / (double)size.colours : 0;
}

static rgd_status try_filters(tally *t, int index, const rgd_formula *formula,
                              const rgd_splitting *instance, rgd_source *source, double *points) {
    const rgd_splitting_size size = instance->size;
    const bool satisfiable = is_satisfiable(formula);
    int64_t colours[MAX_ELEMENTS];
    const bool splits = rgd_search_split(instance, colours);
    t->satisfiable += satisfiable;
    t->mismatches += splits != satisfiable;
    t->oversized += size.subsets > (size.colours - 1) * size.elements;

    place_starts(&source->model, size, splits ? colours : nullptr, points);
    const rgd_method method = {.step = 2 * (double)size.colours, .max_steps = STEPS};
    rgd_run_state states[STARTS];
    RGD_TRY(rgd_descend(source, &method, STARTS, points, states, nullptr, t->lab->error));
    t->planted_misses += splits && !(states[0].first_loss < 1e-30);
    for (int run = splits; run < STARTS; run++) {
        const double loss = states[run].loss / rgd_loss_threshold(size);
        rgd_decode_filter(size, points + run * rgd_column_length(&source->model), colours);
        const bool solves =
            rgd_count_unsplit(instance, colours) + rgd_count_unsatisfied(formula, colours) == 0;
        t->below += loss < 1;
        t->wrong_decodings += !(loss >= 1) && !solves;
        t->false_fits += !(loss >= 1) && !satisfiable;
        rgd_table_append(&t->lab->table,
                         (double[]){index, (double)size.colours, satisfiable ? loss : NAN,
                                    satisfiable ? NAN : loss, 1});
    }
    return RGD_OK;
}

static rgd_status try_formula(tally *t, int index) {
    rgd_error *error = t->lab->error;
    rgd_clause clauses[MAX_CLAUSES];
    const rgd_formula formula = draw_formula(index, clauses);
    rgd_splitting instance;
    rgd_source *source = nullptr;
    double *points = nullptr;
    rgd_status status = rgd_reduce(&formula, 2 + index % (MAX_COLOURS - 1), &instance, error);
    if (status == RGD_OK)
        status =
            rgd_splitting_source(t->setup.backend, &instance, t->lab->premise != 0, &source, error);
    if (status == RGD_OK) {
        points = calloc((size_t)(STARTS * rgd_column_length(&source->model)), sizeof *points);
        status = points ? try_filters(t, index, &formula, &instance, source, points)
                        : RGD_NO_MEMORY(error);
    }
    free(points);
    rgd_source_destroy(source);
    rgd_splitting_release(&instance);
    RGD_TRY(status);
    return rgd_advance(t->lab->observer, (rgd_progress){"reducing", index, FORMULAS, NAN}, error);
}

static void expect_none(rgd_lab *lab, const char *claim, int count) {
    rgd_find(lab, (rgd_finding){claim, RGD_AT_MOST, 0, count});
}

static rgd_status run(rgd_lab *lab) {
    lab->table = rgd_table_with("formula,patches,loss_if_satisfiable,loss_if_not,threshold");
    tally t = {.lab = lab};
    rgd_status status = rgd_setup_open(&t.setup, lab, nullptr, 0, "dim=1 samples=1 precision=f64");
    for (int index = 0; index < FORMULAS && status == RGD_OK; index++)
        status = try_formula(&t, index);
    rgd_setup_close(&t.setup);
    RGD_TRY(status);

    expect_none(lab, "formulas on which the truth table and the search for a split disagree",
                t.mismatches);
    expect_none(lab, "instances with more than (k - 1) d subsets", t.oversized);
    expect_none(lab, "valid splits whose filter has a loss", t.planted_misses);
    rgd_find(lab, (rgd_finding){"descents that end below the threshold 1/(8 k^5 d)", RGD_AT_LEAST,
                                1, t.below});
    expect_none(lab, "of those, filters that do not decode to a split and a solution",
                t.wrong_decodings);
    expect_none(lab, "of those, filters for an unsatisfiable formula", t.false_fits);
    rgd_remark(lab, "%d of the %d formulas are satisfiable; k is 2, 3 and 4 in turn.",
               t.satisfiable, FORMULAS);
    rgd_remark(lab, "The set is hard only without a bias: w = -1/k, b = 2/k fits every instance "
                    "whose subsets have two elements or more.");
    lab->figure = (rgd_figure){
        "Descent on the training sets of small formulas",
        {{"formula", "final loss / threshold", .log_y = true,
          .curves = {
              {"satisfiable", &lab->table, FORMULA, LOSS_IF_SATISFIABLE, .stroke = RGD_DOTS},
              {"unsatisfiable", &lab->table, FORMULA, LOSS_IF_NOT, .stroke = RGD_DOTS, .colour = 1},
              {"threshold", &lab->table, FORMULA, THRESHOLD, .stroke = RGD_DASHED, .colour = 2}}}}};
    return RGD_OK;
}

const rgd_experiment rgd_reduction_experiment = {
    "reduction",
    "a filter fits a formula's training set exactly if it is satisfiable (Prop 4.1)",
    "the ConvNet has a bias",
    0,
    1,
    run};
