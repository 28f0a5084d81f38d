#pragma once

#include <relugd/relugd.h>

__attribute__((format(printf, 2, 3))) void rgd_note(const rgd_observer *observer,
                                                    const char *format, ...);

// Reports progress; RGD_INTERRUPTED if the observer cancels.
rgd_status rgd_advance(const rgd_observer *observer, rgd_progress progress, rgd_error *error);
