#include "study/hardness/chain.h"

#include "base/error.h"
#include "base/portable.h"

// Each round of padding closes the gap by one, and adds one to the greater count.
int64_t rgd_padded_count(const rgd_formula *formula) {
    return 2 * rgd_max(formula->variables, formula->clause_count) -
           rgd_min(formula->variables, formula->clause_count);
}

static int64_t element_of(int64_t literal) {
    return literal > 0 ? 2 * literal - 2 : -2 * literal - 1;
}

static int64_t false_element(const rgd_formula *formula) {
    return 2 * rgd_padded_count(formula);
}

rgd_splitting_size rgd_reduced_size(const rgd_formula *formula, int64_t colours) {
    const int64_t n = rgd_padded_count(formula), first = 2 * n + 1, added = colours - 2;
    return (rgd_splitting_size){colours, first + added,
                                2 * n + added * first + added * (added - 1) / 2};
}

// Split exactly when some literal differs in colour from "false".
static void add_clause(rgd_splitting *instance, const rgd_formula *formula, rgd_clause clause) {
    int64_t members[RGD_MAX_LITERALS + 1] = {false_element(formula)};
    for (int i = 0; i < clause.count; i++)
        members[i + 1] = element_of(clause.literals[i]);
    rgd_add_subset(instance, members, clause.count + 1);
}

// Clauses on new variables, which can always be satisfied, until the two counts agree.
static void add_padding(rgd_splitting *instance, const rgd_formula *formula) {
    int32_t variables = (int32_t)formula->variables;
    int64_t clauses = formula->clause_count;
    for (; variables < clauses; variables += 2, clauses++)
        add_clause(instance, formula, (rgd_clause){2, {variables + 1, variables + 2}});
    for (; variables > clauses; variables++, clauses += 2)
        for (int copy = 0; copy < 2; copy++)
            add_clause(instance, formula, (rgd_clause){1, {variables + 1}});
}

rgd_status rgd_reduce(const rgd_formula *formula, int64_t colours, rgd_splitting *instance,
                      rgd_error *error) {
    const rgd_splitting_size size = rgd_reduced_size(formula, colours);
    RGD_TRY(rgd_splitting_reserve(instance, size, size.subsets * (RGD_MAX_LITERALS + 1), error));
    for (int64_t variable = 1; variable <= rgd_padded_count(formula); variable++)
        rgd_add_subset(instance, (int64_t[]){element_of(variable), element_of(-variable)}, 2);
    for (int64_t i = 0; i < formula->clause_count; i++)
        add_clause(instance, formula, formula->clauses[i]);
    add_padding(instance, formula);
    // An element that is paired with all before it uses up a colour.
    for (int64_t added = false_element(formula) + 1; added < size.elements; added++)
        for (int64_t old = 0; old < added; old++)
            rgd_add_subset(instance, (int64_t[]){old, added}, 2);
    return RGD_OK;
}

// A negation is read from its variable, so that even an invalid split gives an assignment.
bool rgd_is_true(const rgd_formula *formula, const int64_t *colours, int64_t literal) {
    const int64_t variable = literal > 0 ? literal : -literal;
    return (colours[element_of(variable)] != colours[false_element(formula)]) == (literal > 0);
}

int64_t rgd_count_unsatisfied(const rgd_formula *formula, const int64_t *colours) {
    int64_t unsatisfied = 0;
    for (int64_t c = 0; c < formula->clause_count; c++) {
        const rgd_clause *clause = &formula->clauses[c];
        bool satisfied = false;
        for (int i = 0; i < clause->count; i++)
            satisfied |= rgd_is_true(formula, colours, clause->literals[i]);
        unsatisfied += !satisfied;
    }
    return unsatisfied;
}
