#include "io/dimacs.h"

#include "base/error.h"
#include "base/portable.h"
#include "io/input.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_COUNT = 1000000000 };

typedef struct {
    rgd_text text;
    rgd_formula *formula;
    rgd_error *error;
    int64_t header_line, declared_clauses;
    rgd_clause clause; // the one being read
    int64_t clause_line;
} reader;

static char *next_word(char **line) {
    return strtok_r(NULL, RGD_BLANKS, line);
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
                          r->text.line, MAX_COUNT);
    r->header_line = r->text.line;
    // A clause takes two bytes or more, so a header cannot ask for more than the file could fill.
    const int64_t room = rgd_min(r->declared_clauses, r->text.length / 2) + 1;
    r->formula->clauses = malloc((size_t)room * sizeof(rgd_clause));
    return r->formula->clauses ? RGD_OK : RGD_NO_MEMORY(r->error);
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
    clause->literals[clause->count++] = literal;
    return RGD_OK;
}

static rgd_status read_word(reader *r, const char *word) {
    rgd_formula *formula = r->formula;
    int64_t literal;
    if (!scan_integer(word, &literal))
        return RGD_REFUSE(r->error, "line %ld: '%.40s' is not a literal: write whole numbers",
                          r->text.line, word);
    if (literal < -formula->variables || literal > formula->variables)
        return RGD_REFUSE(r->error,
                          "line %ld: literal %.40s is out of range: the header declares %ld "
                          "variables",
                          r->text.line, word, formula->variables);
    if (formula->clause_count == r->declared_clauses)
        return RGD_REFUSE(r->error,
                          "line %ld: more clauses than the %ld that line %ld declares: correct "
                          "the count",
                          r->text.line, r->declared_clauses, r->header_line);
    if (r->clause.count == 0)
        r->clause_line = r->text.line;
    if (literal != 0)
        return add_literal(r, (int32_t)literal);
    formula->clauses[formula->clause_count++] = r->clause;
    r->clause = (rgd_clause){0};
    return RGD_OK;
}

static rgd_status read_lines(reader *r) {
    // The SATLIB sets end with a % and a 0 that is no clause.
    for (char *line; (line = rgd_next_line(&r->text)) && *line != '%';) {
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
                          r->text.line);
    if (r->clause.count > 0)
        return RGD_REFUSE(r->error,
                          "line %ld: the last clause does not end with 0: add it, unless the file "
                          "was cut short",
                          r->clause_line);
    if (r->formula->clause_count < r->declared_clauses)
        return RGD_REFUSE(r->error,
                          "line %ld: the header declares %ld clauses, but the formula ends on line "
                          "%ld after %ld: correct the count",
                          r->header_line, r->declared_clauses, r->text.line,
                          r->formula->clause_count);
    return RGD_OK;
}

rgd_status rgd_read_dimacs(const char *path, rgd_formula *formula, rgd_error *error) {
    *formula = (rgd_formula){0};
    rgd_error reason;
    reader r = {.formula = formula, .error = &reason};
    FILE *file;
    rgd_status status = rgd_open_input(path, &file, &reason);
    if (status == RGD_OK) {
        status = rgd_read_text(file, &r.text, &reason);
        fclose(file);
    }
    if (status == RGD_OK)
        status = read_lines(&r);
    free(r.text.content);
    return status == RGD_OK ? RGD_OK : RGD_FAIL(error, status, "%.200s: %s", path, reason.message);
}
