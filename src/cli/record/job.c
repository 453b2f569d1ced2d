#include "cli/record/job.h"

#include <signal.h>

#include "cli/summary.h"

static void ignore_event(void *context, const ws_source_event_t *event) {
  (void)context, (void)event;
}

ws_status_t ws_job_run(ws_job_t *job, void (*meanwhile)(void *context), void *context) {
  ws_queue_t *queue = NULL;
  WS_TRY(ws_queue_create(&queue));
  ws_status_t status = WS_OK;
  if (meanwhile) {
    status = ws_queue_start(queue, (ws_queue_reader_t){ignore_event, meanwhile, NULL, context});
  }
  if (!status) {
    status = ws_run_to_end(&(ws_command_options_t){.argv = job->argv, .folder = job->folder},
                           &job->ending);
  }
  ws_queue_destroy(queue);
  return status;
}

ws_run_t ws_job_facts(ws_job_t *job) {
  const ws_ending_t *ending = &job->ending;
  job->ending_text.size = 0;
  if (ending->signal == SIGINT) {
    ws_write_format(&job->ending_text, "interrupted");
  } else if (ending->signal) {
    ws_write_format(&job->ending_text, "ended by signal %d", ending->signal);
  } else {
    ws_write_format(&job->ending_text, "exit status %d", ending->exit_code);
  }
  return (ws_run_t){.command = job->recording.command,
                    .ending = ws_writer_text(&job->ending_text),
                    .wall_time = ending->wall_time,
                    .cpu_time = ending->cpu_time};
}

ws_status_t ws_job_show_summary(const ws_job_t *job) {
  if (job->is_quiet) return WS_OK;
  return ws_show_summary(job->recording.path, job->recording.appends,
                         ws_recorder_reopen(job->recorder));
}
