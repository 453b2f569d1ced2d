#include "host/wasmtime/record/search.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/os/file.h"
#include "host/wasmtime/code/match.h"
#include "wasm/header.h"

enum { TEXT_SIZE_LIMIT = 64 << 20, SECTION_LIMIT = 1000 };

typedef struct state_t {
  const ws_search_t *search;
  ws_found_t *found;
  bool is_copy;       // Of what was found: it came from memory.
  bool is_in_memory;  // A copy there matches too.
  bool is_nearby;     // Only a walk through folders led to it.
  uint32_t function_count;
  ws_key_set_t seen_files;
} state_t;

static ws_reader_t read_at(int file, uint64_t position, uint8_t buffer[16]) {
  ssize_t size = pread(file, buffer, 16, (off_t)position);
  return ws_reader_of((ws_bytes_t){buffer, size > 0 ? (size_t)size : 0}, 0, NULL);
}

// Spares reading nearly every file that does not match.
static bool has_right_outline(const state_t *state, int file) {
  uint8_t buffer[16];
  ws_reader_t reader = read_at(file, 0, buffer);
  ws_bytes_t header = ws_read_bytes(&reader, WS_MODULE_HEADER_SIZE);
  if (state->search->image->is_component) return ws_is_component(header);
  if (!ws_bytes_start_with(header, (ws_bytes_t){(const uint8_t *)"\0asm\1", 5})) return false;
  uint64_t position = WS_MODULE_HEADER_SIZE;
  for (int i = 0; i < SECTION_LIMIT && !reader.error; i++) {
    reader = read_at(file, position, buffer);
    uint8_t id = ws_read_byte(&reader);
    position += ws_read_u32(&reader);
    position += ws_reader_offset(&reader);
    if (id == WS_SECTION_FUNCTION) return ws_read_u32(&reader) == state->function_count;
  }
  return !reader.error;
}

static bool is_text_format(const state_t *state, const char *path) {
  const char *extension = strrchr(path, '.');
  return state->search->assemble && extension && strcmp(extension, ".wat") == 0;
}

// Takes the bytes. What is no module gives no binaries.
static void load(const state_t *state, const char *path, ws_writer_t *bytes,
                 ws_binary_list_t *list) {
  ws_notices_t notices = state->search->notices;
  ws_status_t status = WS_OK;
  if (ws_is_component(ws_writer_bytes(bytes))) {
    status = ws_add_core_binaries(path, ws_writer_bytes(bytes), notices, list);
  } else {
    status = WS_RESIZE(list, 1);
    if (!status) status = ws_binary_create(path, bytes, notices, &list->items[0]);
  }
  if (status) ws_binary_list_release(list);
  wasmscope_status_destroy(status);
  ws_writer_release(bytes);
}

// Each is the sum of the modules' hashes.
typedef struct identity_t {
  uint64_t file;
  uint64_t code;
  uint64_t lines;  // 0 if there are none.
} identity_t;

static identity_t identify(ws_binaries_t modules) {
  static const char *const line_sections[] = {".debug_line", "external_debug_info",
                                              "sourceMappingURL"};
  identity_t identity = {0};
  for (size_t i = 0; i < modules.count; i++) {
    const ws_binary_t *binary = modules.items[i];
    identity.file += binary->hash;
    identity.code += binary->code_hash;
    for (size_t j = 0; j < WS_COUNT_OF(line_sections); j++) {
      const ws_section_t *section = ws_module_custom_section(&binary->module, line_sections[j]);
      if (section) identity.lines += ws_hash(section->payload.data, section->payload.size);
    }
  }
  return identity;
}

// Builds that differ only in a constant, or in the lines of their source, match the same image.
ws_status_t ws_found_add_rivals(ws_found_t *found, ws_binaries_t chosen, ws_binaries_t other) {
  identity_t known = identify(chosen);
  identity_t next = identify(other);
  bool adds_nothing = known.code == next.code && (!next.lines || next.lines == known.lines);
  if (adds_nothing || found->rivals[0]) return WS_OK;
  found->rivals[0] = strdup(chosen.items[0]->path);
  found->rivals[1] = strdup(other.items[0]->path);
  return found->rivals[0] && found->rivals[1] ? WS_OK : ws_out_of_memory();
}

static ws_binaries_t view_of(const ws_binary_list_t *list) {
  return (ws_binaries_t){list->items, list->count};
}

// Leaves the one that loses in `other`.
static ws_status_t weigh(state_t *state, ws_binary_list_t *other, bool is_copy) {
  ws_found_t *found = state->found;
  identity_t known = identify(view_of(&found->modules));
  identity_t next = identify(view_of(other));
  bool is_same_code = known.code == next.code;
  state->is_in_memory |= is_copy;
  if (found->modules.count == 0 || (is_same_code && !known.lines && next.lines) ||
      (state->is_copy && !is_copy && known.file == next.file)) {
    ws_binary_list_t loser = found->modules;
    found->modules = *other;
    *other = loser;
    state->is_copy = is_copy;
    return WS_OK;
  }
  // What the process holds outweighs a file that merely lies near.
  if (state->is_copy && !is_copy) return WS_OK;
  return ws_found_add_rivals(found, view_of(&found->modules), view_of(other));
}

// Takes the bytes.
static ws_status_t try_bytes(state_t *state, const char *path, ws_writer_t *bytes, bool is_copy) {
  ws_binary_list_t list = {0};
  load(state, path, bytes, &list);
  if (list.count == 0) return WS_OK;
  ws_match_t match;
  ws_status_t status = ws_image_match(state->search->image, view_of(&list), false, &match);
  if (!status && !match.difference) status = weigh(state, &list, is_copy);
  WS_RELEASE(&match.starts);
  ws_binary_list_release(&list);
  return status;
}

static ws_status_t try_file(state_t *state, const char *path) {
  uint64_t identity[2];
  if (!ws_file_identity(path, identity)) return WS_OK;
  size_t seen = state->seen_files.count;
  uint32_t id = 0;
  WS_TRY(ws_key_set_add(&state->seen_files, identity, sizeof identity, &id));
  if (id < seen) return WS_OK;

  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (file < 0) return WS_OK;
  bool is_binary = has_right_outline(state, file);
  close(file);
  if (!is_binary && !is_text_format(state, path)) return WS_OK;
  ws_writer_t bytes = {0};
  ws_status_t unusable =
      ws_file_read_regular(path, is_binary ? WS_MODULE_SIZE_LIMIT : TEXT_SIZE_LIMIT, &bytes);
  if (!unusable && !is_binary) unusable = state->search->assemble(&bytes);
  if (!unusable) return try_bytes(state, path, &bytes, false);
  wasmscope_status_destroy(unusable);
  ws_writer_release(&bytes);
  return WS_OK;
}

static ws_status_t try_paths(state_t *state, const ws_leads_t *leads, size_t first) {
  for (size_t i = first; i < leads->paths.count; i++)
    WS_TRY(try_file(state, leads->paths.items[i]));
  return WS_OK;
}

static ws_status_t try_copies(state_t *state, const ws_leads_t *leads) {
  for (size_t i = 0; i < leads->copies.count; i++) {
    ws_bytes_t copy = ws_writer_bytes(&leads->copies.items[i]);
    char name[sizeof "memory-12345678.wasm"];
    snprintf(name, sizeof name, "memory-%08" PRIx32 ".wasm",
             (uint32_t)ws_hash(copy.data, copy.size));
    ws_writer_t bytes = {0};
    ws_write_bytes(&bytes, copy);
    WS_TRY(try_bytes(state, name, &bytes, true));
  }
  return WS_OK;
}

// Whether the file that was found has changed since the process started.
static bool has_changed(const state_t *state) {
  struct stat file;
  if (stat(state->found->modules.items[0]->path, &file) != 0) return true;
  uint64_t age = ws_clock_now(CLOCK_MONOTONIC) - state->search->process->start_time;
  uint64_t changed =
      (uint64_t)file.st_ctim.tv_sec * WS_NANOSECONDS_PER_SECOND + (uint64_t)file.st_ctim.tv_nsec;
  return changed + age > ws_clock_now(CLOCK_REALTIME);
}

// The process may have read the file before a rebuild, and still hold what it read.
static ws_status_t look_for_rivals(state_t *state, ws_leads_t *leads) {
  if (!has_changed(state)) return WS_OK;
  WS_TRY(try_copies(state, &state->search->earlier->leads));
  if (state->is_in_memory || state->search->is_quick) return WS_OK;
  WS_TRY(ws_leads_add_memory(leads, state->search->process));
  return try_copies(state, leads);
}

// From the surest leads to the weakest, as far as is needed.
static ws_status_t follow_leads(state_t *state, ws_leads_t *leads) {
  const ws_search_t *search = state->search;
  const ws_found_t *found = state->found;
  WS_TRY(ws_leads_add_process(leads, search->process, ws_writer_bytes(&search->earlier->words)));
  size_t named_count = leads->paths.count;
  WS_TRY(try_paths(state, leads, 0));
  if (found->modules.count > 0) return look_for_rivals(state, leads);

  WS_TRY(try_copies(state, &search->earlier->leads));
  if (search->is_quick) return WS_OK;
  WS_TRY(try_paths(state, &search->earlier->leads, 0));
  if (found->modules.count == 0) {
    WS_TRY(ws_leads_add_memory(leads, search->process));
    WS_TRY(try_copies(state, leads));
    WS_TRY(try_paths(state, leads, named_count));
  }
  // A file gives a copy its name, and leads to its source map.
  if (found->modules.count > 0 && !state->is_copy) return WS_OK;

  size_t tried_count = leads->paths.count;
  state->is_nearby = found->modules.count == 0;
  WS_TRY(ws_leads_add_nearby(leads, named_count));
  return try_paths(state, leads, tried_count);
}

// An image does not tell apart builds that differ only in constants or comments. A host that has
// just read a file often leaves no trace of it, so the only match near it stands. But one that maps
// compiled code has read no module, and that code may be of any earlier build.
static const char *doubt_about(const state_t *state) {
  if (state->found->modules.count == 0 || state->is_in_memory) return NULL;
  if (state->is_nearby && state->search->is_precompiled) return "only lay near the host";
  return has_changed(state) ? "changed after the host started" : NULL;
}

ws_status_t ws_search_module(const ws_search_t *search, ws_found_t *out_found) {
  *out_found = (ws_found_t){0};
  state_t state = {.search = search, .found = out_found};
  for (size_t i = 0; i < search->image->codes.count; i++) {
    state.function_count += search->image->codes.items[i].kind == WS_CODE_FUNCTION;
  }
  ws_leads_t leads = {0};
  ws_status_t status = follow_leads(&state, &leads);
  if (out_found->rivals[0]) ws_binary_list_release(&out_found->modules);
  out_found->is_nearby = state.is_nearby;
  out_found->doubt = doubt_about(&state);
  if (out_found->doubt) {
    out_found->unproved = strdup(out_found->modules.items[0]->path);
    if (!out_found->unproved) status = ws_status_first(status, ws_out_of_memory());
    ws_binary_list_release(&out_found->modules);
  }
  ws_leads_release(&leads);
  ws_key_set_release(&state.seen_files);
  return status;
}

ws_status_t ws_search_rival(ws_search_t search, ws_binaries_t given, ws_found_t *found) {
  search.is_quick = true;
  ws_found_t held;
  ws_status_t status = ws_search_module(&search, &held);
  ws_binaries_t other = view_of(&held.modules);
  if (!status && other.count > 0 && identify(other).code != identify(given).code)
    status = ws_found_add_rivals(found, given, other);
  ws_found_release(&held);
  return status;
}

void ws_found_release(ws_found_t *found) {
  ws_binary_list_release(&found->modules);
  free(found->rivals[0]);
  free(found->rivals[1]);
  free(found->unproved);
  *found = (ws_found_t){0};
}
