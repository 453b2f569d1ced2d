#include <signal.h>

#include "base/os/child.h"
#include "base/os/output.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/messages.h"
#include "cli/recording.h"
#include "cli/summary.h"
#include "host/node/copier.h"
#include "host/node/results.h"

static const ws_option_t options[] = {
    {"quiet", 'q', NULL, "No summary"},
    {0},
};

typedef struct node_run_t {
  const ws_arguments_t *arguments;
  ws_count_kind_t kind;
  bool quiet;
  ws_inputs_t inputs;
  ws_writer_t command_line;
  ws_writer_t ending;
  ws_recorder_options_t recording;
  ws_recorder_t *recorder;  // For counts.
  ws_output_t output;       // For samples.
  ws_node_folder_t folder;
  ws_child_result_t result;
  ws_node_results_t results;
  ws_status_t early_failure;
} node_run_t;

// Before the program runs, so that a bad output costs no run.
static ws_status_t prepare(node_run_t *run) {
  const ws_arguments_t *arguments = run->arguments;
  WS_TRY(ws_inputs_open(arguments, &run->inputs));
  WS_TRY(ws_protect_inputs(arguments, 1, run->recording.path));
  ws_write_format(&run->command_line, "node");
  ws_write_operands(&run->command_line, arguments);
  run->recording.command = ws_writer_text(&run->command_line);
  run->recording.remaps = run->inputs.open.remaps;
  WS_TRY(ws_writer_status(&run->command_line));
  WS_TRY(run->kind ? ws_recorder_create(&run->recording, &run->recorder)
                   : ws_output_open(run->recording.path, &run->output));
  run->results = (ws_node_results_t){.folder = &run->folder,
                                     .unstripped = ws_given_modules(&run->inputs),
                                     .remaps = run->inputs.open.remaps,
                                     .notices = ws_printed_notices(),
                                     .rate = run->recording.rate,
                                     .recorder = run->recorder};
  return ws_node_folder_create(ws_argument_text(arguments, "count", ""), run->recording.rate,
                               &run->folder);
}

// Describing every function takes time, and counts do not suffer from work that goes on beside
// them.
static void harvest_early(void *context) {
  node_run_t *run = context;
  if (!run->early_failure) run->early_failure = ws_node_read_modules(&run->results);
}

static ws_status_t run_node(node_run_t *run) {
  const ws_arguments_t *arguments = run->arguments;
  const char *preload = run->folder.preload;
  const char *const head[] = {"node", "--require", preload};
  size_t head_count = preload ? WS_COUNT_OF(head) : 1;
  char **argv = calloc(head_count + arguments->operand_count + 1, sizeof(char *));
  if (!argv) return ws_out_of_memory();
  memcpy((void *)argv, head, head_count * sizeof(char *));
  memcpy((void *)(argv + head_count), (void *)arguments->operands,
         arguments->operand_count * sizeof(char *));
  ws_child_options_t child = {argv, preload ? run->folder.signals : -1,
                              run->kind ? harvest_early : NULL, run};
  ws_status_t status = ws_child_run(&child, &run->result);
  free((void *)argv);
  return ws_status_first(status, run->early_failure);
}

static ws_status_t read_results(node_run_t *run) {
  ws_child_result_t *result = &run->result;
  WS_TRY(ws_node_read_results(&run->results));
  if (ws_node_folder_count(&run->folder, "unanswered")) result->signal = result->received_signal;
  if (result->signal == SIGINT) {
    ws_write_format(&run->ending, "interrupted");
  } else if (result->signal) {
    ws_write_format(&run->ending, "ended by signal %d", result->signal);
  } else {
    ws_write_format(&run->ending, "exit status %d", result->exit_code);
  }
  run->results.run = (ws_run_t){.command = run->recording.command,
                                .ending = ws_writer_text(&run->ending),
                                .wall_time = result->wall_time,
                                .cpu_time = result->cpu_time,
                                .has_gaps = run->results.run.has_gaps};
  return WS_OK;
}

static bool has_wasm(node_run_t *run) {
  return run->results.modules.count > 0 || run->results.has_unknown_wasm ||
         ws_node_folder_count(&run->folder, "*.wasm") > 0;
}

static ws_status_t write_samples(node_run_t *run) {
  ws_writer_t recording = {0};
  ws_status_t status = ws_node_record_samples(&run->results, &recording);
  if (!status && has_wasm(run)) {
    fwrite(recording.data, 1, recording.size, run->output.stream);
    run->output.old_suffix = WS_OLD_SUFFIX;
    status = ws_output_finish(&run->output, NULL);
  }
  ws_writer_release(&recording);
  return status;
}

static void say_notes(const ws_node_results_t *results) {
  for (size_t i = 0; i < results->notes.all.count; i++) ws_say("%s", results->notes.all.items[i]);
}

static ws_status_t record(node_run_t *run) {
  ws_node_results_t *results = &run->results;
  const char *path = run->recording.path;
  bool has_modules = results->modules.count > 0;
  bool has_data = ws_node_folder_count(&run->folder, "*.saved") > 0 && (has_modules || !run->kind);
  if (has_data) {
    WS_TRY(run->kind ? ws_node_record_counts(results, run->kind) : write_samples(run));
  }
  has_data &= has_wasm(run);
  if (has_data && !run->quiet) {
    WS_TRY(ws_show_summary(
        path, run->kind ? ws_recorder_reopen(run->recorder) : ws_output_reopen(&run->output)));
  } else {
    say_notes(results);
  }
  if (!has_wasm(run)) {
    ws_say("the program loaded no WebAssembly; processes that it starts are not followed");
  }
  if (!has_data) ws_say_nothing_recorded(path);
  return WS_OK;
}

static ws_status_t profile(node_run_t *run) {
  if (!run->kind && run->recording.rate == 0) return run_node(run);
  WS_TRY(prepare(run));
  if (!run->quiet) ws_warn_of_late_options(run->arguments, "script");
  ws_copier_t *copier = NULL;
  if (run->kind) WS_TRY(ws_copier_start(run->folder.path, run->kind, &copier));
  ws_status_t status = run_node(run);
  ws_copier_stop(copier);
  WS_TRY(status);
  WS_TRY(read_results(run));
  return record(run);
}

static void read_options(const ws_arguments_t *arguments, node_run_t *run) {
  if (arguments->operand_count == 0) ws_usage_error(arguments, "node needs a SCRIPT");
  run->arguments = arguments;
  run->kind = ws_argument_count_kind(arguments, WS_COUNT_NONE);
  run->quiet = ws_argument_given(arguments, "quiet");
  run->recording = ws_read_recording_options(arguments);
}

static int node_main(const ws_arguments_t *arguments) {
  node_run_t run = {0};
  read_options(arguments, &run);
  int own_code = ws_exit_code(profile(&run));
  // An error takes away an output that was not published.
  wasmscope_status_destroy(ws_output_close(&run.output, ws_error("the run is over")));
  ws_recorder_destroy(run.recorder);
  ws_node_results_release(&run.results);
  ws_node_folder_remove(&run.folder);
  ws_inputs_release(&run.inputs);
  ws_writer_release(&run.command_line);
  ws_writer_release(&run.ending);
  if (run.result.signal) ws_die_of(run.result.signal);
  return run.result.exit_code ? run.result.exit_code : own_code;
}

const ws_command_t ws_node_command = {
    .name = "node",
    .summary = "Run a Node program, and record every module that it loads",
    .operands = "SCRIPT [ARG...]",
    .has_guest = true,
    .option_groups = {ws_recording_options, options, ws_symbol_options},
    .example = "wasmscope node --count calls app.js input.txt",
    .main = node_main,
};
