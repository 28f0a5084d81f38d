#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void rgd_describe(rgd_error *error, rgd_status status, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}
