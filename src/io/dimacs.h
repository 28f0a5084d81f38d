// 3SAT formulas in DIMACS CNF form.
#pragma once

#include <relugd/relugd.h>

constexpr int RGD_MAX_LITERALS = 3;

// Literal v is variable v, counted from 1, and -v is its negation. None is there twice.
typedef struct {
    int count;
    int32_t literals[RGD_MAX_LITERALS];
} rgd_clause;

typedef struct {
    int64_t variables, clause_count;
    rgd_clause *clauses;
} rgd_formula;

// The caller frees formula->clauses, whatever it returns.
rgd_status rgd_read_dimacs(const char *path, rgd_formula *formula, rgd_error *error);
