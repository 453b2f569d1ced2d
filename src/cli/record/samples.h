// Samples a job's command.
#ifndef WS_CLI_RECORD_SAMPLES_H
#define WS_CLI_RECORD_SAMPLES_H

#include "cli/record/job.h"
#include "sample/follow.h"

// Destroys the job's recorder, which the hosts must outlive.
WS_MUST_USE ws_status_t ws_record_samples(ws_job_t *job, ws_method_t method);

#endif
