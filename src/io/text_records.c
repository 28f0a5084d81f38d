#include "io/text_records.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

// A quote that is never closed must not swallow the file.
constexpr int MAX_CONTINUED_BYTES = 1 << 20;

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static bool make_room(rgd_records *r, int64_t bytes) {
    if (r->count < r->starts_capacity && r->text_length + bytes <= r->text_capacity)
        return true;
    if (rgd_reserve(&r->starts, &r->starts_capacity, r->count + 1, sizeof *r->starts, nullptr) ||
        rgd_reserve(&r->text, &r->text_capacity, r->text_length + bytes, 1, nullptr))
        r->out_of_memory = true;
    return !r->out_of_memory;
}

// An empty field without quotes comes as null.
static void take_field(void *field, size_t length, void *context) {
    rgd_records *r = context;
    if ((!field && r->separator == RGD_BLANK_RUNS) || !make_room(r, (int64_t)length + 1))
        return;
    const char *from = field ? field : "";
    while (length > 0 && is_blank(*from))
        from++, length--;
    while (length > 0 && is_blank(from[length - 1]))
        length--;
    char *to = r->text + r->text_length;
    memcpy(to, from, length);
    to[length] = '\0';
    r->starts[r->count++] = r->text_length;
    r->text_length += (int64_t)length + 1;
    if (length > 0)
        r->used = r->count;
}

static void end_record(int, void *context) {
    ((rgd_records *)context)->ended = true;
}

static void feed(rgd_records *r, const char *text, size_t length) {
    // libcsv grows its buffer by this much at a time, which is quadratic if it is small.
    csv_set_blk_size(&r->parser, length + csv_get_buffer_size(&r->parser) + 2);
    if (csv_parse(&r->parser, text, length, take_field, end_record, r) != length)
        r->out_of_memory = true;
}

static void feed_line(rgd_records *r, const char *text) {
    const char *end = r->lines.text + r->lines.length;
    if (r->separator == RGD_BLANK_RUNS)
        for (const char *tab; (tab = memchr(text, '\t', (size_t)(end - text))); text = tab + 1) {
            feed(r, text, (size_t)(tab - text));
            feed(r, " ", 1);
        }
    feed(r, text, (size_t)(end - text));
    feed(r, "\n", 1);
}

void rgd_records_open(rgd_records *records, FILE *file, const rgd_observer *observer) {
    *records = (rgd_records){.lines = {file, observer, true}};
    csv_init(&records->parser, CSV_EMPTY_IS_NULL);
}

void rgd_records_restart(rgd_records *records, char separator) {
    rgd_rewind_lines(&records->lines);
    records->separator = separator;
    csv_fini(&records->parser, nullptr, nullptr, nullptr);
    csv_set_delim(&records->parser, (unsigned char)separator);
}

// The first character that is not padding, of the next line that has one; null past the last.
static rgd_status skip_blank_lines(rgd_records *r, const char **first, rgd_error *error) {
    for (r->blank_line = 0;;) {
        RGD_TRY(rgd_next_line(&r->lines, error));
        if (!(*first = r->lines.text))
            return RGD_OK;
        *first += strspn(*first, r->separator == '\t' ? " " : " \t");
        if (*first < r->lines.text + r->lines.length)
            return RGD_OK;
        if (!r->blank_line)
            r->blank_line = r->lines.number;
    }
}

rgd_status rgd_next_record(rgd_records *r, rgd_error *error) {
    const char *first;
    r->line = r->count = r->used = r->text_length = 0;
    RGD_TRY(skip_blank_lines(r, &first, error));
    if (!first)
        return RGD_OK;
    r->line = r->lines.number;
    r->ended = false;
    r->starts_quoted = *first == '"';
    // The blank tells a comment from a spreadsheet's #N/A, which must not vanish.
    r->comment = *first == '#' && strchr(" \t\r\n", first[1]);
    feed_line(r, first + r->comment);
    if (r->comment) // a quote in it ends with it
        csv_fini(&r->parser, take_field, end_record, r);
    for (int64_t bytes = 0; !r->ended && !r->comment && !r->out_of_memory;
         bytes += r->lines.length + 1) {
        RGD_TRY(rgd_next_line(&r->lines, error));
        if (!r->lines.text || bytes > MAX_CONTINUED_BYTES)
            return RGD_REFUSE(
                error, "line %ld opens a quote that is not closed: close or remove it", r->line);
        feed_line(r, r->lines.text);
    }
    return r->out_of_memory ? RGD_NO_MEMORY(error) : RGD_OK;
}

void rgd_records_close(rgd_records *records) {
    csv_free(&records->parser);
    free(records->lines.buffer);
    free(records->text);
    free(records->starts);
}
