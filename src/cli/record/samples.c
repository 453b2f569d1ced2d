#include "cli/record/samples.h"

#include <math.h>
#include <stdio.h>

#include "base/os/clock.h"
#include "cli/messages.h"
#include "cli/record/hosts.h"

// A smaller share of the samples needs no note.
enum { NOTABLE_PERCENT = 2 };

static bool is_notable(uint64_t part, const ws_tracker_totals_t *totals) {
  return part > 0 && 100 * part >= NOTABLE_PERCENT * totals->recorded;
}

// A tick that comes late stands for several samples, which then say less than their number
// suggests.
static ws_status_t note_late_ticks(const ws_job_t *job, const ws_tracker_totals_t *totals) {
  enum { NOTABLE_WEIGHT = 4 };
  if (totals->squares <= NOTABLE_WEIGHT * totals->recorded) return WS_OK;
  char note[192];
  // Two standard errors of a share of one half.
  snprintf(
      note, sizeof note,
      "ptrace could look only every %.0f samples or so, as on a busy machine, so a share may be "
      "off by %.0f points. Perf events have no such delay.",
      (double)totals->squares / (double)totals->recorded,
      ceil(100 * sqrt((double)totals->squares) / (double)totals->recorded));
  return ws_recorder_add_note(job->recorder, note);
}

static ws_status_t add_notes(const ws_job_t *job, const ws_followed_t *result) {
  const ws_tracker_totals_t *totals = &result->totals;
  if (is_notable(totals->in_kernel, totals)) {
    WS_TRY(ws_recorder_add_note(job->recorder,
                                "[kernel] has no callers, because perf events hide them from this "
                                "user. --sampler ptrace sees them."));
  }
  if (result->method == WS_METHOD_PERF && is_notable(totals->cut, totals)) {
    WS_TRY(ws_recorder_add_note(job->recorder,
                                "[truncated] stands for callers beyond the part of a stack that "
                                "perf events copy. --sampler ptrace copies more."));
  }
  if (is_notable(totals->lacking_go, totals)) {
    WS_TRY(ws_recorder_add_note(job->recorder,
                                "[incomplete] stands for the callers of a Go function that was "
                                "resumed. Reading them takes the module, and ptrace, which starts "
                                "when Go is first seen to run."));
  }
  WS_TRY(note_late_ticks(job, totals));
  if (!is_notable(totals->left_out, totals)) return WS_OK;
  char note[96];
  snprintf(note, sizeof note, "Left out: %.2f s of CPU time, in processes that ran no wasm.",
           (double)totals->left_out / job->recording.rate);
  return ws_recorder_add_note(job->recorder, note);
}

static ws_status_t finish(ws_job_t *job, const ws_followed_t *result) {
  if (!result->totals.has_wasm) {
    ws_say("no WebAssembly was seen to run, so %s was not written", job->recording.path);
    return WS_OK;
  }
  WS_TRY(add_notes(job, result));
  ws_run_t run = ws_job_facts(job);
  // The kernel's figure has the processes that were left out, and lacks those not waited for.
  uint64_t sampled = result->totals.recorded * (WS_NANOSECONDS_PER_SECOND / job->recording.rate);
  if (result->totals.left_out > 0 || run.cpu_time < sampled) run.cpu_time = sampled;
  WS_TRY(ws_recorder_finish(job->recorder, &run));
  ws_job_start_summary(job);
  return WS_OK;
}

static ws_status_t sample(ws_job_t *job, const ws_host_options_t *host_options,
                          ws_follow_options_t *options) {
  for (size_t i = 0; ws_hosts[i]; i++) WS_TRY(ws_hosts[i](host_options, &options->hosts[i]));
  ws_job_prepare_summary(job);
  ws_followed_t result;
  ws_status_t status = ws_follow(options, &result);
  job->ending = result.ending;
  if (!result.is_refused) return status ? status : finish(job, &result);
  ws_status_t refusal = ws_error(
      "this system allows no sampling (%s); for Node, 'node --cpu-prof' writes a profile that "
      "'wasmscope report' reads",
      wasmscope_status_message(status));
  wasmscope_status_destroy(status);
  return refusal;
}

ws_status_t ws_record_samples(ws_job_t *job, ws_method_t method) {
  ws_host_options_t host_options = {.recorder = job->recorder,
                                    .argv = job->argv,
                                    .modules = ws_given_modules(&job->inputs),
                                    .folder = job->folder,
                                    .notices = ws_printed_notices()};
  ws_follow_options_t options = {.argv = job->argv,
                                 .folder = job->folder,
                                 .method = method,
                                 .rate = job->recording.rate,
                                 .recorder = job->recorder};
  ws_status_t status = sample(job, &host_options, &options);
  ws_recorder_destroy(job->recorder);
  job->recorder = NULL;
  for (size_t i = 0; i < WS_HOST_LIMIT; i++) {
    if (options.hosts[i]) options.hosts[i]->destroy(options.hosts[i]);
  }
  return status;
}
