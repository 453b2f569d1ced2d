// Opening a profile, and all that the commands then do with it.
#include <jansson.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/filter/between.h"
#include "analysis/metrics.h"
#include "cli/needs.h"
#include "interop/open.h"
#include "interop/wasm_split/export.h"
#include "output/diff/formats.h"
#include "output/export/export.h"
#include "output/text/annotate/annotate.h"
#include "output/text/summary.h"
#include "support/fuzz.h"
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

static ws_status_t write_lcov(const ws_profile_t *profile, const ws_report_options_t *options,
                              FILE *stream) {
  WS_TRY(ws_need_counts(profile, WS_COUNT_BLOCKS, "lcov"));
  return ws_report_lcov(profile, options, stream);
}

static ws_status_t write_wasm_split(const ws_profile_t *profile, const ws_report_options_t *options,
                                    FILE *stream) {
  (void)options;
  return ws_export_wasm_split(profile, stream);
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
    {ws_report_text, FUZZ_TEXT, {.by = WS_BY_THREAD}},
    {ws_report_text, FUZZ_TEXT, {.by = WS_BY_PACKAGE, .inlined = true}},
    {ws_report_text, FUZZ_TEXT, {.by = WS_BY_GENERIC}},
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
    {write_lcov, FUZZ_BYTES, {0}},
    {write_wasm_split, FUZZ_BYTES, {0}},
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
    ws_status_t status = ws_check_report(profile, &options);
    fuzz_close_output(reports[i].syntax,
                      status ? status : reports[i].write(profile, &options, stream));
  }
  for (size_t i = 0; i < WS_COUNT_OF(annotations); i++) {
    if (!fuzz_takes(STEP_ODDS)) continue;
    FILE *stream = fuzz_open_output();
    ws_status_t status = ws_check_annotate(profile, annotations[i].levels.native);
    fuzz_close_output(FUZZ_TEXT, status ? status : ws_annotate(profile, &annotations[i], stream));
  }
  if (!fuzz_takes(STEP_ODDS)) return;
  fuzz_close_output(FUZZ_TEXT,
                    ws_view_summary(profile, NULL, (ws_terminal_t){0}, fuzz_open_output()));
}

static bool has_lines(const ws_profile_t *profile) {
  return ws_knows_lines(profile->metric) && ws_has_lines(profile);
}

static void compare(ws_profile_t *old, ws_profile_t *new) {
  ws_diff_t diff = {0};
  ws_diff_options_t options = {.limit = SIZE_MAX, .has_gate = true};
  ws_status_t status =
      ws_diff_make((const char *[]){"old", "new"}, (ws_profile_t *[]){old, new}, &diff);
  if (!status && has_lines(old) && has_lines(new)) {
    status = ws_diff_lines(&diff);
    if (fuzz_takes(2)) options.by = WS_BY_LINE;
  }
  if (!status && fuzz_takes(2)) {
    status = ws_diff_threads(&diff);
    options.by = options.by == WS_BY_LINE ? WS_BY_LINE : WS_BY_THREAD;
  }
  if (!status) {
    fuzz_close_output(FUZZ_TEXT, ws_diff_text(&diff, &options, fuzz_open_output()));
    fuzz_close_output(FUZZ_TEXT, ws_diff_markdown(&diff, &options, fuzz_open_output()));
    fuzz_close_output(FUZZ_JSON, ws_diff_json(&diff, &options, fuzz_open_output()));
    if (options.by == WS_BY_THREAD) options.by = WS_BY_FUNCTION;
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

static void merge(ws_bytes_t file, ws_open_options_t *options, const ws_profile_t *profile) {
  const char *path = path_of(file);
  ws_writer_t recording = {0};
  ws_status_t status = ws_profiles_merge(&path, 1, options, &recording);
  if (!status) {
    ws_open_options_t alone = {0};
    ws_profile_t *merged;
    fuzz_require_success(ws_profile_open(path_of(ws_writer_bytes(&recording)), &alone, &merged),
                         "a merge stands alone");
    for (size_t i = 0; i < profile->metrics.count; i++) {
      const ws_metric_t *metric = &profile->metrics.items[i];
      const ws_metric_t *kept = ws_profile_find_metric(merged, metric->name);
      fuzz_require(kept && kept->total == metric->total, "a merge keeps every total");
    }
    ws_profile_destroy(merged);
  }
  wasmscope_status_destroy(status);
  ws_writer_release(&recording);
}

// Most of a file often opens too, as another profile of the same program.
static void compare_with_part(ws_bytes_t file, ws_open_options_t *options, ws_profile_t *profile) {
  file.size -= file.size / 4;
  ws_profile_t *part;
  wasmscope_status_destroy(ws_profile_open(path_of(file), options, &part));
  compare(part ? part : profile, profile);
  ws_profile_destroy(part);
}

static ws_status_t divide_counts(void *between, ws_recording_t *recording) {
  return ws_between_divide_counts(between, recording);
}

static void view_between(ws_bytes_t file, ws_open_options_t options, const char *text) {
  ws_between_t between = {.text = text};
  options.adjust = divide_counts;
  options.context = &between;
  ws_profile_t *profile;
  ws_status_t status = ws_profile_open(path_of(file), &options, &profile);
  if (!status) status = ws_between_divide_metrics(&between, profile);
  if (!status) make_views(profile);
  wasmscope_status_destroy(status);
  ws_between_release(&between);
  ws_profile_destroy(profile);
}

static ws_status_t use_file(const ws_format_t *format, ws_bytes_t file, ws_binaries_t modules) {
  // Without open_module, nothing is added to the list.
  ws_open_options_t options = {.format = format, .with_timeline = true};
  for (size_t i = 0; i < modules.count; i++) {
    fuzz_require_success(WS_PUSH(&options.modules, modules.items[i]), "there is memory");
  }
  (void)format->recognises(&(ws_foreign_file_t){"profile", file, modules});
  ws_profile_t *profile;
  ws_status_t status = ws_profile_open(path_of(file), &options, &profile);
  for (size_t i = 0; !status && i < profile->metrics.count; i++) {
    if (!fuzz_takes((unsigned)profile->metrics.count)) continue;
    ws_profile_choose_metric(profile, &profile->metrics.items[i]);
    options.metric = profile->metric->name;
    make_views(profile);
    if (fuzz_takes(STEP_ODDS)) compare_with_part(file, &options, profile);
  }
  static const char *const parts[] = {"a..b", "..a", "b..", "warm..", "1ms..3ms"};
  for (size_t i = 0; !status && i < WS_COUNT_OF(parts); i++) {
    if (fuzz_takes(STEP_ODDS)) view_between(file, options, parts[i]);
  }
  if (!status && fuzz_takes(STEP_ODDS)) merge(file, &options, profile);
  ws_profile_destroy(profile);
  WS_RELEASE(&options.modules);
  return status;
}

void fuzz_size(ws_bytes_t module) {
  ws_open_options_t options = {.format = ws_formats, .takes_module = true};
  ws_profile_t *profile;
  ws_status_t status = ws_profile_open(path_of(module), &options, &profile);
  if (!status && options.sized.binaries.count) {
    fuzz_require(profile->metric->total == module.size, "sizes add up to the file");
    ws_report_options_t all = {.limit = SIZE_MAX, .inlined = fuzz_takes(2)};
    fuzz_close_output(FUZZ_JSON, ws_report_json(profile, &all, fuzz_open_output()));
    fuzz_close_output(FUZZ_TEXT, ws_annotate(profile, annotations, fuzz_open_output()));
  }
  wasmscope_status_destroy(status);
  ws_profile_destroy(profile);
  ws_sized_file_release(&options.sized);
  ws_binary_list_release(&options.modules);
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
