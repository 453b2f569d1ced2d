// What is left to do for a profile when all its chunks have been read.
#include "base/os/file.h"
#include "profile/same_code.h"
#include "recording/loader.h"
#include "symbols/core_binaries.h"
#include "wasm/header.h"

// The ids of one module's functions in the profile.
typedef WS_VECTOR(uint32_t) ids_t;

// A view reads from disk only the files that it shows.
static ws_text_origins_t text_origins(const ws_load_options_t *options) {
  if (options->without_sources) return WS_TEXT_FROM_NOWHERE;
  return options->for_merging ? WS_TEXT_FROM_DEBUG_DATA_OR_DISK : WS_TEXT_FROM_DEBUG_DATA;
}

static ws_status_t write_descriptions(const ws_loader_t *loader, const ws_subject_t *subject,
                                      const ids_t *ids, ws_writer_t *chunks) {
  ws_describer_t *describer;
  const ws_load_options_t *options = loader->options;
  WS_TRY(ws_describer_create(options->remaps, ws_profile_roots(loader->profile),
                             text_origins(options), &describer));
  ws_chunk_write_header(chunks);
  ws_describe_module(subject, chunks);
  ws_status_t status = ws_writer_status(chunks);
  for (size_t i = 0; i < ids->count && !status; i++) {
    uint32_t index = loader->profile->functions.items[ids->items[i]].index;
    status = ws_describe_function(describer, subject, index, chunks);
  }
  if (!status && loader->profile->counted) status = ws_describe_dropped(describer, subject, chunks);
  ws_describer_destroy(describer);
  return status;
}

static ws_status_t check_recorded_code(const ws_loader_t *loader, const ws_subject_t *subject,
                                       const ids_t *ids) {
  const ws_module_t *module = &subject->described_by->module;
  for (size_t i = 0; i < ids->count; i++) {
    const ws_function_t *function = &loader->profile->functions.items[ids->items[i]];
    const ws_body_t *body = ws_module_body(module, function->index);
    ws_bytes_t code = ws_module_code(module, *body);
    if (function->isa == WS_ISA_NONE || (function->code_offset - subject->module.code_offset ==
                                             body->offset - module->code_offset &&
                                         ws_bytes_equal(function->code, code))) {
      continue;
    }
    return ws_error("%s: the recording is damaged: its function %u is not that of %s", loader->path,
                    function->index, subject->described_by->path);
  }
  return WS_OK;
}

// A module's descriptions take the same road as recorded ones, which keeps the better of each.
static ws_status_t describe_from(ws_loader_t *loader, uint32_t module, const ids_t *ids,
                                 ws_binary_t *binary) {
  ws_subject_t subject = {0, loader->profile->modules.items[module], binary};
  WS_TRY(check_recorded_code(loader, &subject, ids));
  ws_writer_t chunks = {0};
  ws_status_t status = write_descriptions(loader, &subject, ids, &chunks);
  if (!status) status = ws_loader_read_own(loader, binary->path, &chunks);
  ws_writer_release(&chunks);
  return status;
}

static ws_status_t matches_nothing(const ws_loader_t *loader, const ws_binary_t *binary) {
  const ws_profile_t *profile = loader->profile;
  if (profile->modules.count == 0 && loader->cut_count) {
    return ws_error("%s: it is cut off at offset 0x%zx, before any data of %s", loader->path,
                    loader->first_cut_offset, binary->path);
  }
  if (profile->modules.count == 0) {
    return ws_error("%s: the recording has no module, so %s cannot be its module", loader->path,
                    binary->path);
  }
  return ws_error("%s: %s is another build: its code is not that of the recorded %s%s",
                  loader->path, binary->path, profile->modules.items[0].name,
                  profile->modules.count > 1 ? ", nor of the other modules" : "");
}

static ws_status_t use_given_module(ws_loader_t *loader, const ids_t *by_module,
                                    ws_binary_t *binary) {
  enum { TWIN_LIMIT = 256 };  // Each gets its own copy of the code and the lines.
  WS_TRY(ws_roots_add_module(ws_profile_roots(loader->profile), binary->path));
  size_t matched = 0;
  for (uint32_t module = 0; module < loader->profile->modules.count; module++) {
    if (!ws_has_same_code(&loader->profile->modules.items[module], binary)) continue;
    if (++matched > TWIN_LIMIT) {
      return ws_error("%s: more than the limit of %d of its modules have the code of %s",
                      loader->path, TWIN_LIMIT, binary->path);
    }
    WS_TRY(describe_from(loader, module, &by_module[module], binary));
  }
  if (!matched) return matches_nothing(loader, binary);
  return ws_profile_search_beside(loader->profile, binary->path);
}

static bool lacks_code(const ws_profile_t *profile, const ids_t *ids) {
  for (size_t i = 0; i < ids->count; i++) {
    if (profile->functions.items[ids->items[i]].isa == WS_ISA_NONE) return true;
  }
  return false;
}

// Adds nothing if the file is gone, damaged or left out.
static ws_status_t read_binaries(const ws_loader_t *loader, const char *path,
                                 ws_binary_list_t *list) {
  ws_notices_t notices = loader->options->notices;
  WS_TRY(WS_RESERVE(list, 1));
  ws_writer_t file = {0};
  bool is_left_out;
  ws_status_t status = ws_roots_read(ws_profile_roots(loader->profile), path, WS_MODULE_SIZE_LIMIT,
                                     &file, &is_left_out);
  if (!status && ws_is_component(ws_writer_bytes(&file))) {
    status = ws_add_core_binaries(path, ws_writer_bytes(&file), notices, list);
  } else if (!status) {
    status = ws_binary_create(path, &file, notices, list->items);
    list->count = !status;
  }
  wasmscope_status_destroy(status);
  ws_writer_release(&file);
  return WS_OK;
}

// Describes each module that the file still holds.
static ws_status_t use_recorded_path(ws_loader_t *loader, const ids_t *by_module,
                                     const char *path) {
  const ws_profile_t *profile = loader->profile;
  ws_binary_list_t list = {0};
  ws_status_t status = read_binaries(loader, path, &list);
  for (size_t i = 0; !status && i < list.count; i++) {
    uint32_t id = ws_profile_find_module(profile, list.items[i]->hash);
    if (id == WS_NONE || !ws_has_same_code(&profile->modules.items[id], list.items[i])) continue;
    if (lacks_code(profile, &by_module[id]))
      status = describe_from(loader, id, &by_module[id], list.items[i]);
  }
  ws_binary_list_release(&list);
  return status;
}

// Each file is read once, however many modules name it, and in whatever spelling.
static ws_status_t use_recorded_paths(ws_loader_t *loader, const ids_t *by_module) {
  ws_key_set_t files = {0};
  ws_status_t status = WS_OK;
  for (uint32_t i = 0; !status && i < loader->profile->modules.count; i++) {
    const char *path = loader->profile->modules.items[i].path;
    uint64_t identity[2];
    if (!path || !lacks_code(loader->profile, &by_module[i]) || !ws_file_identity(path, identity))
      continue;
    size_t known = files.count;
    uint32_t id;
    status = ws_key_set_add(&files, identity, sizeof identity, &id);
    if (!status && id == known) status = use_recorded_path(loader, by_module, path);
  }
  ws_key_set_release(&files);
  return status;
}

static ws_status_t settle_function(ws_loader_t *loader, ws_function_t *function) {
  if (function->lines.count) loader->profile->modules.items[function->module].has_lines = true;
  const ws_ranked_name_t *name = ws_loader_name(loader, function->module, function->index);
  if (name) {
    function->name = name->text;
    function->raw_name = name->raw;
    return WS_OK;
  }
  const char *made_up = ws_arena_format(&loader->profile->arena, "func[%u]", function->index);
  if (!made_up) return ws_out_of_memory();
  WS_TRY(ws_strings_intern(&loader->profile->positions.strings, ws_bytes_of(made_up),
                           &function->name));
  function->raw_name = function->name;
  return WS_OK;
}

static void place_frames(ws_profile_t *profile) {
  for (size_t i = 0; i < profile->frames.count; i++) {
    ws_frame_t *frame = &profile->frames.items[i];
    const ws_function_t *function = &profile->functions.items[frame->function];
    if (frame->offset >= function->code_offset + function->code.size) continue;
    frame->position = ws_line_table_find(function->lines, frame->offset);
  }
}

static bool has_only_functions(const ws_profile_t *profile) {
  for (size_t i = 0; i < profile->frames.count; i++) {
    const ws_frame_t *frame = &profile->frames.items[i];
    if (frame->offset != WS_NONE || frame->native_offset != WS_NONE) return false;
  }
  return profile->frames.count && profile->run.running_samples && profile->has_stacks;
}

static ws_status_t complete(ws_loader_t *loader, ids_t *by_module) {
  ws_profile_t *profile = loader->profile;
  for (uint32_t i = 0; i < profile->functions.count; i++) {
    const ws_function_t *function = &profile->functions.items[i];
    if (function->kind != WS_FUNCTION_GUEST) continue;
    WS_TRY(WS_PUSH(&by_module[function->module], i));
  }
  WS_TRY(ws_roots_add_remaps(ws_profile_roots(profile), loader->options->remaps));
  for (size_t i = 0; i < loader->options->modules.count; i++) {
    WS_TRY(use_given_module(loader, by_module, loader->options->modules.items[i]));
  }
  WS_TRY(use_recorded_paths(loader, by_module));
  for (size_t i = 0; i < profile->functions.count; i++) {
    ws_function_t *function = &profile->functions.items[i];
    if (function->kind != WS_FUNCTION_GUEST) continue;
    WS_TRY(settle_function(loader, function));
  }
  for (size_t i = 0; i < loader->names.count; i++) {
    const ws_ranked_name_t *name = &loader->names.items[i];
    WS_TRY(ws_profile_name_callee(profile, name->module, name->index, name->text));
  }
  if (profile->counted) WS_TRY(ws_loader_place_counts(loader));
  if (ws_has_dispatches(profile)) return WS_OK;
  place_frames(profile);
  profile->only_functions = has_only_functions(profile);
  return ws_loader_advise(loader);
}

ws_status_t ws_loader_complete(ws_loader_t *loader) {
  size_t count = loader->profile->modules.count;
  ids_t *by_module = calloc(count + 1, sizeof *by_module);
  if (!by_module) return ws_out_of_memory();
  ws_status_t status = complete(loader, by_module);
  for (size_t i = 0; i < count; i++) WS_RELEASE(&by_module[i]);
  free(by_module);
  return status;
}
