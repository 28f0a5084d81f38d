// What one field of a text table holds. Every text here ends with a zero byte.
#pragma once

typedef struct {
    double value; // correctly rounded, so infinite if the number is too large
    char mark;    // '.', ',' or none
} rgd_decimal;

// A decimal number with either mark, or true or false. Needs the C locale. The text is written to,
// but left as it was, except that a number's minus signs become ASCII.
bool rgd_parse_decimal(char *text, rgd_decimal *decimal);

// Of a number: true of "1,234" and "-12.345", whose mark may stand between thousands.
bool rgd_may_be_grouped(const char *text);

// Of a number: true of "1,05" and "-0,5", which no program writes for two integers.
bool rgd_is_no_pair(const char *text);

typedef enum {
    RGD_CELL_EMPTY,
    RGD_CELL_NUMBER,
    RGD_CELL_MISSING,    // NA, #N/A, ...
    RGD_CELL_NOT_FINITE, // nan, inf, 1e999
    RGD_CELL_WORD,       // a letter comes before any digit
    RGD_CELL_DIGITS,     // digits, marks and signs that make no number, such as 1,234.5
    RGD_CELL_OTHER,
} rgd_cell_kind;

// Fills *decimal for a number.
rgd_cell_kind rgd_classify_cell(char *text, rgd_decimal *decimal);
