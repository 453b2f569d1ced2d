#include <ctype.h>

#include "interop/format.h"
#include "interop/v8/file.h"
#include "interop/v8/match.h"
#include "interop/v8/samples.h"

enum { USUAL_RATE = 1000 };

typedef struct importer_t {
  ws_v8_profile_t profile;
  WS_VECTOR(ws_binary_t *) used;
  ws_profile_t *output;
} importer_t;

// A trace may start with megabytes of metadata, so any JSON is tried. The first bytes of a
// wasm-split profile are a hash, and seldom all text.
bool ws_recognise_cpuprofile(const ws_foreign_file_t *start) {
  enum { TEXT_SIZE = 8 };
  ws_bytes_t text = ws_without_byte_order_mark(start->bytes);
  for (size_t i = 0; i < text.size && i < TEXT_SIZE; i++) {
    if (!isprint(text.data[i]) && !isspace(text.data[i])) return false;
  }
  uint8_t signs[2] = {0};
  for (size_t at = 0, count = 0; at < text.size && count < sizeof signs; at++) {
    if (!isspace(text.data[at])) signs[count++] = text.data[at];
  }
  return (signs[0] == '{' && signs[1] == '"') || (signs[0] == '[' && signs[1] == '{');
}

// Files that were taken with one setting should get one rate, so that they can be merged.
// V8 is always a little slower than it was asked to be, so this leans upwards.
static uint32_t rate_of(uint64_t gap) {
  static const uint32_t tenths[] = {10, 15, 20, 30, 40, 50, 60, 80};
  double least = 0.95e6 / (double)gap;
  for (uint32_t scale = 1;; scale *= 10) {
    for (size_t i = 0; i < WS_COUNT_OF(tenths); i++) {
      uint32_t rate = tenths[i] * scale / 10;
      if (rate >= least) return rate;
    }
  }
}

// The file does not state its rate, so it is taken from the median time between samples.
static ws_status_t find_rate(const ws_v8_profile_t *profile, uint32_t *out_rate) {
  WS_VECTOR(uint64_t) gaps = {0};
  WS_TRY(WS_RESERVE(&gaps, profile->samples.count));
  for (size_t i = 0; i < profile->samples.count; i++) {
    int64_t gap = profile->samples.items[i].gap;
    if (gap > 0) gaps.items[gaps.count++] = (uint64_t)gap;
  }
  WS_SORT(&gaps, ws_compare_u64);
  *out_rate = gaps.count ? rate_of(gaps.items[gaps.count / 2]) : USUAL_RATE;
  WS_RELEASE(&gaps);
  return WS_OK;
}

// Renumbers the scripts' modules. Resolving refuses a --module that no file has.
static ws_status_t keep_used_modules(importer_t *importer, ws_binaries_t modules) {
  ws_v8_profile_t *profile = &importer->profile;
  for (uint32_t module = 0; module < modules.count; module++) {
    if (!ws_v8_renumber_module(profile, module, (uint32_t)importer->used.count)) continue;
    WS_TRY(WS_PUSH(&importer->used, modules.items[module]));
    WS_TRY(ws_profile_add_note(importer->output,
                               "Every sampled function fits %s, but a .cpuprofile "
                               "cannot prove that it is the same build.",
                               modules.items[module]->name));
  }
  return WS_OK;
}

static ws_status_t explain_unmatched(importer_t *importer, ws_binaries_t modules) {
  const ws_v8_profile_t *profile = &importer->profile;
  const char *url = NULL;
  size_t count = 0;
  for (size_t i = 0; i < profile->functions.count; i++) {
    const ws_v8_function_t *function = &profile->functions.items[i];
    if (!ws_v8_is_body(profile, function) || function->index != WS_NONE) continue;
    if (count++ == 0) url = profile->scripts.items[function->script].url;
  }
  if (importer->used.count == 0 && count == 0) {
    if (modules.count == 0)
      return ws_profile_add_note(importer->output, "No sample is in WebAssembly.");
    return WS_OK;
  }
  if (importer->used.count == 0 && modules.count) {
    return ws_error(
        "%s %s %s%s", modules.items[0]->path,
        count == 1
            ? "is another build, or an unstripped one that one sampled function cannot prove; "
              "pass the very file that ran as"
            : "is another build, or fits several modules; pass the very file that ran as",
        url, modules.count > 1 ? " (no other --module fits alone either)" : "");
  }
  if (count == 0) return WS_OK;
  return ws_profile_add_note(importer->output,
                             "The functions of %s have only V8's names: pass that "
                             "module, or its unstripped build, with --module.",
                             url);
}

static ws_status_t note_left_out(importer_t *importer) {
  const ws_v8_profile_t *profile = &importer->profile;
  if (profile->duplicate_count) {
    WS_TRY(ws_profile_add_note(importer->output,
                               "Another profiler ran during the trace, as for console.profile(). "
                               "Its %zu samples are left out, so that no time counts twice.",
                               profile->duplicate_count));
  }
  if (profile->startless_count == 0) return WS_OK;
  return ws_profile_add_note(importer->output,
                             "The trace has lost the start of a profile, whose %zu samples are "
                             "left out. Record a shorter time.",
                             profile->startless_count);
}

static ws_status_t convert(importer_t *importer, const ws_foreign_file_t *file,
                           ws_recording_t *recording) {
  ws_v8_profile_t *profile = &importer->profile;
  uint32_t rate;
  WS_TRY(ws_v8_read_file(profile, file->path, file->bytes));
  WS_TRY(note_left_out(importer));
  WS_TRY(find_rate(profile, &rate));
  WS_TRY(ws_v8_match_modules(profile, file->modules));
  WS_TRY(keep_used_modules(importer, file->modules));
  WS_TRY(explain_unmatched(importer, file->modules));
  return ws_v8_add_samples(profile, (ws_binaries_t){importer->used.items, importer->used.count},
                           rate, (ws_run_t){.has_gaps = profile->startless_count > 0}, recording);
}

ws_status_t ws_import_cpuprofile(const ws_foreign_file_t *file, ws_recording_t *recording) {
  importer_t importer = {.output = recording->profile};
  ws_status_t status = convert(&importer, file, recording);
  ws_v8_profile_release(&importer.profile);
  WS_RELEASE(&importer.used);
  return status;
}
