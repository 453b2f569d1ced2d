#include "host/node/counting/results.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "host/node/addon/formats.h"
#include "host/node/counting/parts.h"
#include "instrument/counters/decode.h"
#include "profile/same_code.h"

enum { MOST_SLICES = 1 << 28 };

// Equal notes are kept once. NULL stands for one that could not be formatted.
static ws_status_t add_note(ws_node_results_t *results, const char *note) {
  return note ? ws_strings_intern(&results->notes, ws_bytes_of(note), &note) : ws_out_of_memory();
}

// With a limit on the size of files it stays empty, and each thread saves its counters at its end.
ws_status_t ws_node_prepare_counting(ws_node_results_t *results, const char *folder,
                                     const char *kind_name) {
  WS_TRY(ws_node_folder_fill(folder, kind_name, &results->folder));
  WS_TRY(ws_node_folder_link(&results->folder, "counters", &results->counters));
  results->start_time = ws_clock_now(CLOCK_MONOTONIC);
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY) return WS_OK;
  if (ftruncate(results->counters, (off_t)(MOST_SLICES * WS_SLICE_SIZE)) == 0 &&
      fcntl(results->counters, F_ADD_SEALS, WS_COUNTERS_SEALS) == 0) {
    return WS_OK;
  }
  return ws_system_error(errno, "cannot make a file for the counters");
}

// Node may accept a module that wasmscope cannot read, and that must not cost the others.
static ws_status_t read_module(ws_node_results_t *results, ws_bytes_t id, ws_bytes_t given_path) {
  ws_node_folder_t *folder = &results->folder;
  const char *path = ws_arena_copy(&folder->arena, given_path.data, given_path.size);
  const char *name = ws_arena_format(&folder->arena, "%.*s.wasm", WS_BYTES_ARGUMENTS(id));
  if (!path || !name) return ws_out_of_memory();
  WS_TRY(WS_RESERVE(&results->modules, results->modules.count + 1));
  ws_writer_t file = {0};
  ws_binary_t *binary = NULL;
  uint64_t split_hash = 0;
  bool is_at_hand = ws_last_module_take(&results->last, id, &file, &split_hash);
  ws_status_t status = is_at_hand ? WS_OK : ws_node_folder_read(folder, name, &file);
  if (!status) status = ws_binary_create(path, &file, results->notices, &binary);
  ws_writer_release(&file);
  if (status) {
    const char *note = ws_arena_format(&folder->arena, "A module could not be read: %s.",
                                       wasmscope_status_message(status));
    wasmscope_status_destroy(status);
    return add_note(results, note);
  }
  binary->split_hash = split_hash;
  results->modules.items[results->modules.count++] = binary;
  uint32_t index;
  WS_TRY(ws_key_set_add(&results->ids, id.data, id.size, &index));
  ws_binary_t *unstripped = ws_find_same_code(results->given_modules, binary);
  uint32_t module;
  WS_TRY(
      ws_recorder_add_module(results->recorder, binary, unstripped ? unstripped : binary, &module));
  if (results->kind == WS_COUNT_HEAP) return WS_OK;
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
  ws_status_t status = ws_node_folder_read(&results->folder, "modules", &list);
  if (!status) status = read_new_modules(results, ws_writer_bytes(&list));
  ws_writer_release(&list);
  return status;
}

static ws_status_t note_survivors(ws_node_results_t *results, size_t count, const char *rest) {
  if (count == 0) return WS_OK;
  return add_note(
      results, ws_arena_format(&results->folder.arena, "%zu Node process%s outlived the command%s",
                               count, count == 1 ? "" : "es", rest));
}

static ws_status_t note_missing_processes(ws_node_results_t *results) {
  ws_node_missing_t missing = results->missing;
  ws_arena_t *arena = &results->folder.arena;
  if (missing.stray_count > 0) {
    WS_TRY(add_note(results, ws_node_describe_strays(arena, missing.stray_count)));
  }
  if (missing.engine) {
    WS_TRY(add_note(
        results,
        ws_arena_format(
            arena,
            "The command ran %s, and any wasm there is missing: only in Node can --count add its "
            "counters. For another host, make a module that counts with 'wasmscope instrument'.",
            missing.engine)));
  }
  return note_survivors(results, missing.busy_count, ", so the rest of the wasm there is missing.");
}

static ws_status_t note_gaps(ws_node_results_t *results) {
  ws_node_folder_t *folder = &results->folder;
  WS_TRY(ws_node_folder_read_notes(folder, &results->notes));
  WS_TRY(note_missing_processes(results));
  size_t unsaved = ws_node_folder_count(folder, ".unsaved");
  if (unsaved > 0) {
    WS_TRY(add_note(results, ws_arena_format(&folder->arena,
                                             "Counts are missing from %zu thread%s that could not "
                                             "save them before being stopped.",
                                             unsaved, unsaved == 1 ? "" : "s")));
  }
  ws_status_t failure = ws_node_folder_failure(folder);
  if (!failure) return WS_OK;
  const char *note =
      ws_arena_format(&folder->arena, "Counts are missing: %s.", wasmscope_status_message(failure));
  wasmscope_status_destroy(failure);
  return add_note(results, note);
}

// The run is over by now, so a --module that fits nothing must not cost its profile.
static ws_status_t note_unused_modules(ws_node_results_t *results) {
  ws_binaries_t loaded = {results->modules.items, results->modules.count};
  for (size_t i = 0; i < results->given_modules.count; i++) {
    const ws_binary_t *given = results->given_modules.items[i];
    if (ws_find_same_code(loaded, given)) continue;
    WS_TRY(add_note(results, ws_arena_format(&results->folder.arena,
                                             "%s was not used: it is another build than every "
                                             "module that the program loaded.",
                                             given->path)));
  }
  return WS_OK;
}

// Where two lists have one number, neither is known. The last may be only partly written.
static ws_status_t read_frames(ws_bytes_t list, ws_host_frames_t *frames) {
  for (ws_reader_t reader = ws_reader_of(list, 0, NULL);;) {
    uint32_t number = (uint32_t)ws_read_fixed(&reader, sizeof number), id;
    ws_bytes_t text = ws_read_bytes(&reader, ws_read_fixed(&reader, sizeof(uint32_t)));
    if (reader.error) return WS_OK;
    WS_TRY(ws_key_set_add(&frames->numbers, &number, sizeof number, &id));
    if (id == frames->texts.count) WS_TRY(WS_PUSH(&frames->texts, text));
    if (!ws_bytes_equal(frames->texts.items[id], text)) frames->texts.items[id].size = 0;
  }
}

static size_t size_of_list(const ws_node_folder_t *folder, const char *name) {
  ws_writer_t list = {0};
  wasmscope_status_destroy(ws_node_folder_read(folder, name, &list));
  size_t size = list.size;
  ws_writer_release(&list);
  return size;
}

static ws_status_t record_heaps(ws_node_results_t *results, const ws_node_parts_t *parts) {
  ws_writer_t list = {0};
  ws_host_frames_t frames = {0};
  bool was_killed =
      size_of_list(&results->folder, "ended") < size_of_list(&results->folder, "started");
  bool has_list = ws_node_folder_count(&results->folder, "frames") > 0;
  ws_status_t status = has_list ? ws_node_folder_read(&results->folder, "frames", &list) : WS_OK;
  if (!status) status = read_frames(ws_writer_bytes(&list), &frames);
  for (uint32_t i = 0; i < results->modules.count && !status; i++) {
    const ws_module_parts_t *module = &parts->by_module[i];
    status = ws_record_heaps(results->recorder, i, results->modules.items[i], module->parts.items,
                             module->histories.items, module->parts.count, &frames, was_killed);
  }
  ws_key_set_release(&frames.numbers);
  WS_RELEASE(&frames.texts);
  ws_writer_release(&list);
  return status;
}

static ws_status_t record_modules(ws_node_results_t *results) {
  ws_node_marks_t marks = {results->recorder, results->kind, .start_time = results->start_time};
  ws_node_parts_t parts = {0};
  ws_status_t status = ws_node_marks_read(&marks, &results->folder);
  if (!status) {
    status = ws_node_parts_read(&results->folder, results->counters, &results->ids, &marks, &parts);
  }
  bool has_trapped = ws_node_folder_count(&results->folder, "trapped") > 0;
  bool counts_heap = results->kind == WS_COUNT_HEAP;
  if (!status && counts_heap) status = record_heaps(results, &parts);
  for (uint32_t i = 0; i < results->modules.count && !status && !counts_heap; i++) {
    const ws_module_parts_t *module = &parts.by_module[i];
    status = ws_record_counts(results->recorder, i, results->modules.items[i], results->kind,
                              module->parts.items, module->histories.items, module->parts.count,
                              module->instance_count, has_trapped || module->is_cut_short);
  }
  ws_node_parts_release(&parts);
  ws_node_marks_release(&marks);
  return status;
}

static ws_status_t drop_modules(void *folder) {
  ws_node_folder_drop_modules(folder);
  return WS_OK;
}

ws_status_t ws_node_record_counts(ws_node_results_t *results) {
  WS_TRY(ws_node_folder_list(&results->folder));
  WS_TRY(ws_node_read_modules(results));
  results->dropping = (ws_aside_t){.work = drop_modules, .context = &results->folder};
  ws_aside_start(&results->dropping, true);
  WS_TRY(note_gaps(results));
  results->has_gaps = results->notes.all.count > 0;
  WS_TRY(note_survivors(results, results->missing.idle_count,
                        " without having loaded wasm. Counting ends with the command."));
  WS_TRY(note_unused_modules(results));
  WS_TRY(record_modules(results));
  for (size_t i = 0; i < results->notes.all.count; i++) {
    WS_TRY(ws_recorder_add_note(results->recorder, results->notes.all.items[i]));
  }
  return WS_OK;
}

void ws_node_results_release(ws_node_results_t *results) {
  ws_aside_wait(&results->dropping);
  for (size_t i = 0; i < results->modules.count; i++) ws_binary_destroy(results->modules.items[i]);
  WS_RELEASE(&results->modules);
  ws_key_set_release(&results->ids);
  ws_key_set_release(&results->seen_ids);
  ws_strings_release(&results->notes);
  ws_last_module_release(&results->last);
  ws_node_folder_release(&results->folder);
}
