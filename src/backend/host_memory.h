// The memory operations of the back ends that run on the host.
#pragma once

#include "backend/backend.h"

double rgd_host_free_bytes(rgd_backend *backend);
void *rgd_host_allocate(rgd_backend *backend, int64_t bytes);
void rgd_host_release(rgd_backend *backend, void *memory);
void rgd_host_clear(rgd_backend *backend, void *memory, int64_t bytes);
void rgd_host_copy(rgd_backend *backend, void *to, const void *from, int64_t bytes);
