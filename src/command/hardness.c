#include "command/job.h"

static rgd_status hardness(rgd_job *job) {
    return RGD_REFUSE(job->error, "hardness is not built yet");
}

RGD_DEFINE_COMMAND(hardness, RGD_HARDNESS, hardness)
