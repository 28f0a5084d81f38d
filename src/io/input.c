#include "io/input.h"

#include "base/error.h"
#include "base/observer.h"
#include "base/portable.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

constexpr int CHUNK = 1 << 16;
constexpr int PROGRESS_EVERY = 16 * CHUNK;

// What Python's csv module ends a line with on Windows, unless it is told not to.
static const char LONGEST_ENDING[] = "\r\r\n";
static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

rgd_status rgd_open_input(const char *path, FILE **file, rgd_error *error) {
    *file = fopen(path, "re");
    return *file ? RGD_OK : RGD_REFUSE(error, "cannot be opened: %s", strerror(errno));
}

rgd_status rgd_reserve(void *array_pointer, int64_t *capacity, int64_t count, size_t item_bytes,
                       rgd_error *error) {
    if (count <= *capacity)
        return RGD_OK;
    const int64_t larger = rgd_max(count, *capacity + *capacity / 2);
    void *array;
    memcpy(&array, array_pointer, sizeof array);
    void *grown = realloc(array, (size_t)larger * item_bytes);
    if (!grown)
        return RGD_NO_MEMORY(error);
    memcpy(array_pointer, &grown, sizeof grown);
    *capacity = larger;
    return RGD_OK;
}

static rgd_status report_progress(const rgd_lines *lines, rgd_error *error) {
    struct stat about;
    const bool sized = fstat(fileno(lines->file), &about) == 0 && S_ISREG(about.st_mode);
    const int64_t total = rgd_max(sized ? about.st_size : 0, lines->bytes_read);
    return rgd_advance(lines->observer, (rgd_progress){"reading", lines->bytes_read, total, NAN},
                       error);
}

static rgd_status read_chunk(rgd_lines *lines, rgd_error *error) {
    RGD_TRY(rgd_reserve(&lines->buffer, &lines->capacity, lines->filled + CHUNK + 1, 1, error));
    if (!lines->holding && lines->next > 0) {
        lines->filled -= lines->next;
        memmove(lines->buffer, lines->buffer + lines->next, (size_t)lines->filled);
        lines->next = 0;
    }
    const int64_t got = (int64_t)fread(lines->buffer + lines->filled, 1, CHUNK, lines->file);
    const int cause = ferror(lines->file) ? errno : 0;
    lines->filled += got, lines->bytes_read += got;
    lines->buffer[lines->filled] = '\0';
    if (cause == EINTR) // the observer knows whether the signal was meant to cancel
        clearerr(lines->file);
    else if (cause)
        return RGD_REFUSE(error, "cannot be read: %s", strerror(cause));
    else if (lines->bytes_read == 0)
        return RGD_REFUSE(error, "the file is empty");
    const bool due = lines->bytes_read % PROGRESS_EVERY < got;
    return due || cause ? report_progress(lines, error) : RGD_OK;
}

static int64_t prefix_length(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? (int64_t)strlen(prefix) : 0;
}

rgd_status rgd_next_line(rgd_lines *lines, rgd_error *error) {
    if (lines->bytes_read == 0)
        RGD_TRY(read_chunk(lines, error));
    int64_t length = 0, left;
    for (;;) {
        length += (int64_t)strcspn(lines->buffer + lines->next + length, "\r\n");
        left = lines->filled - lines->next - length;
        if (left >= (int64_t)strlen(LONGEST_ENDING) || feof(lines->file))
            break;
        RGD_TRY(read_chunk(lines, error));
    }
    char *start = lines->buffer + lines->next;
    const char *end = start + length;
    if (left > 0 && !*end)
        return RGD_REFUSE(error,
                          "line %ld has a zero byte, so the file is compressed, binary or UTF-16: "
                          "save it as UTF-8 text",
                          lines->number + 1);
    lines->text = nullptr;
    if (length + left == 0)
        return RGD_OK;
    const int64_t mark = prefix_length(start, BYTE_ORDER_MARK);
    lines->text = start + mark;
    lines->length = length - mark;
    lines->number++;
    lines->next += length + rgd_max(left > 0, rgd_max(prefix_length(end, "\r\n"),
                                                      prefix_length(end, LONGEST_ENDING)));
    return RGD_OK;
}
