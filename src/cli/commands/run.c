#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/output.h"
#include "base/os/task.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/recording.h"
#include "cli/run/agents.h"
#include "cli/run/feedback.h"
#include "cli/run/installed.h"
#include "cli/run/program.h"
#include "cli/summary.h"
#include "host/wasmtime/embedded/runner.h"
#include "host/wasmtime/embedded/settings_trial.h"
#include "instrument/counters/query.h"

static const ws_option_t options[] = {
    {"agent", 0, "LIST", "Show the code to other profilers: any of perfmap, jitdump and vtune",
     WS_CHOICES(ws_agent_names)},
    {"instrument-file", 0, "FILE", "Write the counters file that __query_instruments returns"},
    {"instrument_file", 0, "FILE", NULL},
    {"quiet", 'q', NULL, "No summary and no progress"},
    {0},
};

typedef struct run_t {
  const ws_arguments_t *arguments;
  bool quiet;
  bool counts;
  const char *instrument_path;  // Or NULL.
  bool has_emptied_file;        // That one, which had data and has none of this run.
  ws_loaded_program_t loaded;
  ws_writer_t command_line;
  ws_recorder_options_t recording;
  int recording_descriptor;  // For the summary.
  ws_runner_options_t runner;
  ws_announcer_t announcer;
  ws_progress_t progress;
  ws_run_result_t result;
} run_t;

static bool is_recording(const run_t *run) {
  return run->counts || run->recording.rate > 0;
}

// Also at the end there may be data to keep, of a run that overlapped this one.
static ws_status_t write_instrument_file(run_t *run, ws_bytes_t bytes) {
  struct stat earlier;
  bool has_data = stat(run->instrument_path, &earlier) == 0 && earlier.st_size > 0;
  WS_TRY(ws_output_replace_file(run->instrument_path, bytes, has_data));
  run->has_emptied_file = has_data && bytes.size == 0;
  return WS_OK;
}

// Before anything is read, so that no failure leaves the data of an earlier run.
static ws_status_t empty_instrument_file(run_t *run) {
  const char *path = run->instrument_path;
  WS_TRY(ws_program_protect_inputs(run->arguments, path));
  if (is_recording(run) &&
      (strcmp(path, run->recording.path) == 0 || ws_is_same_file(path, run->recording.path))) {
    return ws_error("%s: the instrument file cannot be the recording too", path);
  }
  return write_instrument_file(run, (ws_bytes_t){0});
}

static void say_where_earlier_data_is(const run_t *run) {
  if (!run->has_emptied_file) return;
  char *target = realpath(run->instrument_path, NULL);
  if (target) ws_say("the earlier %s is kept as %s" WS_OLD_SUFFIX, run->instrument_path, target);
  free(target);
}

static ws_status_t create_recorder(run_t *run) {
  WS_TRY(ws_program_protect_inputs(run->arguments, run->recording.path));
  ws_write_operands(&run->command_line, run->arguments);
  run->recording.command = ws_writer_text(&run->command_line);
  run->recording.remaps = run->loaded.inputs.open.remaps;
  WS_TRY(ws_writer_status(&run->command_line));
  return ws_recorder_create(&run->recording, &run->runner.recorder);
}

static ws_status_t print_results(const ws_writer_t *results) {
  return results->size ? ws_output_write_file(NULL, ws_writer_bytes(results)) : WS_OK;
}

static void warn_of_sampled_probes(const ws_program_t *program) {
  for (size_t i = 0; i < program->modules.count; i++) {
    const ws_binary_t *binary = program->modules.items[i].binary;
    if (!ws_module_custom_section(&binary->module, WS_INSTRUMENTED_SECTION)) continue;
    ws_say("%s is instrumented, so its samples include the probes' time; --rate 0 takes none",
           binary->path);
    if (ws_program_is_component(program)) return;
  }
}

static ws_status_t load(run_t *run) {
  if (run->instrument_path) WS_TRY(empty_instrument_file(run));
  WS_TRY(ws_program_load(run->arguments, &run->loaded));
  if (!run->quiet) ws_warn_of_late_options(run->arguments, "module");
  if (!run->quiet && run->recording.rate) warn_of_sampled_probes(&run->loaded.program);
  return WS_OK;
}

static ws_status_t profile(run_t *run) {
  // As in `wasmtime run`, a closed pipe or a file past its size limit is an error to handle.
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  ws_hold_stop_signals();
  ws_status_t status = is_recording(run) ? create_recorder(run) : WS_OK;
  run->announcer.remaps = run->loaded.inputs.open.remaps;
  if (!status) status = ws_announcer_open(&run->announcer);
  if (!status) status = ws_run_program(&run->runner, &run->result);
  if (!run->quiet) run->recording_descriptor = ws_recorder_reopen(run->runner.recorder);
  // This ends the recorder's use of the symbols, which the backtrace needs.
  ws_recorder_destroy(run->runner.recorder);
  const ws_run_result_t *result = &run->result;
  ws_bytes_t instruments = ws_writer_bytes(&result->instruments);
  if (instruments.size) status = ws_status_first(status, write_instrument_file(run, instruments));
  ws_release_stop_signals();

  status = ws_status_first(status, print_results(&result->outcome.results));
  WS_TRY(ws_status_first(status, ws_explain_outcome(&run->loaded.program, &result->outcome)));
  if (result->started) ws_warn_of_unused_guide(run->loaded.program.guide);
  if (result->recorded_nothing) ws_say_nothing_recorded(run->recording.path);
  if (run->quiet || !result->started) return WS_OK;
  ws_describe_memory(result->memory);
  WS_TRY(ws_show_summary(run->recording.path, run->recording.appends, run->recording_descriptor,
                         NULL));
  if (run->instrument_path)
    ws_describe_instrument_file(run->instrument_path, result->instruments.size);
  return ws_describe_agents(&run->announcer, run->arguments);
}

static ws_status_t list_settings(char group) {
  ws_writer_t keys = {0};
  ws_settings_write_keys(group, &keys);
  ws_status_t status = ws_writer_status(&keys);
  if (!status) status = ws_output_write_file(NULL, ws_writer_bytes(&keys));
  ws_writer_release(&keys);
  return status;
}

static void read_options(const ws_arguments_t *arguments, run_t *run) {
  if (arguments->operand_count == 0) ws_usage_error(arguments, "run needs a MODULE");
  run->arguments = arguments;
  run->quiet = ws_argument_given(arguments, "quiet");
  run->counts = ws_argument_given(arguments, "count");
  run->instrument_path = ws_argument_text(arguments, "instrument-file",
                                          ws_argument_text(arguments, "instrument_file", ""));
  if (!*run->instrument_path) run->instrument_path = NULL;
  run->progress.path = arguments->operands[0];
  run->recording = ws_read_recording_options(arguments);
  if (run->instrument_path) ws_refuse_standard_output(arguments, run->instrument_path);
  run->announcer =
      (ws_announcer_t){.kinds = ws_argument_agents(arguments), .notices = ws_printed_notices()};
  run->runner = (ws_runner_options_t){
      .program = &run->loaded.program,
      .rate = run->recording.rate,
      .queries_instruments = run->instrument_path != NULL,
      .announcer = run->announcer.kinds ? &run->announcer : NULL,
      .start_time = ws_clock_now(CLOCK_MONOTONIC),
      .notices = ws_printed_notices(),
      .on_compile = run->quiet ? NULL : ws_show_compile_progress,
      .context = &run->progress,
  };
}

static int run_main(const ws_arguments_t *arguments) {
  char group = ws_group_to_list(arguments);
  if (group) return ws_exit_code(list_settings(group));
  run_t run = {0};
  read_options(arguments, &run);
  ws_status_t status = load(&run);
  if (!status && run.recording.rate > 0 && ws_find_gc_module(&run.loaded.program)) {
    int code = ws_run_on_installed_wasmtime(arguments, &run.loaded.program);
    say_where_earlier_data_is(&run);
    ws_program_unload(&run.loaded);
    return code;
  }
  if (!status) status = ws_settings_try(&run.loaded.program.settings);
  int own_code = ws_exit_code(status ? status : profile(&run));
  if (run.result.started || !run.result.abandoned) {
    own_code |= ws_exit_code(ws_announcer_close(&run.announcer));
  }
  say_where_earlier_data_is(&run);
  int code = run.result.outcome.exit_code ? run.result.outcome.exit_code : own_code;

  // Dying of the signal tells a calling shell to stop too.
  if (run.result.stop_signal) raise(run.result.stop_signal);
  if (run.result.abandoned) _exit(code);
  ws_run_result_release(&run.result);
  ws_writer_release(&run.command_line);
  ws_program_unload(&run.loaded);
  return code;
}

const ws_command_t ws_run_command = {
    .name = "run",
    .summary = "Run a module on Wasmtime, and record where its time goes",
    .operands = "MODULE [ARG...]",
    .has_guest = true,
    .option_groups = {ws_recording_options, options, ws_program_options, ws_symbol_options},
    .example = "wasmscope run --dir . app.wasm input.txt",
    .main = run_main,
};
