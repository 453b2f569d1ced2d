// One command that is being recorded.
#ifndef WS_CLI_RECORD_JOB_H
#define WS_CLI_RECORD_JOB_H

#include "base/os/parallel.h"
#include "cli/record/early_reader.h"
#include "cli/recording.h"
#include "sample/command.h"

typedef struct ws_job_t {
  const ws_arguments_t *arguments;
  char *const *argv;
  ws_count_kind_t count_kind;
  ws_heap_options_t heap;
  ws_guide_t *guide;  // Or NULL.
  bool is_quiet;
  ws_inputs_t inputs;
  ws_recorder_options_t recording;
  ws_recorder_t *recorder;  // Not yet published. The job destroys it.
  const char *folder;       // As in ws_host_options_t.
  ws_ending_t ending;       // Once the command has run. wasmscope ends the same way.
  ws_writer_t ending_text;
  ws_early_reader_t *early_reader;  // These are for the summary.
  int descriptor;
  ws_aside_t summary;
} ws_job_t;

// Runs the command to its end without sampling, in this process's environment. Stop signals are
// passed on. `meanwhile` may be NULL, and is otherwise called now and then from another thread.
// `watcher` sets only the source of the command's options, and may be zero.
WS_MUST_USE ws_status_t ws_job_run(ws_job_t *job, ws_command_options_t watcher,
                                   void (*meanwhile)(void *context), void *context);

// The command, its ending and its times, for ws_recorder_finish.
ws_run_t ws_job_facts(ws_job_t *job);

// These three show the summary, unless the job is quiet. The first comes before the command runs,
// and after the last change to the environment.
void ws_job_prepare_summary(ws_job_t *job);
// Once the recording is finished. The caller cleans up meanwhile.
void ws_job_start_summary(ws_job_t *job);
// Also if there was nothing to show.
WS_MUST_USE ws_status_t ws_job_finish_summary(ws_job_t *job);

#endif
