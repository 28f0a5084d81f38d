#include "backend/cuda/module.h"
#include "base/machine.h"
#include "command/job.h"

const char *rgd_version() {
    return RGD_VERSION;
}

static json_t *describe_device(FILE *prose, rgd_device device) {
    const char *name = rgd_device_name(device);
    rgd_backend *backend;
    rgd_error reason;
    if (rgd_backend_open((rgd_engine){.device = device}, nullptr, &backend, &reason) != RGD_OK) {
        fprintf(prose, "%-10s %s\n", name, reason.message);
        return json_pack("{ss sb ss}", "name", name, "available", false, "reason", reason.message);
    }
    const double free_bytes = backend->ops->free_bytes(backend);
    fprintf(prose, "%-10s %s, %s free\n", name, backend->description, rgd_size(free_bytes).text);
    json_t *object =
        json_pack("{ss sb ss sI}", "name", name, "available", true, "hardware",
                  backend->description, "free_bytes", (json_int_t)fmin(free_bytes, 1e18));
    rgd_backend_close(backend);
    return object;
}

static rgd_status info(rgd_job *job) {
    rgd_report *report = job->report;
    const rgd_cuda_module *module;
    rgd_error reason;
    json_t *cuda = rgd_cuda_load(&module, &reason) == RGD_OK
                       ? json_sprintf("%d.%d", module->toolkit / 1000, module->toolkit % 1000 / 10)
                       : json_null();
    fprintf(report->prose, "relugd %s, built with %s; %s%s\n", rgd_version(), RGD_COMPILER,
            json_is_string(cuda) ? "CUDA " : "",
            json_is_string(cuda) ? json_string_value(cuda) : reason.message);

    json_t *devices = json_array();
    for (rgd_device device = RGD_DEVICE_CUDA; device <= RGD_DEVICE_REFERENCE; device++)
        json_array_append_new(devices, describe_device(report->prose, device));
    rgd_report_put(report, "version", json_string(rgd_version()));
    rgd_report_put(report, "compiler", json_string(RGD_COMPILER));
    rgd_report_put(report, "cuda_toolkit", cuda);
    rgd_report_put(report, "devices", devices);
    return RGD_OK;
}

RGD_DEFINE_COMMAND(info, RGD_INFO, info)
