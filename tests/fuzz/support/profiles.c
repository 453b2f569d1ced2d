// Opening a profile, and all that the commands then do with it.
#include <jansson.h>
#include <sys/mman.h>
#include <unistd.h>

#include "interop/open.h"
#include "support/fuzz.h"
#include "output/text/annotate/annotate.h"
#include "output/diff/formats.h"
#include "output/export/export.h"
#include "output/html/html.h"
#include "output/text/summary.h"
#include "output/export/wasm_split.h"
#include "wasm/split_hash.h"

enum { STEP_ODDS = 16, HASH_SIZE = 8 };

static struct {
  FILE *stream;
  char *text;
  size_t size;
} output;

FILE *fuzz_open_output(void) {
  output.stream = open_memstream(&output.text, &output.size);
  fuzz_require(output.stream, "there is memory");
  return output.stream;
}

void fuzz_close_output(fuzz_syntax_t syntax, ws_status_t status) {
  fclose(output.stream);
  if (syntax == FUZZ_TEXT) {
    fuzz_require(!memchr(output.text, '\x1b', output.size), "text holds no escape of a terminal");
  }
  if (syntax == FUZZ_JSON && !status) {
    json_error_t error;
    json_t *root =
        json_loadb(output.text, output.size, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
    fuzz_require(root || json_error_code(&error) == json_error_stack_overflow, error.text);
    json_decref(root);
  }
  free(output.text);
  wasmscope_status_destroy(status);
}

static const struct {
  ws_status_t (*write)(const ws_profile_t *, const ws_report_options_t *, FILE *);
  fuzz_syntax_t syntax;
  ws_report_options_t options;
} reports[] = {
    {ws_report_text, FUZZ_TEXT, {.terminal.columns = 60}},
    {ws_report_text, FUZZ_BYTES, {.inlined = true, .terminal = {true, 100}}},
    {ws_report_text, FUZZ_TEXT, {.by = WS_BY_LINE}},
    {ws_report_text, FUZZ_TEXT, {.by = WS_BY_FILE}},
    {ws_report_text, FUZZ_TEXT, {.by = WS_BY_MODULE}},
    {ws_report_text, FUZZ_TEXT, {.tree = true, .threshold = 1}},
    {ws_report_text, FUZZ_TEXT, {.function = "work"}},
    {ws_report_text, FUZZ_TEXT, {.sort = WS_SORT_ORDER}},
    {ws_report_text, FUZZ_TEXT, {.never_ran = true}},
    {ws_report_json, FUZZ_JSON, {.raw_names = true}},
    {ws_report_json, FUZZ_JSON, {.tree = true, .inlined = true}},
    {ws_report_json, FUZZ_JSON, {.function = "work"}},
    {ws_report_html, FUZZ_BYTES, {0}},
    {ws_export_folded, FUZZ_TEXT, {.inlined = true}},
    {ws_export_pprof, FUZZ_BYTES, {0}},
    {ws_export_firefox, FUZZ_JSON, {.inlined = true}},
    {ws_export_speedscope, FUZZ_JSON, {0}},
    {ws_export_callgrind, FUZZ_TEXT, {.inlined = true}},
    {ws_report_lcov, FUZZ_BYTES, {0}},
    {ws_report_wasm_split, FUZZ_BYTES, {0}},
};

static const ws_annotate_options_t annotations[] = {
    {.limit = 5, .threshold = 0.5, .levels = {true, true, false}, .shortens = true},
    {.limit = SIZE_MAX, .levels = {true, true, true}, .terminal.columns = 80},
    {.function = "work", .levels.native = true},
    {.limit = 5, .levels.source = true, .without_instructions = true},
};

static void make_views(const ws_profile_t *profile) {
  for (size_t i = 0; i < WS_COUNT_OF(reports); i++) {
    if (!fuzz_takes(STEP_ODDS)) continue;
    ws_report_options_t options = reports[i].options;
    options.limit = SIZE_MAX;
    FILE *stream = fuzz_open_output();
    ws_status_t status = ws_report_check(profile, &options);
    fuzz_close_output(reports[i].syntax,
                      status ? status : reports[i].write(profile, &options, stream));
  }
  for (size_t i = 0; i < WS_COUNT_OF(annotations); i++) {
    if (!fuzz_takes(STEP_ODDS)) continue;
    fuzz_close_output(FUZZ_TEXT, ws_annotate(profile, &annotations[i], fuzz_open_output()));
  }
  if (!fuzz_takes(STEP_ODDS)) return;
  fuzz_close_output(FUZZ_TEXT, ws_view_summary(profile, (ws_terminal_t){0}, fuzz_open_output()));
}

static void compare(ws_profile_t *old, ws_profile_t *new) {
  ws_diff_t diff = {0};
  ws_diff_options_t options = {.limit = SIZE_MAX, .has_gate = true};
  ws_status_t status =
      ws_diff_make((const char *[]){"old", "new"}, (ws_profile_t *[]){old, new}, &diff);
  if (!status && ws_diff_can_have_lines(&diff)) {
    status = ws_diff_lines(&diff);
    options.by_line = fuzz_takes(2);
  }
  if (!status) {
    fuzz_close_output(FUZZ_TEXT, ws_diff_text(&diff, &options, fuzz_open_output()));
    fuzz_close_output(FUZZ_TEXT, ws_diff_markdown(&diff, &options, fuzz_open_output()));
    fuzz_close_output(FUZZ_JSON, ws_diff_json(&diff, &options, fuzz_open_output()));
    fuzz_close_output(FUZZ_BYTES, ws_diff_html(&diff, &options, fuzz_open_output()));
    status = ws_diff_check_gate(&diff, &options);
  }
  wasmscope_status_destroy(status);
  ws_diff_release(&diff);
}

// The path holds the bytes until the next call.
static const char *path_of(ws_bytes_t bytes) {
  static int descriptor = -1;
  static char path[32];
  if (descriptor < 0) descriptor = memfd_create("profile", 0);
  snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
  fuzz_require(pwrite(descriptor, bytes.data, bytes.size, 0) == (ssize_t)bytes.size &&
                   ftruncate(descriptor, (off_t)bytes.size) == 0,
               "there is memory");
  return path;
}

static void merge(const ws_format_t *format, ws_bytes_t file, const ws_load_options_t *options,
                  ws_profile_t *profile) {
  const char *path = path_of(file);
  ws_writer_t recording = {0};
  ws_status_t status = ws_profiles_merge(&path, 1, format, options, &recording);
  if (!status) {
    ws_load_options_t alone = {.include_waiting = options->include_waiting};
    ws_profile_t *merged;
    fuzz_require_success(
        ws_profile_open(path_of(ws_writer_bytes(&recording)), NULL, &alone, &merged),
        "a merge stands alone");
    fuzz_require(merged->total == profile->total, "a merge keeps the total");
    ws_profile_destroy(merged);
  }
  wasmscope_status_destroy(status);
  ws_writer_release(&recording);
}

// Most of a file often opens too, as another profile of the same program.
static void compare_with_part(const ws_format_t *format, ws_bytes_t file,
                              const ws_load_options_t *options, ws_profile_t *profile) {
  file.size -= file.size / 4;
  ws_profile_t *part;
  wasmscope_status_destroy(ws_profile_open(path_of(file), format, options, &part));
  compare(part ? part : profile, profile);
  ws_profile_destroy(part);
}

static ws_status_t use_file(const ws_format_t *format, ws_bytes_t file, ws_binaries_t modules) {
  ws_load_options_t options = {
      .include_waiting = fuzz_takes(2), .with_timeline = true, .modules = modules};
  (void)format->recognises(&(ws_foreign_file_t){"profile", file, modules});
  ws_profile_t *profile;
  WS_TRY(ws_profile_open(path_of(file), format, &options, &profile));
  make_views(profile);
  if (fuzz_takes(STEP_ODDS)) merge(format, file, &options, profile);
  if (fuzz_takes(STEP_ODDS)) compare_with_part(format, file, &options, profile);
  ws_profile_destroy(profile);
  return WS_OK;
}

// No mutation would find a hash, so a file has a word in its place.
static void fill_in(ws_writer_t *file, const char *word, uint64_t hash) {
  size_t size = file->size;
  for (uint8_t *at = file->data;
       size && (at = memmem(at, size - (size_t)(at - file->data), word, HASH_SIZE));
       at += HASH_SIZE) {
    memcpy(at, &hash, HASH_SIZE);
  }
}

ws_status_t fuzz_profile(const char *format_name, ws_bytes_t bytes) {
  const ws_format_t *format = ws_formats;
  while (strcmp(format->name, format_name) != 0) format++;
  fuzz_input_t input = fuzz_split(bytes);
  fuzz_serve("recorded.wasm", input.module);
  if (input.module.size == 0) return use_file(format, input.file, (ws_binaries_t){0});
  ws_binary_t *binary;
  WS_TRY(fuzz_binary(input.module, (ws_notices_t){0}, &binary));
  ws_writer_t file = {0};
  ws_write_bytes(&file, input.file);
  fill_in(&file, "FILEHASH", binary->hash);
  fill_in(&file, "CODEHASH", binary->code_hash);
  fill_in(&file, "SPLITSUM", ws_split_hash(input.module));
  bool is_found_by_path = file.size && memmem(file.data, file.size, "recorded.wasm", 13);
  ws_status_t status =
      use_file(format, ws_writer_bytes(&file), (ws_binaries_t){&binary, !is_found_by_path});
  ws_writer_release(&file);
  ws_binary_destroy(binary);
  return status;
}
