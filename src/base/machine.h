// What the host has: a clock, memory and processors.
#pragma once

#include <stddef.h>

double rgd_seconds();

// Bytes that this process can still take, within its container's limit and its own.
double rgd_host_memory();

// The same, with /proc and /sys looked up under `root`.
double rgd_host_memory_under(const char *root);

// OpenMP's default, but no more than a container's share of the processors.
int rgd_default_threads();

// That share, looked up under `root`; infinite without one.
double rgd_cpu_quota_under(const char *root);

// Bytes in words, such as "537 MB". Returned by value, so it can sit in an argument list.
typedef struct {
    char text[24];
} rgd_size_text;
rgd_size_text rgd_size(double bytes);
