#include "cli/record/job.h"

#include <signal.h>

#include "cli/summary.h"

static void ignore_event(void *context, const ws_source_event_t *event) {
  (void)context, (void)event;
}

ws_status_t ws_job_run(ws_job_t *job, ws_command_options_t watcher,
                       void (*meanwhile)(void *context), void *context) {
  ws_queue_t *queue = NULL;
  WS_TRY(ws_queue_create(&queue));
  ws_status_t status = WS_OK;
  if (meanwhile) {
    status = ws_queue_start(queue, (ws_queue_reader_t){ignore_event, meanwhile, NULL, context});
  }
  watcher.argv = job->argv;
  watcher.folder = job->folder;
  if (!status) status = ws_run_to_end(&watcher, &job->ending);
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

void ws_job_prepare_summary(ws_job_t *job) {
  if (job->is_quiet) return;
  job->early_reader =
      ws_early_reader_start(job->recording.path, ws_recorder_open_early(job->recorder));
}

static ws_profile_t *take_profile(ws_job_t *job) {
  ws_profile_t *profile = ws_early_reader_finish(job->early_reader);
  job->early_reader = NULL;
  return profile;
}

static ws_status_t show_summary(void *context) {
  ws_job_t *job = context;
  return ws_show_summary(job->recording.path, job->recording.appends, job->descriptor,
                         take_profile(job));
}

void ws_job_start_summary(ws_job_t *job) {
  if (job->is_quiet) return;
  job->descriptor = ws_recorder_reopen(job->recorder);
  job->summary = (ws_aside_t){.work = show_summary, .context = job};
  ws_aside_start(&job->summary, true);
}

ws_status_t ws_job_finish_summary(ws_job_t *job) {
  ws_status_t status = ws_aside_finish(&job->summary);
  ws_profile_destroy(take_profile(job));
  return status;
}
