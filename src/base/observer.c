#include "base/observer.h"

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void rgd_tell(const rgd_observer *observer, bool warning, const char *format, ...) {
    if (!observer || !(warning ? observer->warn : observer->note))
        return;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    (warning ? observer->warn : observer->note)(observer->context, line);
}

rgd_status rgd_advance(const rgd_observer *observer, rgd_progress progress, rgd_error *error) {
    if (observer && observer->progress && !observer->progress(observer->context, &progress))
        return RGD_FAIL(error, RGD_INTERRUPTED, "interrupted while %s", progress.phase);
    return RGD_OK;
}
