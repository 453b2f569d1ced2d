#include "host/browser/counts.h"

#include "instrument/counters/decode.h"
#include "interop/v8/json.h"

static const uint64_t total_size_limit = UINT64_C(4) << 30;

// The counters that one realm has of one module, or of one of its heaps.
typedef struct store_t {
  const ws_page_module_t *module;
  WS_VECTOR(uint64_t) words;
  uint64_t instance_count;
  bool is_cut_short;
  bool has_changed;  // Since the last mark.
  ws_history_t history;
} store_t;

typedef struct ws_counted_realm_t {
  WS_VECTOR(store_t) stores;
  uint64_t last_mark;  // Its time, or 0.
  uint32_t thread;     // In the recorder, once there is a mark.
} realm_t;

typedef struct parts_t {
  WS_VECTOR(ws_bytes_t) files;
  WS_VECTOR(ws_history_t) histories;
  uint64_t instance_count;
  bool is_cut_short;
} parts_t;

static ws_status_t refuse(ws_page_modules_t *modules, ws_page_module_t *module, const char *why) {
  module->refusal = ws_arena_format(&modules->arena, "%.300s", why);
  return module->refusal ? WS_OK : ws_out_of_memory();
}

ws_status_t ws_page_counts_copy(ws_page_counts_t *counts, ws_page_modules_t *modules,
                                ws_page_module_t *module) {
  if (module->refusal || module->copy.size) return WS_OK;
  ws_copier_t *copier = &counts->copier;
  bool has_other_build = module->described_by != module->binary;
  copier->heap.builds = (ws_binaries_t){&module->described_by, has_other_build};
  copier->heap.path = module->binary->path[0] == '/' ? module->binary->path : NULL;
  ws_status_t failure =
      ws_make_hosted_copy(copier, module->id, true, module->binary->module.bytes, &module->copy);
  if (!failure) return WS_OK;
  ws_writer_release(&module->copy);
  ws_status_t status = refuse(modules, module, wasmscope_status_message(failure));
  wasmscope_status_destroy(failure);
  return status;
}

ws_status_t ws_page_counts_accept(ws_page_counts_t *counts, ws_page_modules_t *modules,
                                  ws_page_module_t *module, const char *refusal) {
  if (module->is_accepted) return WS_OK;
  module->is_accepted = true;
  if (refusal && !module->refusal) WS_TRY(refuse(modules, module, refusal));
  if (module->refusal) {
    if (counts->refused_count < WS_COUNT_OF(counts->first_refused))
      counts->first_refused[counts->refused_count] = module;
    counts->refused_count++;
    return WS_OK;
  }
  uint32_t id;
  WS_TRY(WS_PUSH(&counts->counted, module));
  WS_TRY(ws_recorder_add_module(counts->recorder, module->binary, module->described_by, &id));
  if (counts->copier.kind == WS_COUNT_HEAP) return WS_OK;
  return ws_recorder_describe_module(counts->recorder, id);
}

static ws_status_t find_realm(ws_page_counts_t *counts, uint32_t number, realm_t **out_realm) {
  if (number >= counts->realms.count) WS_TRY(WS_RESIZE(&counts->realms, (size_t)number + 1));
  *out_realm = &counts->realms.items[number];
  return WS_OK;
}

static bool read_count(const json_t *message, const char *key, uint64_t limit,
                       uint64_t *out_count) {
  int64_t number;
  bool is_whole = ws_json_whole(json_object_get(message, key), &number);
  *out_count = (uint64_t)number;
  return is_whole && *out_count <= limit;
}

static ws_status_t apply_changes(store_t *store, ws_bytes_t changes) {
  ws_reader_t reader = ws_reader_of(changes, 0, "the counters that a page sent");
  while (ws_reader_remaining(&reader) && !reader.error) {
    uint64_t word = ws_read_fixed(&reader, sizeof(uint32_t));
    uint64_t value = ws_read_fixed(&reader, sizeof value);
    if (word >= store->words.count) ws_reader_fail(&reader, "there is no such counter");
    if (!reader.error) store->words.items[word] = value;
  }
  store->has_changed |= changes.size > 0;
  return ws_reader_status(&reader);
}

ws_status_t ws_page_counts_update(ws_page_counts_t *counts, const ws_page_modules_t *modules,
                                  uint32_t realm_number, const json_t *message, ws_bytes_t changes,
                                  bool is_in_wasm) {
  realm_t *realm;
  WS_TRY(find_realm(counts, realm_number, &realm));
  uint64_t number, word_count, instance_count;
  if (!read_count(message, "store", realm->stores.count, &number) ||
      !read_count(message, "words", UINT32_MAX, &word_count) ||
      !read_count(message, "instances", UINT32_MAX, &instance_count)) {
    return ws_error("a page sent counters that do not fit");
  }
  if (number == realm->stores.count) WS_TRY(WS_PUSH(&realm->stores, (store_t){0}));
  store_t *store = &realm->stores.items[number];
  store->module = ws_page_module_with_id(modules, ws_text_at(message, "id"));
  if (word_count > store->words.count) {
    counts->size += (word_count - store->words.count) * sizeof(uint64_t);
    if (counts->size > total_size_limit) return ws_error("the page's counters have over 4 GiB");
    WS_TRY(WS_RESIZE(&store->words, word_count));
  }
  store->instance_count = instance_count;
  // If nothing has changed, the thread is either where it was, or in another module.
  if (changes.size || !is_in_wasm) store->is_cut_short = is_in_wasm;
  return apply_changes(store, changes);
}

static ws_bytes_t file_of(const store_t *store) {
  return (ws_bytes_t){(const uint8_t *)store->words.items, store->words.count * sizeof(uint64_t)};
}

ws_status_t ws_page_counts_mark(ws_page_counts_t *counts, uint32_t realm_number,
                                const char *thread_name, uint64_t time, const char *name) {
  realm_t *realm;
  WS_TRY(find_realm(counts, realm_number, &realm));
  ws_thread_t thread = {.process = "browser", .name = thread_name, .number = realm_number + 1};
  WS_TRY(ws_recorder_find_thread(counts->recorder, &thread, &realm->thread));
  if (time <= realm->last_mark) time = realm->last_mark + 1;
  if (strcmp(name, WS_LOST_MARKS) != 0) {
    for (size_t i = 0; i < realm->stores.count; i++) {
      store_t *store = &realm->stores.items[i];
      if (store->has_changed)
        WS_TRY(ws_history_add(&store->history, file_of(store), realm->last_mark));
      store->has_changed = false;
    }
    realm->last_mark = time;
  }
  return ws_recorder_add_mark(counts->recorder, counts->copier.kind, realm->thread, time, name);
}

// A page can make thousands of modules, so only the first few get a note of their own.
ws_status_t ws_page_counts_note(const ws_page_counts_t *counts, ws_strings_t *inout_notes) {
  size_t most = WS_COUNT_OF(counts->first_refused);
  for (size_t i = 0; i < most && i < counts->refused_count; i++) {
    WS_TRY(ws_add_note(inout_notes, "%s ran as it is, and is not counted: %s.",
                       counts->first_refused[i]->name, counts->first_refused[i]->refusal));
  }
  if (counts->refused_count <= most) return WS_OK;
  return ws_add_note(inout_notes, "So did %zu more.", counts->refused_count - most);
}

static ws_status_t gather(const ws_page_counts_t *counts, const ws_page_module_t *module,
                          parts_t *parts) {
  for (size_t i = 0; i < counts->realms.count; i++) {
    const realm_t *realm = &counts->realms.items[i];
    for (size_t at = 0; at < realm->stores.count; at++) {
      const store_t *store = &realm->stores.items[at];
      if (store->module != module) continue;
      ws_history_t history = store->history;
      history.thread = realm->thread;
      history.last_mark = realm->last_mark;
      WS_TRY(WS_PUSH(&parts->files, file_of(store)));
      WS_TRY(WS_PUSH(&parts->histories, history));
      parts->instance_count += store->instance_count;
      parts->is_cut_short |= store->is_cut_short;
    }
  }
  return WS_OK;
}

static ws_status_t record_module(const ws_page_counts_t *counts, uint32_t id, parts_t *parts) {
  ws_binary_t *binary = counts->counted.items[id]->binary;
  WS_TRY(gather(counts, counts->counted.items[id], parts));
  if (counts->copier.kind == WS_COUNT_HEAP) {
    return ws_record_heaps(counts->recorder, id, binary, parts->files.items, parts->histories.items,
                           parts->files.count, NULL, parts->is_cut_short);
  }
  return ws_record_counts(counts->recorder, id, binary, counts->copier.kind, parts->files.items,
                          parts->histories.items, parts->files.count, parts->instance_count,
                          parts->is_cut_short);
}

ws_status_t ws_page_counts_record(ws_page_counts_t *counts, bool has_trapped) {
  for (uint32_t id = 0; id < counts->counted.count; id++) {
    parts_t parts = {.is_cut_short = has_trapped};
    ws_status_t status = record_module(counts, id, &parts);
    WS_RELEASE(&parts.files);
    WS_RELEASE(&parts.histories);
    WS_TRY(status);
  }
  return WS_OK;
}

void ws_page_counts_release(ws_page_counts_t *counts) {
  for (size_t i = 0; i < counts->realms.count; i++) {
    realm_t *realm = &counts->realms.items[i];
    for (size_t at = 0; at < realm->stores.count; at++) {
      WS_RELEASE(&realm->stores.items[at].words);
      ws_history_release(&realm->stores.items[at].history);
    }
    WS_RELEASE(&realm->stores);
  }
  WS_RELEASE(&counts->realms);
  WS_RELEASE(&counts->counted);
}
