#include "cli/record/record.h"

#include "base/os/child.h"
#include "base/os/temporary.h"
#include "cli/messages.h"
#include "cli/record/command_text.h"
#include "cli/record/counts.h"
#include "cli/record/samples.h"
#include "host/node/folder.h"

// In the order of ws_method_t.
static const char *const methods[] = {"perf", "ptrace", NULL};

const ws_option_t ws_record_options[] = {
    {"quiet", 'q', NULL, "No summary"},
    {"sampler", 0, "METHOD", "perf or ptrace (default: the first that the kernel allows)",
     WS_CHOICES(methods)},
    {0},
};

static ws_status_t prepare(ws_job_t *job, ws_writer_t *command_line) {
  const char *path = job->recording.path;
  WS_TRY(ws_inputs_open(job->arguments, &job->inputs));
  WS_TRY(ws_read_heap_options(job->arguments, &job->inputs, &job->heap));
  WS_TRY(ws_read_guide(job->arguments, job->count_kind, &job->inputs, &job->guide));
  WS_TRY(ws_protect_inputs(job->arguments, 0, path));
  for (char *const *word = job->argv; *word; word++) WS_TRY(ws_protect_input(*word, path));
  ws_write_command_text(command_line, job->argv);
  job->recording.command = ws_writer_text(command_line);
  job->recording.without_waiting = true;
  job->recording.misses_guest_marks = !job->count_kind;
  job->recording.remaps = job->inputs.open.remaps;
  WS_TRY(ws_writer_status(command_line));
  return ws_recorder_create(&job->recording, &job->recorder);
}

static ws_status_t profile(ws_job_t *job, ws_method_t method) {
  return job->count_kind ? ws_record_with_counters(job) : ws_record_samples(job, method);
}

static void remove_folder(char *folder) {
  char *path = folder ? strdup(folder) : NULL;
  ws_temporary_folder_remove(folder);
  if (path) ws_node_leave_empty_preload(path);
  free(path);
}

int ws_record(const ws_arguments_t *arguments, char *const *argv) {
  ws_job_t job = {.arguments = arguments,
                  .argv = argv,
                  .count_kind = ws_argument_count_kind(arguments, WS_COUNT_NONE),
                  .is_quiet = ws_argument_given(arguments, "quiet"),
                  .recording = ws_read_recording_options(arguments)};
  ws_method_t method = (ws_method_t)ws_argument_choice(arguments, "sampler", WS_METHOD_ANY);
  ws_hold_signals();
  ws_writer_t command_line = {0};
  char *folder = NULL;
  ws_status_t status = WS_OK;
  if (!job.count_kind && job.recording.rate == 0) {
    status = ws_job_run(&job, (ws_command_options_t){0}, NULL, NULL);
  } else if (!(status = prepare(&job, &command_line))) {
    job.folder = folder = ws_temporary_folder_create();
    status = profile(&job, method);
  }
  ws_recorder_destroy(job.recorder);
  remove_folder(folder);
  int own_code = ws_exit_code(ws_status_first(status, ws_job_finish_summary(&job)));
  ws_inputs_release(&job.inputs);
  ws_writer_release(&command_line);
  ws_writer_release(&job.ending_text);
  if (job.ending.signal) ws_die_of(job.ending.signal);
  return job.ending.exit_code ? job.ending.exit_code : own_code;
}
