// A line that could be a row of the table is taken for one, so that reading refuses it if it is
// damaged. Only words make a title or a header.
#include "io/text_layout.h"

#include "base/error.h"
#include "base/portable.h"
#include "io/text_head.h"

// No table of samples starts 0, 1, 2, ... for this long.
constexpr int SURELY_NAMES = 16;

// The commonest among the records that hold numbers, and of those the largest.
static int64_t usual_width(const rgd_head *head) {
    int64_t width = head->count > 0 ? head->records[head->count - 1].used : 0;
    for (int i = 0, most = 1; i < head->count; i++) {
        const int64_t used = head->records[i].used;
        int votes = 0;
        for (int j = 0; j < head->count; j++)
            votes += head->records[j].digits > 0 && head->records[j].used == used;
        if (votes > most || (votes == most && used > width))
            most = votes, width = used;
    }
    return rgd_max(width, 1);
}

static bool is_plain_names(const rgd_profile *p) {
    return p->words > 0 && p->numbers == 0;
}

// pandas numbers the columns that have no names, and writes every float with a mark.
static bool is_counting_names(const rgd_profile *p, const rgd_profile *next) {
    if (!p->counts_up)
        return false;
    if (p->leading_empty > 0)
        return next->first_kind != RGD_CELL_EMPTY && !next->first.mark &&
               (p->numbers >= 3 || next->first.value == 0);
    if (p->words > 0)
        return p->numbers >= 4 || (p->numbers >= 2 && next->marked >= p->numbers);
    return p->numbers >= SURELY_NAMES || (p->numbers >= 3 && next->marked >= p->numbers - 1);
}

static bool is_names(const rgd_head *head, int i) {
    const rgd_profile *p = &head->records[i];
    return is_plain_names(p) || (i + 1 < head->count && is_counting_names(p, p + 1));
}

static bool is_full_row(const rgd_profile *p, int64_t width) {
    const int64_t words_past_index = p->words - (p->first_kind == RGD_CELL_WORD);
    return p->used >= width && p->digits > 0 && p->digits >= words_past_index;
}

static bool is_title(const rgd_profile *p, int64_t width) {
    return p->words > 0 && (p->numbers == 0 || (p->first_kind == RGD_CELL_WORD &&
                                                p->words >= p->numbers && p->used != width));
}

// A spreadsheet pads a title with separators, so most of the columns must have names.
static bool spans(const rgd_profile *p, int64_t width) {
    return p->used == width || (p->used < width && p->count >= width && 2 * p->used > width);
}

// R's write.table starts each row with a name, for which its header has no field.
static bool is_above_row_names(const rgd_head *head, int header, int64_t width) {
    const rgd_profile *p = &head->records[header], *end = head->records + head->count;
    if (p->used != width - 1 || p->count != p->used || p + 1 == end)
        return false;
    // Without quotes, one name may be a title, and one row a damaged one.
    bool quoted = true, named = width > 2 && p + 2 < end, numbered = named;
    const double start = p[1].first.value != 0; // R counts from 1, and pandas from 0
    for (const rgd_profile *row = p + 1; row < end; row++) {
        quoted &= row->only_first_quoted && !row->first.mark;
        named &= row->first_kind == RGD_CELL_WORD;
        numbered &= row->first_kind == RGD_CELL_NUMBER && !row->first.mark &&
                    row->first.value == start + (double)(row - p - 1);
    }
    return quoted || named || numbered;
}

// The first line of names that fits the rows, unless a gap sets it apart from another. -1 if none.
static int fitting_header(const rgd_head *head, int64_t width) {
    int header = -1;
    for (int i = 0; i < head->count; i++) {
        const rgd_profile *p = &head->records[i];
        const bool may_be_header =
            header < 0 || (is_plain_names(p) && head->records[header + 1].after_blank);
        if (may_be_header && is_names(head, i) &&
            (spans(p, width) || is_above_row_names(head, i, width)))
            header = i;
        if (is_full_row(p, width))
            break;
    }
    return header;
}

static void place_under_header(const rgd_head *head, int header, rgd_layout *layout) {
    const rgd_profile *p = &head->records[header];
    layout->header_line = p->line;
    layout->start_line = p->line + 1;
    layout->leading = is_above_row_names(head, header, layout->fields);
    if (!layout->leading && !spans(p, layout->fields))
        layout->fields = p->used;
    layout->oddity = p->numbers > 0 && !p->leading_empty ? RGD_COUNT_IS_HEADER : RGD_NOTHING_ODD;
}

// The columns left of a table that does not start in a spreadsheet's first.
static int64_t margin_of(const rgd_head *head, int first) {
    int64_t margin = first + 1 < head->count ? head->records[first].leading_empty : 0;
    for (int i = first; i < head->count; i++)
        margin = rgd_min(margin, head->records[i].leading_empty);
    return margin;
}

static bool is_all_marked(const rgd_head *head, int first) {
    for (int i = first; i < head->count; i++)
        if (head->records[i].marked < head->records[i].numbers)
            return false;
    return true;
}

static void place_without_header(const rgd_head *head, int first, rgd_layout *layout) {
    const rgd_profile *p = &head->records[first], *comment = &head->comment;
    layout->start_line = p->line;
    if (is_plain_names(comment) && comment->used == layout->fields && comment->line < p->line) {
        layout->header_line = comment->line;
        return;
    }
    layout->leading = rgd_min(margin_of(head, first), layout->fields - 1);
    if (p->counts_up && p->numbers == p->used && first + 1 < head->count &&
        (p->numbers >= 3 || is_all_marked(head, first + 1)))
        layout->oddity = RGD_COUNT_IS_DATA;
}

static rgd_layout layout_of(const rgd_head *head) {
    rgd_layout layout = {head->separator, .fields = usual_width(head)};
    int header = fitting_header(head, layout.fields), first = 0;
    while (first < head->count && is_title(&head->records[first], layout.fields))
        first++;
    // Several names just above the rows are a header that does not fit, and will be refused.
    const rgd_profile *above = first > 0 ? &head->records[first - 1] : nullptr;
    if (header < 0 && above && head->separator != RGD_BLANK_RUNS && is_plain_names(above) &&
        above->used - above->empty > 1)
        header = first - 1;
    if (header >= 0)
        place_under_header(head, header, &layout);
    else if (first < head->count)
        place_without_header(head, first, &layout);
    return layout;
}

// Lines such as "1,5" are two columns if a header says so, or if one would be of no use.
static bool is_one_column(const rgd_head *whole_lines, const rgd_layout *split,
                          rgd_content content) {
    bool proven = false;
    for (int i = 0; i < whole_lines->count; i++) {
        const rgd_profile *p = &whole_lines->records[i];
        if (p->line >= split->start_line && (p->count > 1 || p->numbers == 0) &&
            p->first_kind != RGD_CELL_MISSING && p->first_kind != RGD_CELL_NOT_FINITE)
            return false;
        proven |= p->no_pair;
    }
    const bool has_two_names = split->header_line && split->fields - split->leading > 1;
    return !whole_lines->broken && !has_two_names && (proven || content != RGD_SAMPLES_WITH_LABEL);
}

rgd_status rgd_find_layout(rgd_records *records, rgd_content content, rgd_layout *layout,
                           rgd_error *error) {
    rgd_head head = {};
    RGD_TRY(rgd_survey_best(records, &head, error));
    *layout = layout_of(&head);
    if (layout->separator == ',' && layout->fields <= 2) {
        RGD_TRY(rgd_survey_head(records, ';', &head, error));
        if (is_one_column(&head, layout, content))
            *layout = layout_of(&head);
    }
    // A row of weights is too easily lost for a warning to do.
    if (layout->oddity == RGD_COUNT_IS_DATA ? layout->fields >= 3
                                            : layout->oddity && content == RGD_WEIGHTS)
        return RGD_REFUSE(error,
                          "line %ld counts 0, 1, ..., so it may be a header of pandas or a row of "
                          "numbers: name the columns with words, or write the 0 as 0.0",
                          layout->header_line ? layout->header_line : layout->start_line);
    return RGD_OK;
}
