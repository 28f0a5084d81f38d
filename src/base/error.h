#pragma once

#include <relugd/relugd.h>

[[gnu::format(printf, 3, 4)]] void rgd_describe(rgd_error *error, rgd_status status,
                                                const char *format, ...);

// Fills *error and evaluates to the status.
#define RGD_FAIL(error, status, ...) (rgd_describe(error, status, __VA_ARGS__), status)
#define RGD_REFUSE(error, ...) RGD_FAIL(error, RGD_BAD_INPUT, __VA_ARGS__)
#define RGD_NO_MEMORY(error) RGD_FAIL(error, RGD_FAILURE, "out of memory")

#define RGD_TRY(call)                                                                              \
    do {                                                                                           \
        const rgd_status tried = (call);                                                           \
        if (tried != RGD_OK)                                                                       \
            return tried;                                                                          \
    } while (0)
