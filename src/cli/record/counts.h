// `record --count`, which counts in every Node process of the command.
#ifndef WS_CLI_RECORD_COUNTS_H
#define WS_CLI_RECORD_COUNTS_H

#include "cli/record/job.h"

// Runs the job and finishes its recording. It destroys the job's recorder.
WS_MUST_USE ws_status_t ws_record_with_counters(ws_job_t *job);

#endif
