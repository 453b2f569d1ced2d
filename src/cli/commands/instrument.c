#include "base/os/output.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/messages.h"
#include "cli/overwrite.h"
#include "host/wasmtime/embedded/text_format.h"
#include "instrument/component/component.h"
#include "instrument/dump/dump.h"
#include "wasm/header.h"

static const char *const places[] = {"auto", "globals", "memory", NULL};

static const ws_option_t instrument_options[] = {
    {"count", 0, "KIND", "order, calls, coverage, blocks (default), stacks or heap",
     WS_CHOICES(ws_count_kinds)},
    WS_ALLOCATOR_OPTION,
    WS_GUIDE_OPTION,
    {"module", 0, "FILE",
     "The unstripped build, for heap; the original, for a guide of raw counters"},
    {"storage", 0, "PLACE", "Of the counters: auto (default), globals, or memory (for Wasmtime)",
     WS_CHOICES(places)},
    {"dump-at-exit", 0, "PATH", "Make a WASI command write its counts to PATH as it ends"},
    {"output", 'o', "FILE", "Where the counting module goes; MODULE itself is kept as FILE.orig"},
    {"quiet", 'q', NULL, "Print nothing but errors"},
    {0},
};

typedef struct job_t {
  const char *input;
  const char *output;
  const char *dump_path;
  ws_rewrite_options_t options;
  ws_rewritten_t rewritten;
  ws_output_t file;       // If the copy goes there as it is made, and not to `rewritten`.
  ws_writer_t kept_path;  // Of the original, if the output replaces it.
} job_t;

// The file gets its name only at the end. If it cannot be opened, the later attempt says why.
static void open_early(ws_bytes_t input, job_t *job) {
  if (job->dump_path || ws_is_component(input) || !ws_output_would_be_nameless(job->output)) return;
  wasmscope_status_destroy(ws_output_open(job->output, &job->file));
  if (job->file.stream) job->options.file = &job->file;
  job->file.replaces_copy = ws_is_instrumented_copy(job->output);
}

static ws_status_t rewrite_contents(ws_writer_t *file, job_t *job) {
#if WS_HAS_ENGINE
  WS_TRY(ws_status_prefix(ws_assemble_if_text(file), "%s", job->input));
#endif
  ws_bytes_t bytes = ws_writer_bytes(file);
  open_early(bytes, job);
  ws_status_t status = ws_rewrite_file(bytes, &job->options, job->dump_path, &job->rewritten);
  WS_TRY(ws_status_prefix(status, "%s", job->input));
  return ws_protect_original(job->input, bytes, job->output, &job->kept_path);
}

static ws_status_t rewrite_file(job_t *job) {
  ws_writer_t file = {0};
  ws_status_t status = ws_read_module_file(job->input, &file);
  if (!status) status = rewrite_contents(&file, job);
  ws_writer_release(&file);
  if (status || job->options.file) return ws_output_close(&job->file, status);
  return ws_output_write_file(job->output, ws_writer_bytes(&job->rewritten.bytes));
}

static const char *read_dump_path(const ws_arguments_t *arguments) {
  const char *path = ws_argument_text(arguments, "dump-at-exit", NULL);
  const char *fault = path ? ws_dump_path_fault(path) : NULL;
  if (fault) ws_usage_error(arguments, "the path of --dump-at-exit %s", fault);
  return path;
}

static void say_what_is_next(const job_t *job, const char *counted, const char *original) {
  bool is_component = ws_is_component(ws_writer_bytes(&job->rewritten.bytes));
  const char *output = job->output;
  if (strcmp(output, "-") == 0) output = is_component ? "a component" : "a module";
  if (job->dump_path) {
    ws_say(
        "wrote %s, which counts %s; run it with access to the directory of %s (--dir%s), then use "
        "'wasmscope report %s --module %s'",
        output, counted, job->dump_path,
        is_component ? "" : "; Wasmer keeps a file only under an absolute path and --volume",
        job->dump_path, original);
  } else {
    ws_say(
        "wrote %s, which counts %s; save what its export %s returns%s, then use 'wasmscope report "
        "FILE --module %s'",
        output, counted, job->rewritten.query_export,
        is_component ? "" : " ('wasmscope run --rate 0 --instrument-file FILE' does)", original);
  }
}

static int instrument(const ws_arguments_t *arguments) {
  const char *input = arguments->operands[0];
  const char *output = ws_argument_text(arguments, "output", NULL);
  if (!output) ws_usage_error(arguments, "say where the counting module goes, with -o FILE");
  bool quiet = ws_argument_given(arguments, "quiet");
  ws_rewrite_options_t options = {.kind = ws_argument_count_kind(arguments, WS_COUNT_BLOCKS),
                                  .notices = quiet ? (ws_notices_t){0} : ws_printed_notices()};
  options.storage = (wasmscope_storage_t)ws_argument_choice(arguments, "storage", 0);
  const char *dump_path = read_dump_path(arguments);

  job_t job = {.input = input, .output = output, .dump_path = dump_path, .options = options};
  ws_inputs_t inputs;
  ws_status_t status = ws_inputs_open(arguments, &inputs);
  if (!status) status = ws_read_heap_options(arguments, &inputs, &job.options.heap);
  if (strcmp(input, "-") != 0) job.options.heap.path = input;
  const char *build = ws_argument_text(arguments, "module", NULL);
  if (!status && build) status = ws_protect_input(build, output);
  const char *guide = ws_argument_text(arguments, "guide", NULL);
  if (!status && guide) status = ws_protect_input(guide, output);
  if (!status) status = ws_read_guide(arguments, options.kind, &inputs, &job.options.guide);
  if (!status) status = rewrite_file(&job);
  if (!status) ws_warn_of_unused_guide(job.options.guide);
  ws_inputs_release(&inputs);
  const char *original = strcmp(input, "-") == 0 ? "ORIGINAL" : input;
  if (!status && job.kept_path.size) {
    original = ws_writer_text(&job.kept_path);
    ws_notice(options.notices, "kept the original as %s", original);
  }
  if (!status && !quiet) {
    const char *counted = options.kind == WS_COUNT_ORDER      ? "the order of first calls"
                          : options.kind == WS_COUNT_COVERAGE ? "which blocks run"
                          : options.kind == WS_COUNT_HEAP
                              ? "its heap"
                              : ws_argument_text(arguments, "count", "blocks");
    say_what_is_next(&job, counted, original);
  }
  ws_writer_release(&job.kept_path);
  ws_rewritten_release(&job.rewritten);
  return ws_exit_code(status);
}

const ws_command_t ws_instrument_command = {
    .name = "instrument",
    .summary = "Write a copy of a module that counts what it runs, on any engine",
    .operands = "MODULE -o FILE",
    .min_operands = 1,
    .max_operands = 1,
    .option_groups = {instrument_options},
    .example = "wasmscope instrument --count calls app.wasm -o app.counting.wasm",
    .main = instrument,
};
