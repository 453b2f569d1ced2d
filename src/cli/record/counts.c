#include "cli/record/counts.h"

#include "cli/messages.h"
#include "cli/summary.h"
#include "host/node/counting/instrumenter.h"
#include "host/node/counting/results.h"
#include "host/node/counting/strays.h"

typedef struct counting_t {
  ws_node_results_t results;
  ws_status_t early_failure;
} counting_t;

// Describing every function takes time, and counts do not suffer from work beside them.
static void read_modules_early(void *context) {
  counting_t *counting = context;
  if (!counting->early_failure) counting->early_failure = ws_node_read_modules(&counting->results);
}

static ws_status_t run_command(ws_job_t *job, counting_t *counting) {
  const char *kind = ws_argument_text(job->arguments, "count", "");
  WS_TRY(ws_node_check_command(job->argv));
  WS_TRY(ws_node_prepare_counting(&counting->results, job->folder, kind));
  ws_job_prepare_summary(job);
  ws_node_instrumenter_t *instrumenter = NULL;
  WS_TRY(ws_node_instrumenter_start(job->folder, job->count_kind, job->heap, job->guide,
                                    &counting->results.last, &instrumenter));
  ws_node_strays_t *strays = NULL;
  ws_status_t status = ws_node_strays_start(&counting->results.folder, &strays);
  ws_command_options_t watcher = {.open_source = ws_node_strays_open_source, .context = strays};
  if (!status) status = ws_job_run(job, watcher, read_modules_early, counting);
  counting->results.missing = ws_node_strays_stop(strays);
  ws_node_instrumenter_stop(instrumenter);
  return ws_status_first(status, counting->early_failure);
}

static void say_notes(const ws_node_results_t *results) {
  for (size_t i = 0; i < results->notes.all.count; i++) ws_say("%s", results->notes.all.items[i]);
}

static ws_status_t finish(ws_job_t *job, ws_node_results_t *results) {
  WS_TRY(ws_node_record_counts(results));
  if (results->modules.count == 0) {
    say_notes(results);
    if (!results->has_gaps) {
      ws_say(
          "no Node process loaded WebAssembly, and only there can --count add its counters; "
          "for any other host, make a module that counts with 'wasmscope instrument'");
    }
    ws_say_nothing_recorded(job->recording.path);
    return WS_OK;
  }
  ws_warn_of_unused_guide(job->guide);
  ws_run_t run = ws_job_facts(job);
  run.has_gaps = results->has_gaps;
  WS_TRY(ws_recorder_finish(job->recorder, &run));
  if (job->is_quiet) say_notes(results);
  ws_job_start_summary(job);
  return WS_OK;
}

ws_status_t ws_record_with_counters(ws_job_t *job) {
  counting_t counting = {.results = {.recorder = job->recorder,
                                     .kind = job->count_kind,
                                     .given_modules = ws_given_modules(&job->inputs),
                                     .notices = job->inputs.open.notices,
                                     .last = WS_NO_LAST_MODULE}};
  ws_status_t status = run_command(job, &counting);
  if (!status) status = finish(job, &counting.results);
  ws_recorder_destroy(job->recorder);
  job->recorder = NULL;
  ws_node_results_release(&counting.results);
  return status;
}
