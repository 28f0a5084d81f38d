#include "io/input.h"

#include "base/error.h"

#include <errno.h>
#include <string.h>

rgd_status rgd_open_input(const char *path, FILE **file, rgd_error *error) {
    *file = fopen(path, "re");
    return *file ? RGD_OK : RGD_REFUSE(error, "cannot be opened: %s", strerror(errno));
}

rgd_status rgd_read_text(FILE *file, rgd_text *text, rgd_error *error) {
    static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";
    *text = (rgd_text){0};
    size_t capacity = 0;
    text->length = getdelim(&text->content, &capacity, '\0', file);
    if (text->length < 0)
        return feof(file) ? RGD_REFUSE(error, "the file is empty")
                          : RGD_REFUSE(error, "cannot be read: %s", strerror(errno));
    if (text->content[text->length - 1] == '\0')
        return RGD_REFUSE(error, "this is compressed, binary or UTF-16: save it as UTF-8 text");
    const size_t mark = strlen(BYTE_ORDER_MARK);
    text->rest = text->content + (strncmp(text->content, BYTE_ORDER_MARK, mark) == 0 ? mark : 0);
    return RGD_OK;
}

char *rgd_next_line(rgd_text *text) {
    char *line = text->rest;
    if (!*line)
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    text->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    *end = '\0';
    text->line++;
    return line + strspn(line, RGD_BLANKS);
}
