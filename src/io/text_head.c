#include "io/text_head.h"

#include "base/error.h"

#include <string.h>

// Of a wide table, a few rows are enough.
constexpr int ENOUGH_BYTES = 1 << 18;
constexpr int RECORDS_PAST_ENOUGH = 3;

static bool continues_count(const rgd_records *r, int64_t index, int64_t numbers, double value) {
    const char *text = rgd_field(r, index);
    // pandas.concat names a last column of labels 0 again.
    const bool restarts = value == 0 && index == r->used - 1 && numbers >= 3;
    return !text[strspn(text, "0123456789")] && (value == (double)numbers || restarts);
}

static bool quotes_only_first(const rgd_records *r) {
    int64_t quotes = 0;
    for (int64_t i = 0; r->starts_quoted && i < r->lines.length; i++)
        quotes += r->lines.text[i] == '"';
    return quotes == 2;
}

static rgd_profile profile_of(const rgd_records *r) {
    rgd_profile p = {r->line, r->count, r->used, r->blank_line != 0, quotes_only_first(r)};
    p.counts_up = true;
    for (int64_t i = 0; i < r->used; i++) {
        rgd_decimal decimal = {};
        const rgd_cell_kind kind = rgd_classify_cell(rgd_field(r, i), &decimal);
        if (i == 0)
            p.first_kind = kind, p.first = decimal;
        p.leading_empty += kind == RGD_CELL_EMPTY && p.leading_empty == i;
        p.empty += kind == RGD_CELL_EMPTY;
        p.words += kind == RGD_CELL_WORD;
        p.digits += kind == RGD_CELL_NUMBER || kind == RGD_CELL_DIGITS;
        if (kind == RGD_CELL_NUMBER) {
            p.counts_up = p.counts_up && continues_count(r, i, p.numbers, decimal.value);
            p.marked += decimal.mark != 0;
            p.numbers++;
        }
    }
    p.counts_up &= p.numbers > 0 && p.leading_empty + p.numbers + p.words == p.used;
    p.no_pair = p.used == 1 && p.numbers == 1 && rgd_is_no_pair(rgd_field(r, 0));
    return p;
}

rgd_status rgd_survey_head(rgd_records *records, char separator, rgd_head *head, rgd_error *error) {
    *head = (rgd_head){separator};
    rgd_records_restart(records, separator);
    bool after_blank = false, among_numbers = false;
    for (int late = 0; head->count < RGD_HEAD_RECORDS && late < RECORDS_PAST_ENOUGH;) {
        rgd_error reason;
        const rgd_status status = rgd_next_record(records, &reason);
        // A quote may be open with this separator alone. If not, reading will meet it again.
        head->broken = status == RGD_BAD_INPUT && records->line;
        if (status != RGD_OK || !records->line)
            return status == RGD_OK || head->broken ? RGD_OK
                                                    : RGD_FAIL(error, status, "%s", reason.message);
        rgd_profile p = profile_of(records);
        p.after_blank |= after_blank;
        after_blank = p.used == 0;
        if (records->comment && !among_numbers)
            head->comment = p;
        if (records->comment || rgd_is_empty_row(records))
            continue;
        head->records[head->count++] = p;
        among_numbers |= p.numbers > 0;
        late += records->lines.next > ENOUGH_BYTES;
    }
    return RGD_OK;
}

typedef struct {
    int64_t digits, others, others_past_first;
} tally;

// Of the later half, since titles and headers may hold any character.
static tally tally_of(const rgd_head *head) {
    tally t = {.others = head->broken ? INT32_MAX : 0};
    for (int i = head->count > 1 ? (head->count + 1) / 2 : 0; i < head->count; i++) {
        const rgd_profile *p = &head->records[i];
        const int64_t others = p->used - p->digits - p->empty;
        const bool first_is_other = p->first_kind != RGD_CELL_EMPTY &&
                                    p->first_kind != RGD_CELL_NUMBER &&
                                    p->first_kind != RGD_CELL_DIGITS;
        t.digits += p->digits;
        t.others += others;
        t.others_past_first += others - first_is_other;
    }
    return t;
}

rgd_status rgd_survey_best(rgd_records *records, rgd_head *head, rgd_error *error) {
    // A tie goes to the earlier, so a single column counts as having semicolons.
    static const char SEPARATORS[] = {';', '\t', ',', RGD_BLANK_RUNS, 0};
    tally best = {-1};
    for (const char *separator = SEPARATORS; *separator; separator++) {
        if (*separator == RGD_BLANK_RUNS && head->separator == '\t' && !best.others_past_first)
            break; // the spaces are inside an index, such as a date and a time
        if (separator > SEPARATORS && !strchr(records->lines.buffer, *separator) &&
            !(*separator == RGD_BLANK_RUNS && head->separator == '\t'))
            continue;
        rgd_head trial;
        RGD_TRY(rgd_survey_head(records, *separator, &trial, error));
        const tally t = tally_of(&trial);
        if (t.digits > best.digits || (t.digits == best.digits && t.others < best.others))
            best = t, *head = trial;
    }
    return RGD_OK;
}
