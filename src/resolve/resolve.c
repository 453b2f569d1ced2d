#include "resolve/resolve.h"

#include "base/os/file.h"
#include "profile/same_code.h"
#include "resolve/description.h"
#include "resolve/disk.h"
#include "resolve/module_file.h"
#include "resolve/source_file.h"
#include "symbols/debug_only.h"

// The ids of one module's functions in the profile.
typedef WS_VECTOR(uint32_t) ids_t;

typedef struct resolver_t {
  ws_recording_t *recording;
  ws_profile_t *profile;
  ws_source_text_t text;
  ws_notices_t notices;
  ws_roots_t *roots;
  WS_VECTOR(ids_t) functions;  // By module.
} resolver_t;

// The profile's copies of a binary's interned text, by its address.
typedef struct copies_t {
  ws_key_set_t originals;
  WS_VECTOR(const char *) items;
} copies_t;

// Moves what one binary says into the profile.
typedef struct copier_t {
  ws_recording_t *recording;
  ws_profile_t *profile;
  ws_description_t description;
  WS_VECTOR(const ws_position_t *) positions;  // The profile's, by the ids of the binary's.
  WS_VECTOR(ws_line_row_t) rows;
  bool copies_all;  // Of the defined functions.
  copies_t paths;
  copies_t names;
} copier_t;

static ws_status_t copy_text(copier_t *copier, copies_t *copies, const char **inout_text) {
  uint32_t id;
  WS_TRY(ws_key_set_add(&copies->originals, inout_text, sizeof *inout_text, &id));
  if (id < copies->items.count) {
    *inout_text = copies->items.items[id];
    return WS_OK;
  }
  WS_TRY(copies == &copier->paths ? ws_recording_keep_path(copier->recording, inout_text)
                                  : ws_profile_keep_text(copier->profile, inout_text));
  return WS_PUSH(&copies->items, *inout_text);
}

static void release_copies(copies_t *copies) {
  ws_key_set_release(&copies->originals);
  WS_RELEASE(&copies->items);
}

// Chains have at most WS_CHAIN_LIMIT frames, which bounds the recursion.
static ws_status_t copy_position(copier_t *copier, const ws_position_t **inout_position) {
  if (!*inout_position) return WS_OK;
  ws_position_t position = **inout_position;
  if (position.id >= copier->positions.count)
    WS_TRY(WS_RESIZE(&copier->positions, position.id + 1));
  if (!copier->positions.items[position.id]) {
    ws_positions_t *all = &copier->profile->positions;
    WS_TRY(copy_position(copier, &position.inlined_at));
    WS_TRY(copy_text(copier, &copier->paths, &position.file));
    WS_TRY(copy_text(copier, &copier->names, &position.function));
    WS_TRY(ws_positions_intern(all, position, &copier->positions.items[position.id]));
  }
  *inout_position = copier->positions.items[position.id];
  return WS_OK;
}

static ws_status_t copy_lines(copier_t *copier, ws_line_table_t *inout_lines) {
  WS_TRY(WS_RESERVE(&copier->rows, inout_lines->count));
  for (size_t i = 0; i < inout_lines->count; i++) {
    copier->rows.items[i] = inout_lines->rows[i];
    WS_TRY(copy_position(copier, &copier->rows.items[i].position));
  }
  inout_lines->rows = copier->rows.items;
  return WS_OK;
}

static ws_status_t copy_names_and_text(copier_t *copier) {
  const ws_description_t *found = &copier->description;
  ws_profile_t *profile = copier->profile;
  for (size_t i = 0; i < found->names.count; i++) {
    WS_TRY(ws_profile_offer_name(profile, found->names.items[i]));
  }
  for (size_t i = 0; i < found->lines.count; i++) {
    ws_source_line_t line = found->lines.items[i];
    WS_TRY(ws_recording_keep_path(copier->recording, &line.file));
    WS_TRY(ws_profile_add_source_line(profile, line));
  }
  return found->note ? ws_profile_add_note(profile, "%s", found->note) : WS_OK;
}

static ws_status_t copy_function(copier_t *copier, const ws_described_module_t *module,
                                 uint32_t id) {
  const ws_function_t *function = &copier->profile->functions.items[id];
  ws_function_t *found = &copier->description.function;
  WS_TRY(ws_describe_function(&copier->description, module, function->index, copier->copies_all));
  if (function->isa != WS_ISA_NONE && (function->code_offset != found->code_offset ||
                                       !ws_bytes_equal(function->code, found->code))) {
    return ws_error("the recording is damaged: its function %u is not that of %s", function->index,
                    module->binary->path);
  }
  WS_TRY(copy_names_and_text(copier));
  WS_TRY(copy_lines(copier, &found->lines));
  return ws_profile_offer_code(copier->profile, id, found);
}

static ws_status_t copy_dropped(copier_t *copier, const ws_described_module_t *module) {
  WS_TRY(ws_describe_dropped(&copier->description, module));
  WS_TRY(copy_names_and_text(copier));
  for (size_t i = 0; i < copier->description.dropped.count; i++) {
    ws_dropped_function_t dropped = copier->description.dropped.items[i];
    WS_TRY(copy_lines(copier, &dropped.lines));
    WS_TRY(ws_profile_add_dropped(copier->profile, module->id, dropped));
  }
  return WS_OK;
}

static ws_status_t describe_from(resolver_t *resolver, uint32_t id, ws_binary_t *binary) {
  ws_described_module_t module = {id, resolver->profile->modules.items[id], binary};
  WS_TRY(ws_recording_look_near(resolver->recording, binary->path));
  copier_t copier = {.recording = resolver->recording,
                     .profile = resolver->profile,
                     .description.locator = resolver->recording->locator};
  copier.description.without_sources = resolver->text == WS_NO_TEXT;
  if (resolver->text == WS_TEXT_ALSO_FROM_DISK) copier.description.roots = resolver->roots;
  const ids_t *ids = &resolver->functions.items[id];
  bool wants_dropped =
      ws_counts_executions(resolver->recording) && !module.module.has_dropped_functions;
  copier.copies_all = ids->count == binary->module.bodies.count;
  bool wants_most = ids->count > binary->module.bodies.count / 2;
  ws_status_t status = wants_most ? ws_symbols_expect_all(binary->symbols, wants_dropped) : WS_OK;
  for (size_t i = 0; !status && i < ids->count; i++) {
    status = copy_function(&copier, &module, ids->items[i]);
  }
  if (!status && wants_dropped) status = copy_dropped(&copier, &module);
  release_copies(&copier.paths);
  release_copies(&copier.names);
  ws_description_release(&copier.description);
  WS_RELEASE(&copier.positions);
  WS_RELEASE(&copier.rows);
  return status;
}

static ws_status_t matches_nothing(const ws_recording_t *recording, const ws_binary_t *binary) {
  const ws_profile_t *profile = recording->profile;
  if (profile->modules.count == 0 && recording->cut_offset) {
    return ws_error("it is cut off at offset 0x%zx, before any data of %s", recording->cut_offset,
                    binary->path);
  }
  if (profile->modules.count == 0) {
    return ws_error("the recording has no module, so %s cannot be its module", binary->path);
  }
  return ws_error("%s is another build: its code is not that of the recorded %s%s", binary->path,
                  profile->modules.items[0].name,
                  profile->modules.count > 1 ? ", nor of the other modules" : "");
}

// DWARF alone needs the code, which is in a file that the recording names.
static ws_status_t complete_debug_only(const resolver_t *resolver, ws_binary_t *debug) {
  enum { TRY_LIMIT = 64 };
  const ws_profile_t *profile = resolver->profile;
  for (size_t i = 0, tries = 0; i < profile->modules.count && tries < TRY_LIMIT; i++) {
    const ws_profile_module_t *module = &profile->modules.items[i];
    if (!module->path) continue;
    tries++;
    ws_binary_list_t list = {0};
    ws_status_t status =
        ws_read_named_module(resolver->roots, module->path, resolver->notices, &list);
    for (size_t at = 0; !status && at < list.count; at++) {
      if (ws_has_same_code(module, list.items[at])) ws_complete_debug_only(debug, list.items[at]);
    }
    ws_binary_list_release(&list);
    if (status || !ws_is_debug_only(debug)) return status;
  }
  return ws_error(
      "%s holds only DWARF, which fits none of the recorded modules that are at hand: "
      "if it is of this build, also pass the stripped module with --module",
      debug->path);
}

static ws_status_t use_given_module(resolver_t *resolver, ws_binary_t *binary) {
  enum { MATCH_LIMIT = 256 };  // Each gets its own copy of the code and the lines.
  WS_TRY(ws_roots_add_module(resolver->roots, binary->path));
  if (ws_is_debug_only(binary)) WS_TRY(complete_debug_only(resolver, binary));
  size_t matched = 0;
  for (uint32_t module = 0; module < resolver->profile->modules.count; module++) {
    if (!ws_has_same_code(&resolver->profile->modules.items[module], binary)) continue;
    if (++matched > MATCH_LIMIT) {
      return ws_error("more than the limit of %d of its modules have the code of %s", MATCH_LIMIT,
                      binary->path);
    }
    WS_TRY(describe_from(resolver, module, binary));
  }
  return matched ? WS_OK : matches_nothing(resolver->recording, binary);
}

static bool lacks_code(const resolver_t *resolver, uint32_t module) {
  const ids_t *ids = &resolver->functions.items[module];
  for (size_t i = 0; i < ids->count; i++) {
    if (resolver->profile->functions.items[ids->items[i]].isa == WS_ISA_NONE) return true;
  }
  return false;
}

// Describes each module that the file still holds.
static ws_status_t use_recorded_path(resolver_t *resolver, const char *path) {
  const ws_profile_t *profile = resolver->profile;
  ws_binary_list_t list = {0};
  ws_status_t status = ws_read_named_module(resolver->roots, path, resolver->notices, &list);
  for (size_t i = 0; !status && i < list.count; i++) {
    uint32_t id = ws_profile_find_module(profile, list.items[i]->hash);
    if (id == WS_NONE || !ws_has_same_code(&profile->modules.items[id], list.items[i])) continue;
    if (lacks_code(resolver, id)) status = describe_from(resolver, id, list.items[i]);
  }
  ws_binary_list_release(&list);
  return status;
}

// Each file is read once, however many modules name it, and in whatever spelling.
static ws_status_t use_recorded_paths(resolver_t *resolver) {
  ws_key_set_t files = {0};
  ws_status_t status = WS_OK;
  for (uint32_t i = 0; !status && i < resolver->profile->modules.count; i++) {
    const char *path = resolver->profile->modules.items[i].path;
    uint64_t identity[2];
    if (!path || !lacks_code(resolver, i) || !ws_file_identity(path, identity)) continue;
    size_t known = files.count;
    uint32_t id;
    status = ws_key_set_add(&files, identity, sizeof identity, &id);
    if (!status && id == known) status = use_recorded_path(resolver, path);
  }
  ws_key_set_release(&files);
  return status;
}

static ws_status_t name_function(ws_profile_t *profile, ws_function_t *function) {
  const ws_function_name_t *name = ws_profile_find_name(profile, function->module, function->index);
  function->name =
      name ? name->text : ws_arena_format(&profile->arena, "func[%u]", function->index);
  if (!function->name) return ws_out_of_memory();
  if (!name) WS_TRY(ws_profile_keep_text(profile, &function->name));
  function->raw_name = name ? name->raw : function->name;
  return WS_OK;
}

// A file whose text was not recorded is read only as a view needs it, too late for a note.
static ws_status_t note_guessed_text(const resolver_t *resolver) {
  ws_profile_t *profile = resolver->profile;
  if (resolver->recording->is_for_saving) return WS_OK;
  const ws_guess_t *guess;
  for (size_t i = 0; (guess = ws_guess_at(resolver->recording->locator, i)); i++) {
    const char *file;
    WS_TRY(ws_strings_intern(&profile->positions.strings, ws_bytes_of(guess->located), &file));
    if (ws_key_set_find(&profile->sources.file_keys, &file, sizeof file) != WS_NONE) continue;
    return ws_profile_add_note(profile, WS_GUESSED_SOURCE_FORMAT, file, guess->stated);
  }
  return WS_OK;
}

static ws_status_t resolve(resolver_t *resolver, ws_binaries_t modules) {
  ws_profile_t *profile = resolver->profile;
  WS_TRY(ws_roots_create(&resolver->roots));
  WS_TRY(ws_add_disk(profile, resolver->roots, modules, resolver->notices));
  WS_TRY(ws_roots_add_remaps(resolver->roots, resolver->recording->remaps));
  WS_TRY(WS_RESIZE(&resolver->functions, profile->modules.count));
  for (uint32_t i = 0; i < profile->functions.count; i++) {
    const ws_function_t *function = &profile->functions.items[i];
    if (function->kind != WS_FUNCTION_GUEST) continue;
    WS_TRY(WS_PUSH(&resolver->functions.items[function->module], i));
  }
  for (size_t i = 0; i < modules.count; i++) WS_TRY(use_given_module(resolver, modules.items[i]));
  WS_TRY(use_recorded_paths(resolver));
  for (size_t i = 0; i < profile->functions.count; i++) {
    ws_function_t *function = &profile->functions.items[i];
    if (function->kind == WS_FUNCTION_GUEST) WS_TRY(name_function(profile, function));
  }
  for (size_t i = 0; i < profile->frames.count; i++) {
    ws_frame_t *frame = &profile->frames.items[i];
    const ws_function_t *function = &profile->functions.items[frame->function];
    if (frame->offset >= function->code_offset + function->code.size) continue;
    frame->position = ws_line_table_find(function->lines, frame->offset);
  }
  return note_guessed_text(resolver);
}

ws_status_t ws_resolve(ws_recording_t *recording, ws_binaries_t modules, ws_source_text_t text,
                       ws_notices_t notices) {
  resolver_t resolver = {
      .recording = recording, .profile = recording->profile, .text = text, .notices = notices};
  ws_status_t status = resolve(&resolver, modules);
  for (size_t i = 0; i < resolver.functions.count; i++) WS_RELEASE(&resolver.functions.items[i]);
  WS_RELEASE(&resolver.functions);
  return ws_status_prefix(status, "%s", ws_recording_path(recording));
}

// A few bytes can refer to a long chain, which views then follow.
ws_status_t ws_check_inline_chains(const ws_profile_t *profile) {
  enum { ALLOWANCE = 1 << 20, FOR_EACH_ITEM = 64 };
  uint16_t *lengths = calloc(profile->positions.all.count + 1, sizeof *lengths);
  if (!lengths) return ws_out_of_memory();
  for (size_t id = 0; id < profile->positions.all.count; id++) {
    const ws_position_t *call = profile->positions.all.items[id]->inlined_at;
    lengths[id] = call ? lengths[call->id] + 1 : 1;
  }
  size_t frame_count = profile->frames.count, count = frame_count + profile->nodes.count;
  uint64_t sum = 0;
  for (size_t i = 0; i < count; i++) {
    size_t frame = i < frame_count ? i : profile->nodes.items[i - frame_count].frame;
    const ws_position_t *position = profile->frames.items[frame].position;
    if (position) sum += lengths[position->id];
  }
  free(lengths);
  if (sum <= ALLOWANCE + FOR_EACH_ITEM * count) return WS_OK;
  return ws_error("its inline chains repeat beyond the limit");
}
