#include "base/machine.h"

#include "base/portable.h"

#include <limits.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

double rgd_seconds() {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    const int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < (int)sizeof path ? fopen(path, "re") : nullptr;
}

// The number after `key` on the first line that starts with it. NaN, which fmin and fmax pass
// over, where there is none.
static double read_number(const char *folder, const char *name, const char *key) {
    FILE *file = open_in(folder, name);
    if (!file)
        return NAN;
    double number = NAN;
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (strncmp(line, key, strlen(key)) == 0) {
            char *end;
            const double value = strtod(line + strlen(key), &end);
            number = end > line + strlen(key) ? value : NAN;
            break;
        }
    }
    fclose(file);
    return number;
}

typedef struct {
    const char *controller, *mount, *limit, *usage, *cache[2];
} cgroup_version;

static const cgroup_version CGROUP_VERSIONS[] = {
    {"::", "", "memory.max", "memory.current", {"inactive_file ", "active_file "}},
    {":memory:",
     "/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"total_inactive_file ", "total_active_file "}},
};

// A limit on any ancestor binds too. The page cache counts as used, but the kernel gives it back.
static double cgroup_room(const char *root, const cgroup_version *version, const char *group) {
    char folder[PATH_MAX];
    const int mount = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s", root, version->mount);
    snprintf(folder + mount, sizeof folder - (size_t)mount, "%s", group);
    double room = INFINITY;
    for (char *end = folder + strlen(folder); end >= folder + mount; end = strrchr(folder, '/')) {
        *end = '\0';
        double used = read_number(folder, version->usage, "");
        for (int i = 0; i < RGD_LENGTH(version->cache); i++)
            used -= fmax(0, read_number(folder, "memory.stat", version->cache[i]));
        room = fmin(room, read_number(folder, version->limit, "") - fmax(0, used));
    }
    return room;
}

double rgd_host_memory_under(const char *root) {
    double room = fmin(INFINITY, 1024 * read_number(root, "proc/meminfo", "MemAvailable:"));
    FILE *groups = open_in(root, "proc/self/cgroup");
    if (!groups)
        return room;
    for (char line[1024]; fgets(line, sizeof line, groups);) {
        *strchrnul(line, '\n') = '\0';
        for (int i = 0; i < RGD_LENGTH(CGROUP_VERSIONS); i++) {
            const cgroup_version *version = &CGROUP_VERSIONS[i];
            const char *match = strstr(line, version->controller);
            if (match)
                room = fmin(room, cgroup_room(root, version, match + strlen(version->controller)));
        }
    }
    fclose(groups);
    return fmax(0, room);
}

double rgd_host_memory() {
    double room = rgd_host_memory_under("");
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        const double mapped = 1024 * read_number("", "proc/self/status", "VmSize:");
        room = fmin(room, fmax(0, (double)limit.rlim_cur - mapped));
    }
    return room;
}

double rgd_cpu_quota_under(const char *root) {
    char line[64] = "", *rest;
    FILE *file = open_in(root, "sys/fs/cgroup/cpu.max"); // the time allowed, and its period
    if (file && !fgets(line, sizeof line, file))
        *line = '\0';
    if (file)
        fclose(file);
    const double time = strtod(line, &rest);
    const double quota = file ? time / strtod(rest, nullptr)
                              : read_number(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "") /
                                    read_number(root, "sys/fs/cgroup/cpu/cpu.cfs_period_us", "");
    return quota > 0 ? quota : INFINITY;
}

int rgd_default_threads() {
    return (int)fmin(omp_get_max_threads(), ceil(rgd_cpu_quota_under("")));
}

rgd_size_text rgd_size(double bytes) {
    static const char *const UNITS[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB", "ZB"};
    int unit = 0;
    for (; bytes >= 999.5 && unit + 1 < RGD_LENGTH(UNITS); unit++)
        bytes /= 1000;
    rgd_size_text size;
    snprintf(size.text, sizeof size.text, "%.3g %s", bytes, UNITS[unit]);
    return size;
}
