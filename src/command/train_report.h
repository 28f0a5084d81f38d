#pragma once

#include "command/job.h"

// Fills the job's report, once the runs have been judged and tested.
rgd_status rgd_report_training(rgd_job *job, const rgd_training *training);
