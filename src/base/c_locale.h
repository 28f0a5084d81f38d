// Numbers are read and written with a decimal point, whatever locale the program has chosen. The
// switch affects the calling thread alone.
#pragma once

#include <locale.h>

static inline locale_t rgd_enter_c_locale() {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static inline void rgd_leave_c_locale(locale_t previous) {
    freelocale(uselocale(previous));
}
