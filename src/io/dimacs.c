#include "io/dimacs.h"

#include "base/error.h"
#include "io/input.h"
#include "io/printable.h"

#include <stdlib.h>
#include <string.h>

constexpr int MAX_COUNT = 1000000000;

typedef struct {
    rgd_lines lines;
    rgd_formula *formula;
    rgd_error *error;
    int64_t header_line, declared_clauses, capacity;
    rgd_clause clause; // the one being read
    int64_t clause_line;
} reader;

static char *next_word(char **line) {
    return strtok_r(nullptr, RGD_BLANKS, line);
}

// A number too long for 64 bits saturates, and so fails its range check.
static bool scan_integer(const char *word, int64_t *value) {
    char *end;
    *value = strtoll(word, &end, 10);
    return !*end;
}

static bool scan_count(const char *word, int64_t *count) {
    return word && scan_integer(word, count) && *count >= 0 && *count <= MAX_COUNT;
}

static bool is_word(const char *word, const char *expected) {
    return word && strcasecmp(word, expected) == 0;
}

static rgd_status read_header(reader *r, char *line) {
    if (!is_word(next_word(&line), "p") || !is_word(next_word(&line), "cnf") ||
        !scan_count(next_word(&line), &r->formula->variables) ||
        !scan_count(next_word(&line), &r->declared_clauses) || next_word(&line))
        return RGD_REFUSE(r->error,
                          "line %ld: expected the header 'p cnf VARIABLES CLAUSES', with counts "
                          "up to %d; a comment starts with c",
                          r->lines.number, MAX_COUNT);
    r->header_line = r->lines.number;
    return RGD_OK;
}

static rgd_status add_literal(reader *r, int32_t literal) {
    rgd_clause *clause = &r->clause;
    for (int i = 0; i < clause->count; i++)
        if (clause->literals[i] == literal)
            return RGD_OK;
    if (clause->count == RGD_MAX_LITERALS)
        return RGD_REFUSE(r->error,
                          "line %ld: clause %ld has more than three literals: convert the formula "
                          "to 3SAT, or add a missing 0",
                          r->clause_line, r->formula->clause_count + 1);
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a count is never negative
    clause->literals[clause->count++] = literal;
    return RGD_OK;
}

static rgd_status read_word(reader *r, const char *word) {
    rgd_formula *formula = r->formula;
    int64_t literal;
    if (!scan_integer(word, &literal))
        return RGD_REFUSE(r->error, "line %ld: '%s' is not a literal: write whole numbers",
                          r->lines.number, rgd_excerpt(word, strlen(word)).text);
    if (literal < -formula->variables || literal > formula->variables)
        return RGD_REFUSE(r->error,
                          "line %ld: literal %s is out of range: the header declares %ld "
                          "variables",
                          r->lines.number, rgd_excerpt(word, strlen(word)).text,
                          formula->variables);
    if (formula->clause_count == r->declared_clauses)
        return RGD_REFUSE(r->error,
                          "line %ld: more clauses than the %ld that line %ld declares: correct "
                          "the count",
                          r->lines.number, r->declared_clauses, r->header_line);
    if (r->clause.count == 0)
        r->clause_line = r->lines.number;
    if (literal != 0)
        return add_literal(r, (int32_t)literal);
    RGD_TRY(rgd_reserve(&formula->clauses, &r->capacity, formula->clause_count + 1,
                        sizeof r->clause, r->error));
    formula->clauses[formula->clause_count++] = r->clause;
    r->clause = (rgd_clause){};
    return RGD_OK;
}

static rgd_status read_lines(reader *r) {
    for (;;) {
        RGD_TRY(rgd_next_line(&r->lines, r->error));
        char *line = r->lines.text;
        if (!line)
            break;
        line[r->lines.length] = '\0';
        line += strspn(line, RGD_BLANKS);
        if (*line == '%') // the SATLIB sets end with a % and a 0 that is no clause
            break;
        if (!*line || *line == 'c' || *line == 'C')
            continue;
        if (!r->header_line) {
            RGD_TRY(read_header(r, line));
            continue;
        }
        for (const char *word; (word = next_word(&line));)
            RGD_TRY(read_word(r, word));
    }
    if (!r->header_line)
        return RGD_REFUSE(r->error,
                          "line %ld: the formula ends before its header, 'p cnf VARIABLES CLAUSES'",
                          r->lines.number);
    if (r->clause.count > 0)
        return RGD_REFUSE(r->error,
                          "line %ld: the last clause does not end with 0: add it, unless the file "
                          "was cut short",
                          r->clause_line);
    if (r->formula->clause_count < r->declared_clauses)
        return RGD_REFUSE(r->error,
                          "line %ld: the header declares %ld clauses, but the formula ends on line "
                          "%ld after %ld: correct the count",
                          r->header_line, r->declared_clauses, r->lines.number,
                          r->formula->clause_count);
    return RGD_OK;
}

rgd_status rgd_read_dimacs(const char *path, rgd_formula *formula, rgd_error *error) {
    *formula = (rgd_formula){};
    rgd_error reason;
    reader r = {.formula = formula, .error = &reason};
    rgd_status status = rgd_open_input(path, &r.lines.file, &reason);
    if (status == RGD_OK) {
        status = read_lines(&r);
        fclose(r.lines.file);
    }
    free(r.lines.buffer);
    return status == RGD_OK ? RGD_OK : RGD_FAIL(error, status, "%.200s: %s", path, reason.message);
}
