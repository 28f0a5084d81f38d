#include "command/job.h"

static rgd_status sweep(rgd_job *job) {
    return RGD_REFUSE(job->error, "sweep is not built yet");
}

RGD_DEFINE_COMMAND(sweep, RGD_SWEEP, sweep)
