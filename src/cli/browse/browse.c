#include "cli/browse/browse.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/os/child.h"
#include "cli/messages.h"
#include "cli/summary.h"
#include "host/browser/visit.h"
#include "recording/sink.h"

typedef struct job_t {
  const ws_browse_options_t *options;
  ws_inputs_t inputs;
  ws_recorder_options_t recording;
  ws_browser_t browser;
  ws_page_modules_t modules;
  ws_page_samples_t samples;
  ws_page_counts_t counts;
  ws_visit_result_t result;
  bool has_gaps;
} job_t;

static void print_console(bool is_error, const char *line) {
  ws_writer_t text = {0};
  ws_write_printable(&text, line);
  FILE *stream = is_error ? stderr : stdout;
  fprintf(stream, "%s\n", ws_writer_text(&text));
  fflush(stream);
  ws_writer_release(&text);
}

// From here on, they end the visit and not the process.
static ws_status_t hold_signals(int *out_signals) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGINT);
  sigaddset(&set, SIGTERM);
  // A blocked signal arrives even if it is ignored, as under nohup.
  struct sigaction hangup;
  if (sigaction(SIGHUP, NULL, &hangup) != 0 || hangup.sa_handler != SIG_IGN)
    sigaddset(&set, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &set, NULL);
  signal(SIGPIPE, SIG_IGN);
  *out_signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
  return *out_signals < 0 ? ws_system_error(errno, "cannot wait for signals") : WS_OK;
}

static ws_status_t visit(job_t *job) {
  const ws_browse_options_t *options = job->options;
  ws_server_t *server = job->modules.server;
  if (server) WS_TRY(ws_server_start(server));
  ws_visit_options_t plan = {.browser = &job->browser,
                             .url = server ? ws_server_page(server) : options->page,
                             .duration = options->duration,
                             .modules = &job->modules,
                             .samples = options->count_kind ? NULL : &job->samples,
                             .counts = options->count_kind ? &job->counts : NULL,
                             .print = options->browser.is_headless ? print_console : NULL};
  WS_TRY(hold_signals(&plan.signals));
  if (!options->is_quiet && !options->duration) {
    ws_say("recording until %s, or Ctrl-C", options->browser.is_headless
                                                ? "the page calls console.profileEnd()"
                                                : "the window is closed");
  }
  ws_status_t status = ws_visit(&plan, &job->result);
  close(plan.signals);
  ws_browser_stop(&job->browser);
  WS_TRY(status);
  WS_TRY(ws_page_counts_note(&job->counts, &job->result.gaps));
  job->has_gaps = job->result.gaps.all.count > 0;
  return ws_note_unused_modules(&job->modules, &job->result.gaps);
}

static ws_run_t facts_of(const job_t *job) {
  return (ws_run_t){.command = job->recording.command,
                    .ending = job->result.ending,
                    .wall_time = job->result.wall_time,
                    .has_gaps = job->has_gaps};
}

static void say_notes(const job_t *job) {
  const ws_strings_t *notes = &job->result.gaps;
  for (size_t i = 0; i < notes->all.count; i++) ws_say("%s", notes->all.items[i]);
}

static ws_status_t record_nothing(const job_t *job) {
  say_notes(job);
  return ws_error("no WebAssembly was %s, so %s was not written",
                  job->options->count_kind ? "counted" : "seen to run", job->recording.path);
}

// Takes the descriptor.
static ws_status_t show_summary(const job_t *job, int descriptor) {
  if (!job->options->is_quiet)
    return ws_show_summary(job->recording.path, job->recording.appends, descriptor, NULL);
  say_notes(job);
  if (descriptor >= 0) close(descriptor);
  return WS_OK;
}

static ws_status_t count(job_t *job) {
  WS_TRY(ws_recorder_create(&job->recording, &job->counts.recorder));
  ws_recorder_t *recorder = job->counts.recorder;
  WS_TRY(visit(job));
  if (!ws_recorder_has_modules(recorder)) return record_nothing(job);
  ws_warn_of_unused_guide(job->counts.copier.guide);
  WS_TRY(ws_page_counts_record(&job->counts, job->result.has_trapped));
  for (size_t i = 0; i < job->result.gaps.all.count; i++) {
    WS_TRY(ws_recorder_add_note(recorder, job->result.gaps.all.items[i]));
  }
  ws_run_t run = facts_of(job);
  WS_TRY(ws_recorder_finish(recorder, &run));
  return show_summary(job, ws_recorder_reopen(recorder));
}

static ws_status_t save_samples(job_t *job, ws_recording_t *recording, ws_writer_t *chunks) {
  WS_TRY(ws_profile_create(&recording->profile));
  recording->profile->keeps_timeline = true;
  WS_TRY(ws_recording_begin_file(recording, job->recording.path));
  for (size_t i = 0; i < job->result.gaps.all.count; i++) {
    WS_TRY(ws_profile_add_note(recording->profile, "%s", job->result.gaps.all.items[i]));
  }
  WS_TRY(ws_page_samples_record(&job->samples, &job->modules, facts_of(job),
                                job->recording.without_sources, recording));
  return ws_recording_save(recording, job->recording.without_sources, chunks);
}

static ws_status_t sample(job_t *job, ws_sink_t *sink) {
  WS_TRY(ws_sink_open(job->recording.path, job->recording.appends, sink));
  WS_TRY(visit(job));
  bool has_wasm;
  WS_TRY(ws_page_samples_match(&job->samples, &job->modules, &has_wasm));
  if (!has_wasm) return record_nothing(job);
  ws_recording_t recording = {.remaps = job->recording.remaps, .is_for_saving = true};
  ws_sink_identify(sink, &recording.kept_chunks);
  ws_writer_t chunks = {0};
  ws_status_t status = save_samples(job, &recording, &chunks);
  if (!status) ws_sink_write(sink, &chunks);
  ws_recording_release(&recording);
  ws_writer_release(&chunks);
  WS_TRY(status);
  ws_sink_finish(sink);
  WS_TRY(ws_sink_status(sink));
  return show_summary(job, ws_output_reopen(&sink->output));
}

static ws_status_t browse(job_t *job, const ws_arguments_t *arguments) {
  const ws_browse_options_t *options = job->options;
  WS_TRY(ws_inputs_open(arguments, &job->inputs));
  WS_TRY(ws_read_heap_options(arguments, &job->inputs, &job->counts.copier.heap));
  WS_TRY(ws_read_guide(arguments, options->count_kind, &job->inputs, &job->counts.copier.guide));
  WS_TRY(ws_protect_inputs(arguments, 1, job->recording.path));
  job->recording.remaps = job->inputs.open.remaps;
  job->modules.given = ws_given_modules(&job->inputs);
  if (options->browser.visits_own_server)
    WS_TRY(ws_server_create(options->page, &job->modules.server));
  WS_TRY(ws_browser_start(&options->browser, &job->browser));
  if (options->count_kind) return count(job);
  ws_sink_t sink;
  ws_status_t status = sample(job, &sink);
  ws_sink_release(&sink);
  return status;
}

int ws_browse(const ws_arguments_t *arguments, const ws_browse_options_t *options) {
  job_t job = {.options = options,
               .recording = options->recording,
               .modules.notices = ws_printed_notices(),
               .samples.rate = options->recording.rate,
               .counts.copier.kind = options->count_kind};
  job.recording.command = options->page;
  int exit_code = ws_exit_code(browse(&job, arguments));
  ws_browser_stop(&job.browser);
  ws_recorder_destroy(job.counts.recorder);
  ws_page_counts_release(&job.counts);
  ws_page_samples_release(&job.samples);
  ws_server_destroy(job.modules.server);
  ws_page_modules_release(&job.modules);
  ws_strings_release(&job.result.gaps);
  ws_inputs_release(&job.inputs);
  // Ctrl-C is an ordinary way to stop.
  if (job.result.signal && job.result.signal != SIGINT) ws_die_of(job.result.signal);
  return exit_code;
}
