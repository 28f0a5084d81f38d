#pragma once

#include <relugd/relugd.h>

[[gnu::format(printf, 3, 4)]] void rgd_tell(const rgd_observer *observer, bool warning,
                                            const char *format, ...);
#define rgd_note(observer, ...) rgd_tell(observer, false, __VA_ARGS__)
#define rgd_warn(observer, ...) rgd_tell(observer, true, __VA_ARGS__)

// Reports progress; RGD_INTERRUPTED if the observer cancels.
rgd_status rgd_advance(const rgd_observer *observer, rgd_progress progress, rgd_error *error);
