#include "host/wasmtime/record/compiled.h"

#include "base/os/clock.h"
#include "host/wasmtime/code/match.h"
#include "profile/same_code.h"

#define ONLY_FUNCTIONS "so it shows only functions"

enum {
  NOTE_LIMIT = 16,
  // A host may generate thousands of modules. Searches that find nothing may take a second, and
  // this share of the time.
  FRUITLESS_PERCENT = 5,
};

ws_status_t ws_compiled_set_open(const ws_host_options_t *options, ws_assembler_t *assemble,
                                 ws_compiled_set_t *out_set) {
  *out_set = (ws_compiled_set_t){
      .options = *options, .assemble = assemble, .start_time = ws_clock_now(CLOCK_MONOTONIC)};
  ws_binary_t *const *modules = options->modules.items;
  for (size_t i = 0; i < options->modules.count; i++) {
    bool is_of_same_component = i > 0 && modules[i - 1]->component_offset > 0 &&
                                modules[i]->component_offset > modules[i - 1]->component_offset &&
                                strcmp(modules[i]->path, modules[i - 1]->path) == 0;
    if (!is_of_same_component) {
      WS_TRY(WS_PUSH(&out_set->given, (ws_given_file_t){.modules.items = modules + i}));
    }
    out_set->given.items[out_set->given.count - 1].modules.count++;
  }
  return WS_OK;
}

static void destroy(ws_compiled_t *compiled) {
  ws_image_frames_release(&compiled->frames);
  ws_writer_release(&compiled->bytes);
  ws_found_release(&compiled->found);
  free(compiled);
}

void ws_compiled_set_release(ws_compiled_set_t *set) {
  for (size_t i = 0; i < set->all.count; i++) destroy(set->all.items[i]);
  WS_RELEASE(&set->all);
  WS_RELEASE(&set->given);
  ws_key_set_release(&set->module_hashes);
  WS_RELEASE(&set->recorded_modules);
  ws_strings_release(&set->notes);
}

// Consumes `text`, and says nothing twice.
static ws_status_t add_note(ws_compiled_set_t *set, ws_status_t text) {
  size_t known = set->notes.all.count;
  const char *note = NULL;
  ws_bytes_t bytes = ws_bytes_of(wasmscope_status_message(text));
  ws_status_t status = known < NOTE_LIMIT ? ws_strings_intern(&set->notes, bytes, &note) : WS_OK;
  wasmscope_status_destroy(text);
  if (status || set->notes.all.count == known) return status;
  return ws_recorder_add_note(set->options.recorder, note);
}

static ws_status_t create(ws_compiled_set_t *set, ws_bytes_t bytes, uint64_t hash,
                          ws_compiled_t **out_compiled) {
  WS_TRY(WS_RESERVE(&set->all, set->all.count + 1));
  ws_compiled_t *compiled = calloc(1, sizeof *compiled);
  if (!compiled) return ws_out_of_memory();
  compiled->hash = hash;
  compiled->frames.may_inline = true;
  ws_write_bytes(&compiled->bytes, bytes);
  ws_status_t failure = ws_writer_status(&compiled->bytes);
  if (!failure) failure = ws_image_read(ws_writer_bytes(&compiled->bytes), &compiled->frames.image);
  if (failure) {
    destroy(compiled);
    return add_note(set, ws_status_prefix(failure, "Some wasm has no names"));
  }
  *out_compiled = set->all.items[set->all.count++] = compiled;
  return WS_OK;
}

ws_status_t ws_compiled_add(ws_compiled_set_t *set, ws_bytes_t bytes,
                            ws_compiled_t **out_compiled) {
  uint64_t hash = ws_hash(bytes.data, bytes.size);
  *out_compiled = NULL;
  for (size_t i = 0; i < set->all.count && !*out_compiled; i++) {
    if (set->all.items[i]->hash == hash) *out_compiled = set->all.items[i];
  }
  if (!*out_compiled) WS_TRY(create(set, bytes, hash, out_compiled));
  if (*out_compiled) (*out_compiled)->mapping_count++;
  return WS_OK;
}

void ws_compiled_remove(ws_compiled_set_t *set, ws_compiled_t *compiled) {
  if (--compiled->mapping_count > 0 || compiled->is_sampled) return;
  size_t i = 0;
  while (set->all.items[i] != compiled) i++;
  set->all.items[i] = set->all.items[--set->all.count];
  destroy(compiled);
}

static const ws_code_t *first_function(const ws_image_t *image, bool is_named) {
  for (size_t i = 0; i < image->codes.count; i++) {
    const ws_code_t *code = &image->codes.items[i];
    if (code->kind == WS_CODE_FUNCTION && (!is_named || ws_code_function_name(code))) return code;
  }
  return NULL;
}

static ws_status_t match_given(ws_compiled_set_t *set, ws_compiled_t *compiled,
                               const ws_search_t *search) {
  ws_image_t *image = &compiled->frames.image;
  ws_given_file_t *chosen = NULL;
  ws_match_t best = {0};
  ws_status_t status = WS_OK;
  for (size_t i = 0; !status && i < set->given.count; i++) {
    ws_given_file_t *file = &set->given.items[i];
    ws_match_t match;
    status = ws_image_match(image, file->modules, true, &match);
    file->difference = match.difference;
    if (!status && !match.difference && !chosen) {
      chosen = file;
      best = match;
      continue;
    }
    if (!status && !match.difference) {
      status = ws_found_add_rivals(&compiled->found, chosen->modules, file->modules);
    }
    WS_RELEASE(&match.starts);
  }
  if (!status && chosen) status = ws_search_rival(*search, chosen->modules, &compiled->found);
  if (!status && chosen && !compiled->found.rivals[0] &&
      ws_image_bind(image, chosen->modules, best.starts.items)) {
    chosen->is_used = true;
    compiled->modules = chosen->modules;
  }
  WS_RELEASE(&best.starts);
  return status;
}

ws_status_t ws_compiled_search(ws_compiled_set_t *set, ws_compiled_t *compiled,
                               const ws_process_t *process, const ws_earlier_leads_t *earlier) {
  ws_image_t *image = &compiled->frames.image;
  if (compiled->is_searched) return WS_OK;
  compiled->is_searched = true;
  if (image->address_map.layout <= WS_MAP_UNKNOWN || !first_function(image, false)) return WS_OK;
  uint64_t start = ws_clock_now(CLOCK_MONOTONIC);
  uint64_t allowed =
      WS_NANOSECONDS_PER_SECOND + (start - set->start_time) / 100 * FRUITLESS_PERCENT;
  ws_search_t search = {.image = image,
                        .process = process,
                        .earlier = earlier,
                        .assemble = set->assemble,
                        .notices = set->options.notices,
                        .is_precompiled = compiled->is_precompiled,
                        .is_quick = set->fruitless_time > allowed};
  WS_TRY(match_given(set, compiled, &search));
  if (compiled->modules.count > 0 || compiled->found.rivals[0]) return WS_OK;
  WS_TRY(ws_search_module(&search, &compiled->found));
  ws_binaries_t found = {compiled->found.modules.items, compiled->found.modules.count};
  if (found.count == 0) set->fruitless_time += ws_clock_now(CLOCK_MONOTONIC) - start;
  if (found.count > 0 && ws_image_bind(image, found, NULL)) compiled->modules = found;
  return WS_OK;
}

// NULL if nothing needs saying.
static ws_status_t explain_missing_lines(ws_compiled_set_t *set, const ws_compiled_t *compiled) {
  const ws_image_t *image = &compiled->frames.image;
  if (image->codes.count == 0 && image->address_map.entry_count > 0) {
    return ws_error("The host has turned Wasmtime's symbols off, so its wasm has no names.");
  }
  if (!first_function(image, false)) {
    if (image->address_map.entry_count == 0) return WS_OK;
    return ws_error("Wasmtime %.*s names its code in an unknown way, so its wasm has no names.",
                    WS_BYTES_ARGUMENTS(image->version));
  }
  if (image->address_map.layout == WS_MAP_ABSENT) {
    return ws_error("The host compiled wasm without an address map, " ONLY_FUNCTIONS ".");
  }
  if (image->address_map.layout == WS_MAP_UNKNOWN) {
    return ws_error("Wasmtime %.*s lays its address map out in an unknown way, " ONLY_FUNCTIONS ".",
                    WS_BYTES_ARGUMENTS(image->version));
  }
  char *const *rivals = compiled->found.rivals;
  if (rivals[0]) {
    return ws_error("Both %s and %s match some wasm that ran, " ONLY_FUNCTIONS
                    ". Record with --module and just the one that runs.",
                    rivals[0], rivals[1]);
  }
  if (compiled->found.unproved) {
    return ws_error("%s matches some wasm that ran, but %s, " ONLY_FUNCTIONS
                    ". If it is that very build, record with --module and that file.",
                    compiled->found.unproved, compiled->found.doubt);
  }
  if (set->unfound_count++ > 0) return WS_OK;
  const ws_code_t *named = first_function(image, true);
  return ws_error("A %s that ran%s%s was not found, " ONLY_FUNCTIONS ". Record with --module FILE.",
                  image->is_component ? "component" : "module", named ? " with the function " : "",
                  named ? ws_code_function_name(named) : "");
}

// The host can put any function in a table that it sees.
static bool shares_table(const ws_module_t *module) {
  for (size_t i = 0; i < module->imports.count; i++) {
    if (module->imports.items[i].kind == WS_EXTERNAL_TABLE) return true;
  }
  for (size_t i = 0; i < module->exports.count; i++) {
    if (module->exports.items[i].kind == WS_EXTERNAL_TABLE) return true;
  }
  return false;
}

static ws_status_t record_module(ws_compiled_set_t *set, ws_binary_t *binary, uint32_t *out_id) {
  ws_binary_t *unstripped = NULL;
  for (size_t i = 0; i < set->given.count && !unstripped; i++) {
    unstripped = ws_find_same_code(set->given.items[i].modules, binary);
    if (unstripped) set->given.items[i].is_used = true;
  }
  uint32_t known = 0;
  WS_TRY(ws_key_set_add(&set->module_hashes, &binary->hash, sizeof binary->hash, &known));
  if (known == set->recorded_modules.count) {
    WS_TRY(ws_recorder_add_module(set->options.recorder, binary, unstripped ? unstripped : binary,
                                  out_id));
    WS_TRY(WS_PUSH(&set->recorded_modules, *out_id));
  }
  *out_id = set->recorded_modules.items[known];
  return WS_OK;
}

ws_status_t ws_compiled_record(ws_compiled_set_t *set, ws_compiled_t *compiled) {
  if (compiled->is_sampled) return WS_OK;
  compiled->is_sampled = true;
  ws_status_t reason = compiled->modules.count ? WS_OK : explain_missing_lines(set, compiled);
  if (reason) return add_note(set, reason);
  if (compiled->modules.count && compiled->found.is_nearby) {
    WS_TRY(add_note(set, ws_error("Lines are those of %s, the only match near the host. If a build "
                                  "with other constants or comments ran, record with --module.",
                                  compiled->modules.items[0]->path)));
  }
  for (size_t i = 0; i < compiled->modules.count; i++) {
    ws_binary_t *binary = compiled->modules.items[i];
    uint32_t id = 0;
    WS_TRY(record_module(set, binary, &id));
    bool is_alone = !compiled->frames.image.is_component && !shares_table(&binary->module);
    WS_TRY(ws_image_frames_add_module(&compiled->frames, &binary->module, id, is_alone));
  }
  return WS_OK;
}

ws_status_t ws_compiled_set_finish(ws_compiled_set_t *set) {
  if (set->unfound_count > 1) {
    WS_TRY(add_note(set,
                    ws_error("In all, %zu modules that ran were not found.", set->unfound_count)));
  }
  for (size_t i = 0; i < set->all.count; i++) {
    if (!set->all.items[i]->frames.has_inlined) continue;
    WS_TRY(add_note(set, ws_error("The host has Wasmtime inline calls. Inlined code counts as its "
                                  "caller's, with no line.")));
  }
  for (size_t i = 0; i < set->given.count; i++) {
    const ws_given_file_t *file = &set->given.items[i];
    if (file->is_used || !file->difference) continue;
    WS_TRY(add_note(set, ws_error("%s is not what Wasmtime ran: %s.", file->modules.items[0]->path,
                                  file->difference)));
  }
  return WS_OK;
}
