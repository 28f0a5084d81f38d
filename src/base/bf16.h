// bfloat16: the top half of an f32. Only samples are ever kept in it.
#pragma once

#include "base/portable.h"

#include <string.h>

typedef uint16_t rgd_bf16;

RGD_SHARED uint32_t rgd_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

RGD_SHARED float rgd_bits_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// Of a finite value: to the nearest, and to even on a tie.
RGD_SHARED rgd_bf16 rgd_to_bf16(float value) {
    const uint32_t bits = rgd_float_bits(value);
    return (rgd_bf16)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

RGD_SHARED float rgd_from_bf16(rgd_bf16 value) {
    return rgd_bits_float((uint32_t)value << 16);
}
