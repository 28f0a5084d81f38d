// From 3SAT through Equal-3SAT and splitting by 2 to splitting by k, and from a split back.
//
// With n variables after padding, variable v has the elements 2(v - 1) and, negated, 2(v - 1) + 1.
// Element 2n stands for "false". Each colour past the second adds one element after it.
#pragma once

#include "io/dimacs.h"
#include "study/hardness/splitting.h"

// The variables of the Equal-3SAT formula, and so also its clauses.
int64_t rgd_padded_count(const rgd_formula *formula);

// Allocates nothing, so sizes can be judged first.
rgd_splitting_size rgd_reduced_size(const rgd_formula *formula, int64_t colours);

// The instance can be split exactly when the formula can be satisfied. It must be released,
// whatever this returns.
rgd_status rgd_reduce(const rgd_formula *formula, int64_t colours, rgd_splitting *instance,
                      rgd_error *error);

// Whether a literal is true in the assignment that a colouring stands for.
bool rgd_is_true(const rgd_formula *formula, const int64_t *colours, int64_t literal);

// The formula's clauses that this assignment leaves false.
int64_t rgd_count_unsatisfied(const rgd_formula *formula, const int64_t *colours);
