#include "host/node/results.h"

#include "instrument/counters/decode.h"
#include "interop/v8/match.h"
#include "interop/v8/samples.h"
#include "profile/same_code.h"
#include "resolve/resolve.h"

// Equal notes are kept once. NULL stands for one that could not be formatted.
static ws_status_t add_note(ws_node_results_t *results, const char *note) {
  return note ? ws_strings_intern(&results->notes, ws_bytes_of(note), &note) : ws_out_of_memory();
}

static ws_binaries_t loaded_modules(const ws_node_results_t *results) {
  return (ws_binaries_t){results->modules.items, results->modules.count};
}

// Node may accept a module that wasmscope cannot read, and that must not cost the others.
static ws_status_t read_module(ws_node_results_t *results, ws_bytes_t id, ws_bytes_t given_path) {
  ws_node_folder_t *folder = results->folder;
  const char *path = ws_arena_copy(&folder->arena, given_path.data, given_path.size);
  const char *name = ws_arena_format(&folder->arena, "%.*s.wasm", WS_BYTES_ARGUMENTS(id));
  if (!path || !name) return ws_out_of_memory();
  WS_TRY(WS_RESERVE(&results->modules, results->modules.count + 1));
  ws_writer_t file = {0};
  ws_binary_t *binary = NULL;
  ws_status_t status = ws_node_folder_read(folder, name, &file);
  if (!status) status = ws_binary_create(path, &file, results->notices, &binary);
  ws_writer_release(&file);
  if (status) {
    const char *note = ws_arena_format(&folder->arena, "A module could not be read: %s.",
                                       wasmscope_status_message(status));
    wasmscope_status_destroy(status);
    return add_note(results, note);
  }
  results->modules.items[results->modules.count++] = binary;
  uint32_t index;
  WS_TRY(ws_key_set_add(&results->ids, id.data, id.size, &index));
  if (!results->recorder) return WS_OK;
  ws_binary_t *twin = ws_find_same_code(results->unstripped, binary);
  uint32_t module;
  WS_TRY(ws_recorder_add_module(results->recorder, binary, twin ? twin : binary, &module));
  WS_TRY(ws_recorder_describe_module(results->recorder, module));
  (void)ws_binary_split_hash(binary);  // The counts will need it, and Node is still running.
  return WS_OK;
}

// The last entry may be only partly written.
static ws_status_t read_new_modules(ws_node_results_t *results, ws_bytes_t list) {
  ws_reader_t reader = ws_reader_of(list, 0, NULL);
  ws_read_bytes(&reader, results->listed_size);
  for (;;) {
    ws_bytes_t id = ws_read_bytes(&reader, WS_NODE_ID_SIZE);
    ws_bytes_t path = ws_read_bytes(&reader, ws_read_fixed(&reader, sizeof(uint32_t)));
    if (reader.error) return WS_OK;
    results->listed_size = ws_reader_offset(&reader);
    size_t known = results->seen_ids.count;
    uint32_t seen;
    WS_TRY(ws_key_set_add(&results->seen_ids, id.data, id.size, &seen));
    if (seen == known) WS_TRY(read_module(results, id, path));
  }
}

ws_status_t ws_node_read_modules(ws_node_results_t *results) {
  ws_writer_t list = {0};
  ws_status_t status = ws_node_folder_read(results->folder, "modules", &list);
  if (!status) status = read_new_modules(results, ws_writer_bytes(&list));
  ws_writer_release(&list);
  return status;
}

static ws_status_t note_unsaved_threads(ws_node_results_t *results) {
  ws_node_folder_t *folder = results->folder;
  size_t started = ws_node_folder_count(folder, "*.started");
  size_t saved = ws_node_folder_count(folder, "*.saved");
  if (saved >= started) return WS_OK;
  return add_note(results, ws_arena_format(&folder->arena,
                                           "The data of %zu of %zu threads is missing: Node was "
                                           "killed, crashed, or was blocked in a system call.",
                                           started - saved, started));
}

// The run is over by now, so a --module that fits nothing must not cost its profile.
static ws_status_t note_unused_twins(ws_node_results_t *results) {
  for (size_t i = 0; i < results->unstripped.count; i++) {
    const ws_binary_t *twin = results->unstripped.items[i];
    if (ws_find_same_code(loaded_modules(results), twin)) continue;
    WS_TRY(add_note(results, ws_arena_format(&results->folder->arena,
                                             "%s was not used: it is another build than every "
                                             "module that the program loaded.",
                                             twin->path)));
  }
  return WS_OK;
}

ws_status_t ws_node_read_results(ws_node_results_t *results) {
  ws_node_folder_t *folder = results->folder;
  WS_TRY(ws_node_folder_list(folder));
  WS_TRY(ws_node_read_modules(results));
  size_t cursor = 0;
  for (const char *name, *note; (name = ws_node_folder_next(folder, "*.note", &cursor));) {
    WS_TRY(ws_node_folder_text(folder, name, &note));
    WS_TRY(add_note(results, note));
  }
  WS_TRY(note_unsaved_threads(results));
  results->run.has_gaps = results->notes.all.count > 0;
  return note_unused_twins(results);
}

// What all threads saved of one module.
typedef struct saved_t {
  WS_VECTOR(ws_bytes_t) parts;
  uint64_t instance_count;
} saved_t;

static ws_status_t read_counts(ws_node_results_t *results, ws_writer_t *data, saved_t *by_module) {
  size_t cursor = 0;
  for (const char *name; (name = ws_node_folder_next(results->folder, "*.counts", &cursor));) {
    WS_TRY(ws_node_folder_read(results->folder, name, data));
  }
  ws_reader_t reader = ws_reader_of(ws_writer_bytes(data), 0, "the counts that Node saved");
  while (ws_reader_remaining(&reader)) {
    ws_bytes_t id = ws_read_bytes(&reader, WS_NODE_ID_SIZE);
    uint64_t instance_count = ws_read_fixed(&reader, sizeof(uint64_t));
    ws_bytes_t part = ws_read_bytes(&reader, ws_read_fixed(&reader, sizeof(uint32_t)));
    WS_TRY(ws_reader_status(&reader));
    uint32_t module = ws_key_set_find(&results->ids, id.data, id.size);
    if (module == WS_NONE) continue;  // It could not be read, as a note says.
    by_module[module].instance_count += instance_count;
    WS_TRY(WS_PUSH(&by_module[module].parts, part));
  }
  return WS_OK;
}

static ws_status_t record_modules(ws_node_results_t *results, ws_count_kind_t kind) {
  saved_t *by_module = calloc(results->modules.count + 1, sizeof *by_module);
  if (!by_module) return ws_out_of_memory();
  ws_writer_t data = {0};
  ws_status_t status = read_counts(results, &data, by_module);
  bool cut_short = ws_node_folder_count(results->folder, "cut-short") > 0;
  for (uint32_t i = 0; i < results->modules.count; i++) {
    saved_t *saved = &by_module[i];
    if (!status) {
      status = ws_record_counts(results->recorder, i, results->modules.items[i], kind,
                                saved->parts.items, saved->parts.count, saved->instance_count,
                                cut_short);
    }
    WS_RELEASE(&saved->parts);
  }
  ws_writer_release(&data);
  free(by_module);
  return status;
}

ws_status_t ws_node_record_counts(ws_node_results_t *results, ws_count_kind_t kind) {
  ws_recorder_t *recorder = results->recorder;
  WS_TRY(record_modules(results, kind));
  for (size_t i = 0; i < results->notes.all.count; i++) {
    WS_TRY(ws_recorder_add_note(recorder, results->notes.all.items[i]));
  }
  return ws_recorder_finish(recorder, &results->run);
}

static ws_status_t read_threads(ws_node_results_t *results, ws_v8_profile_t *profile) {
  size_t cursor = 0;
  for (const char *name; (name = ws_node_folder_next(results->folder, "*.cpuprofile", &cursor));) {
    ws_writer_t text = {0};
    ws_status_t status = ws_node_folder_read(results->folder, name, &text);
    if (!status) status = ws_v8_profile_read(profile, ws_writer_bytes(&text));
    ws_writer_release(&text);
    WS_TRY(ws_status_prefix(status, "V8's samples"));
  }
  WS_TRY(ws_v8_match_modules(profile, loaded_modules(results), false));
  for (size_t i = 0; i < profile->functions.count; i++) {
    const ws_v8_function_t *function = &profile->functions.items[i];
    if (!ws_v8_is_body(profile, function) || function->index != WS_NONE) continue;
    results->has_unknown_wasm = true;
    return add_note(results,
                    "Functions marked [wasm] fit several of the program's modules or none, so they "
                    "have only V8's names.");
  }
  return WS_OK;
}

// Names and code come from the modules, or from the unstripped builds that fit them.
static ws_status_t save_samples(ws_node_results_t *results, ws_v8_profile_t *profile,
                                ws_recording_t *recording, ws_writer_t *chunks) {
  WS_TRY(ws_profile_create(&recording->profile));
  recording->profile->keeps_timeline = true;
  WS_TRY(ws_recording_begin_file(recording, "V8's samples"));
  WS_TRY(read_threads(results, profile));
  WS_TRY(
      ws_v8_add_samples(profile, loaded_modules(results), results->rate, results->run, recording));
  for (size_t i = 0; i < results->notes.all.count; i++) {
    WS_TRY(ws_profile_add_note(recording->profile, "%s", results->notes.all.items[i]));
  }
  ws_binary_t **builds =
      ws_arena_array(&results->folder->arena, results->modules.count, sizeof *builds);
  if (!builds) return ws_out_of_memory();
  for (size_t i = 0; i < results->modules.count; i++) {
    builds[i] = ws_find_same_code(results->unstripped, results->modules.items[i]);
    if (!builds[i]) builds[i] = results->modules.items[i];
  }
  WS_TRY(ws_resolve(recording, (ws_binaries_t){builds, results->modules.count}, WS_NO_TEXT,
                    results->notices));
  return ws_recording_save(recording, chunks);
}

ws_status_t ws_node_record_samples(ws_node_results_t *results, ws_writer_t *chunks) {
  ws_v8_profile_t profile = {0};
  ws_recording_t recording = {.remaps = results->remaps};
  ws_status_t status = save_samples(results, &profile, &recording, chunks);
  ws_recording_release(&recording);
  ws_v8_profile_release(&profile);
  return status;
}

void ws_node_results_release(ws_node_results_t *results) {
  for (size_t i = 0; i < results->modules.count; i++) ws_binary_destroy(results->modules.items[i]);
  WS_RELEASE(&results->modules);
  ws_key_set_release(&results->ids);
  ws_key_set_release(&results->seen_ids);
  ws_strings_release(&results->notes);
}
