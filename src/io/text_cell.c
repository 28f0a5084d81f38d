#include "io/text_cell.h"

#include "base/portable.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define MINUS "\xE2\x88\x92" // U+2212, of typeset tables and some locales

// 10^22 is the last power that a double holds exactly, and 10^27 the last that 64 bits do.
constexpr int EXACT_IN_DOUBLE = 22;
constexpr int EXACT_IN_LONG_DOUBLE = 27;
constexpr int MAX_DIGITS = 19;
static const long double POWERS[EXACT_IN_LONG_DOUBLE + 1] = {
    1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,
    1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L,
    1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};

// digits x 10^exponent, where one operation on exact operands gives it correctly rounded.
static bool scale_exactly(uint64_t digits, int64_t exponent, double *value) {
    const int64_t size = llabs(exponent);
    if (digits <= 1ull << DBL_MANT_DIG && size <= EXACT_IN_DOUBLE) {
        const double power = (double)POWERS[size];
        *value = exponent < 0 ? (double)digits / power : (double)digits * power;
        return true;
    }
    if (size > EXACT_IN_LONG_DOUBLE || (LDBL_MANT_DIG != 64 && LDBL_MANT_DIG != 113))
        return false;
    const long double wide = exponent < 0 ? digits / POWERS[size] : digits * POWERS[size];
    *value = (double)wide;
    // Rounding twice can only go wrong if the first lands halfway between two doubles.
    const long double mirrored = wide + (wide - *value);
    return wide == *value || mirrored != (double)mirrored;
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_sign(char c) {
    return c == '-' || c == '+';
}

static bool is_typeset_minus(const char *text) {
    return strncmp(text, MINUS, strlen(MINUS)) == 0;
}

// Wraps around past MAX_DIGITS.
static char *add_digits(char *text, uint64_t *digits) {
    uint64_t sum = *digits;
    for (; is_digit(*text); text++)
        sum = 10 * sum + (uint64_t)(*text - '0');
    *digits = sum;
    return text;
}

// Returns what follows the exponent, if there is one.
static const char *add_exponent(const char *text, int64_t *exponent) {
    if ((*text != 'e' && *text != 'E') || !is_digit(text[1 + is_sign(text[1])]))
        return text;
    const bool negative = text[1] == '-';
    int64_t size = 0;
    for (text += 1 + is_sign(text[1]); is_digit(*text); text++)
        size = rgd_min(10 * size + (*text - '0'), INT64_MAX / 100);
    *exponent += negative ? -size : size;
    return text;
}

static bool parse_truth(const char *text, rgd_decimal *decimal) {
    *decimal = (rgd_decimal){strcasecmp(text, "true") == 0};
    return decimal->value != 0 || strcasecmp(text, "false") == 0;
}

static bool parse_ascii(char *text, rgd_decimal *decimal) {
    uint64_t digits = 0;
    char *start = text + is_sign(*text), *mark = add_digits(start, &digits), *end = mark;
    const bool marked = *mark == '.' || (*mark == ',' && mark > start && is_digit(mark[1]));
    if (marked)
        end = add_digits(mark + 1, &digits);
    int64_t count = end - start - marked, exponent = mark + marked - end;
    if (count == 0)
        return parse_truth(text, decimal);
    if (*add_exponent(end, &exponent))
        return false;
    decimal->mark = (char)(marked ? *mark : 0);
    for (const char *c = start; count > MAX_DIGITS && (*c == '0' || c == mark); c++)
        count -= c != mark;
    double size;
    if (count > MAX_DIGITS || !scale_exactly(digits, exponent, &size)) {
        const char kept = *mark;
        *mark = (char)(marked ? '.' : kept);
        size = strtod(start, nullptr);
        *mark = kept;
    }
    decimal->value = size * (1 - 2 * (*text == '-')); // a branch on the sign is hard to predict;
    return true;
}

bool rgd_parse_decimal(char *text, rgd_decimal *decimal) {
    if (parse_ascii(text, decimal))
        return true;
    char ascii[128];
    if (!strstr(text, MINUS) || strlen(text) >= sizeof ascii)
        return false;
    size_t length = 0;
    for (const char *c = text; *c; length++) {
        const bool minus = is_typeset_minus(c);
        ascii[length] = (char)(minus ? '-' : *c);
        c += minus ? strlen(MINUS) : 1;
    }
    ascii[length] = '\0';
    if (!parse_ascii(ascii, decimal))
        return false;
    memcpy(text, ascii, length + 1);
    return true;
}

bool rgd_may_be_grouped(const char *text) {
    text += is_sign(*text);
    const size_t before = strspn(text, DIGITS);
    return before >= 1 && before <= 3 && *text != '0' && strlen(text) == before + 4 &&
           strspn(text + before + 1, DIGITS) == 3;
}

bool rgd_is_no_pair(const char *text) {
    const char *comma = strchr(text, ',');
    return comma && (strncmp(text, "-0,", 3) == 0 || (comma[1] == '0' && is_digit(comma[2])));
}

static bool is_among(const char *text, const char *const *words, int count) {
    for (int i = 0; i < count; i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    return false;
}

static bool is_missing(const char *text) {
    static const char *const WORDS[] = {"NA", "N/A", "#N/A", "<NA>", "NaT", "null",   "None",
                                        "?",  "-",   "--",   ".",    "\\N", "missing"};
    const char last = text[strlen(text) - 1]; // a spreadsheet's errors: #DIV/0!, #NAME?
    return is_among(text, WORDS, RGD_LENGTH(WORDS)) || (*text == '#' && strchr("!?", last));
}

// Beyond ASCII, the first bytes of most currency signs, dashes and spaces are left out.
static bool is_letter(unsigned char c) {
    return isalpha(c) || (c > 0xC2 && c != 0xE2);
}

rgd_cell_kind rgd_classify_cell(char *text, rgd_decimal *decimal) {
    static const char *const NOT_FINITE[] = {"nan", "inf", "infinity"};
    if (!*text)
        return RGD_CELL_EMPTY;
    if (rgd_parse_decimal(text, decimal))
        return isfinite(decimal->value) ? RGD_CELL_NUMBER : RGD_CELL_NOT_FINITE;
    const size_t sign = is_typeset_minus(text) ? strlen(MINUS) : is_sign(*text);
    if (is_among(text + sign, NOT_FINITE, RGD_LENGTH(NOT_FINITE)))
        return RGD_CELL_NOT_FINITE;
    if (is_missing(text))
        return RGD_CELL_MISSING;
    for (const char *c = text; *c && !is_digit(*c); c++)
        if (is_letter((unsigned char)*c))
            return RGD_CELL_WORD;
    const size_t length = strspn(text, DIGITS ".,+-eE");
    return !text[length] && *text != ',' && is_digit(text[length - 1]) ? RGD_CELL_DIGITS
                                                                       : RGD_CELL_OTHER;
}
