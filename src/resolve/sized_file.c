// Finds a file's modules among those that were counted.
#include "profile/same_code.h"
#include "resolve/sizes.h"
#include "symbols/debug_only.h"

typedef struct matcher_t {
  ws_recording_t *recording;
  ws_sized_file_t *file;
  // By module of the recording as it was read.
  WS_VECTOR(bool) is_counted;
  WS_VECTOR(bool) is_taken;
} matcher_t;

void ws_sized_file_release(ws_sized_file_t *file) {
  WS_RELEASE(&file->binaries);
  ws_writer_release(&file->component);
  WS_RELEASE(&file->modules);
}

// A counted build with the code of `binary` that stands for no other, or WS_NONE.
static uint32_t find_twin(const matcher_t *matcher, const ws_binary_t *binary) {
  for (uint32_t id = 0; binary->module.bodies.count && id < matcher->is_counted.count; id++) {
    if (matcher->is_counted.items[id] && !matcher->is_taken.items[id] &&
        ws_has_same_code(&matcher->recording->profile->modules.items[id], binary)) {
      return id;
    }
  }
  return WS_NONE;
}

static void take(matcher_t *matcher, size_t number, uint32_t id) {
  if (id >= matcher->is_counted.count || !matcher->is_counted.items[id]) return;
  matcher->file->modules.items[number] = id;
  matcher->is_taken.items[id] = true;
}

// The rest of a component, such as its adapter, is often the same from build to build.
static size_t main_module(const ws_sized_file_t *file) {
  size_t largest = 0;
  for (size_t i = 1; i < file->binaries.count; i++) {
    if (file->binaries.items[i]->file.size > file->binaries.items[largest]->file.size) largest = i;
  }
  return largest;
}

static ws_status_t check_matches(const matcher_t *matcher) {
  const ws_sized_file_t *file = matcher->file;
  const char *path = file->binaries.items[0]->path;
  if (file->modules.items[main_module(file)] == WS_NONE) {
    return ws_error("it is of another build: none of its counted modules has the code of %s", path);
  }
  for (size_t i = 0; i < file->binaries.count; i++) {
    if (find_twin(matcher, file->binaries.items[i]) == WS_NONE) continue;
    return ws_error("it has counts of several files with the code of %s; count only one of them",
                    path);
  }
  return WS_OK;
}

static void drop_other_counts(const matcher_t *matcher) {
  ws_recording_t *recording = matcher->recording;
  size_t kept = 0;
  for (size_t i = 0; i < recording->counts.count; i++) {
    ws_module_counts_t *counts = &recording->counts.items[i];
    if (matcher->is_taken.items[counts->module]) {
      recording->counts.items[kept++] = *counts;
    } else {
      ws_module_counts_release(counts);
    }
  }
  recording->counts.count = kept;
}

static ws_status_t match_counts(matcher_t *matcher) {
  const ws_recording_t *recording = matcher->recording;
  const ws_sized_file_t *file = matcher->file;
  if (!ws_counts_executions(recording)) {
    return ws_error(
        "it has no counts of what ran, and %s cannot show that code never ran; record with --count "
        "order",
        recording->counts.count ? "a heap" : "samples");
  }
  WS_TRY(WS_RESIZE(&matcher->is_counted, recording->profile->modules.count));
  WS_TRY(WS_RESIZE(&matcher->is_taken, recording->profile->modules.count));
  for (size_t i = 0; i < recording->counts.count; i++) {
    const ws_module_counts_t *counts = &recording->counts.items[i];
    matcher->is_counted.items[counts->module] |= counts->kind != WS_COUNT_HEAP;
  }
  for (size_t i = 0; i < file->binaries.count; i++) {
    take(matcher, i, ws_profile_find_module(recording->profile, file->binaries.items[i]->hash));
  }
  for (size_t i = 0; i < file->binaries.count; i++) {
    if (file->modules.items[i] == WS_NONE)
      take(matcher, i, find_twin(matcher, file->binaries.items[i]));
  }
  WS_TRY(check_matches(matcher));
  drop_other_counts(matcher);
  return WS_OK;
}

static ws_status_t add_module(ws_recording_t *recording, const ws_binary_t *binary,
                              uint32_t *inout_id) {
  ws_profile_t *profile = recording->profile;
  if (*inout_id == WS_NONE)
    WS_TRY(ws_recording_add_module(recording, ws_profile_module_of(binary), inout_id));
  ws_profile_module_t *module = &profile->modules.items[*inout_id];
  if (!ws_has_same_code(module, binary))
    return ws_error("the recording is damaged: it contradicts %s", binary->path);
  module->name = binary->name;
  WS_TRY(ws_profile_keep_text(profile, &module->name));
  ws_function_t function = {.kind = WS_FUNCTION_GUEST, .module = *inout_id};
  for (uint32_t i = 0, id; i < module->defined_function_count; i++) {
    function.index = module->imported_function_count + i;
    WS_TRY(ws_profile_add_function(profile, function, &id));
  }
  return WS_OK;
}

ws_status_t ws_add_sized_file(ws_recording_t *recording, ws_sized_file_t *file) {
  const ws_binary_t *first = file->binaries.items[0];
  if (ws_is_debug_only(first)) {
    return ws_error("%s holds only DWARF: measure its module, and pass this file with --module",
                    first->path);
  }
  for (size_t i = 0; i < file->binaries.count; i++) WS_TRY(WS_PUSH(&file->modules, WS_NONE));
  matcher_t matcher = {.recording = recording, .file = file};
  ws_status_t status = recording->paths.count ? match_counts(&matcher)
                                              : ws_recording_begin_file(recording, first->path);
  WS_RELEASE(&matcher.is_counted);
  WS_RELEASE(&matcher.is_taken);
  for (size_t i = 0; !status && i < file->binaries.count; i++) {
    status = add_module(recording, file->binaries.items[i], &file->modules.items[i]);
  }
  return status;
}
