// Gives every byte of a file to one frame: a stretch of a function with one position, or a section.
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/os/gzip.h"
#include "resolve/sizes.h"
#include "wasm/layout.h"

typedef struct placer_t {
  ws_profile_t *profile;
  uint32_t size;  // These three are metrics, or WS_NONE.
  uint32_t never_ran;
  uint32_t skipped;
  uint64_t dwarf_size;
  ws_extents_t extents;
  ws_writer_t name;
  ws_key_set_t placed_modules;
} placer_t;

static ws_status_t add_bytes(ws_profile_t *profile, uint32_t metric, ws_frame_t frame,
                             uint64_t bytes) {
  uint32_t frame_id, node;
  WS_TRY(ws_profile_add_frame(profile, frame, &frame_id));
  WS_TRY(ws_profile_add_node(profile, WS_NONE, frame_id, WS_ANY_THREAD, &node));
  return ws_profile_add_value(profile, metric, node, bytes);
}

// `*inout_row` is a line row that is not past the first one after `start`.
static ws_status_t place_code(ws_profile_t *profile, uint32_t metric, uint32_t id, uint32_t start,
                              uint32_t end, size_t *inout_row) {
  ws_line_table_t lines = profile->functions.items[id].lines;
  ws_frame_t frame = ws_frame_of(id);
  for (uint32_t next; start < end; start = next) {
    size_t row = *inout_row;
    while (row < lines.count && lines.rows[row].offset <= start) row++;
    frame.offset = start;
    frame.position = row ? lines.rows[row - 1].position : NULL;
    *inout_row = row;
    next = row < lines.count && lines.rows[row].offset < end ? lines.rows[row].offset : end;
    WS_TRY(add_bytes(profile, metric, frame, next - start));
  }
  return WS_OK;
}

static ws_status_t place_function(const placer_t *placer, uint32_t id) {
  ws_profile_t *profile = placer->profile;
  const ws_function_t *function = &profile->functions.items[id];
  uint32_t start = function->code_offset, end = start + (uint32_t)function->code.size;
  WS_TRY(place_code(profile, placer->size, id, start, end, &(size_t){0}));
  if (!function->has_counts) return WS_OK;
  if (!ws_has_run(function))
    return place_code(profile, placer->never_ran, id, start, end, &(size_t){0});
  size_t row = 0;
  for (size_t i = 0; i < function->counts.block_count; i++) {
    const ws_block_count_t *block = &function->counts.blocks[i];
    if (block->count) continue;
    WS_TRY(place_code(profile, placer->skipped, id, block->offset, block->end, &row));
  }
  return WS_OK;
}

static ws_status_t place_section(placer_t *placer, uint32_t module, const char *section,
                                 uint64_t size) {
  // Beside the functions, "code" would read as all of it.
  const char *name = strcmp(section, WS_CODE_SECTION) == 0 ? "code outside bodies" : section;
  ws_function_t function = {
      .kind = WS_FUNCTION_SECTION, .module = module, .name = name, .origin = section};
  if (ws_is_dwarf_section(section)) placer->dwarf_size += size;
  uint32_t id;
  WS_TRY(ws_profile_add_function(placer->profile, function, &id));
  return add_bytes(placer->profile, placer->size, ws_frame_of(id), size);
}

static ws_status_t place_extents(placer_t *placer, uint32_t module) {
  for (size_t i = 0; i < placer->extents.count; i++) {
    const ws_extent_t *extent = &placer->extents.items[i];
    ws_bytes_t name = extent->kind ? ws_bytes_of(extent->kind) : extent->custom_name;
    bool is_unclear = !extent->kind && (!name.size || ws_is_extent_kind(name));
    placer->name.size = 0;
    if (is_unclear) ws_write_format(&placer->name, "custom \"");
    ws_write_utf8(&placer->name, name);
    if (is_unclear) ws_write_byte(&placer->name, '"');
    const char *text = ws_writer_text(&placer->name);
    WS_TRY(ws_writer_status(&placer->name));
    WS_TRY(place_section(placer, module, text, extent->size));
  }
  placer->extents.count = 0;
  return WS_OK;
}

static ws_status_t place_module(placer_t *placer, const ws_binary_t *binary, uint32_t module) {
  ws_profile_t *profile = placer->profile;
  size_t known = placer->placed_modules.count;
  uint32_t number;
  WS_TRY(ws_key_set_add(&placer->placed_modules, &module, sizeof module, &number));
  if (number < known)
    return place_section(placer, WS_NONE, "component repeated module", binary->file.size);
  bool lacks_counts = false;
  for (uint32_t i = 0; i < binary->module.bodies.count; i++) {
    uint32_t id =
        ws_profile_find_function(profile, module, binary->module.imported_function_count + i);
    lacks_counts |= !profile->functions.items[id].has_counts;
    WS_TRY(place_function(placer, id));
  }
  if (lacks_counts && profile->executions.method) {
    WS_TRY(ws_profile_add_note(profile, "%s was not counted, so what of it ran is unknown.",
                               binary->name));
  }
  WS_TRY(ws_module_extents(&binary->module, &placer->extents));
  return place_extents(placer, module);
}

static ws_status_t add_metric(ws_profile_t *profile, const char *name, bool is_exact,
                              uint32_t *out_id) {
  if (ws_profile_find_metric(profile, name))
    return ws_error("it has a metric '%s' of its own", name);
  return ws_profile_add_metric(profile,
                               (ws_metric_t){.name = name,
                                             .unit = WS_BYTES_UNIT,
                                             .method = WS_SIZE_METRIC,
                                             .resolution = WS_RESOLUTION_INSTRUCTION,
                                             .accuracy = is_exact ? WS_EXACT : WS_BOUNDED,
                                             .is_complete = true,
                                             .is_of_file = true},
                               out_id);
}

static ws_status_t add_metrics(placer_t *placer, const char *path) {
  ws_profile_t *profile = placer->profile;
  const ws_executions_t *executions = &profile->executions;
  bool has_gaps = false;
  for (size_t i = 0; i < profile->runs.count; i++) has_gaps |= profile->runs.items[i].has_gaps;
  bool is_exact = !has_gaps && !executions->is_inexact;
  // Only coverage can lose to a trap that a function was entered.
  bool knows_entries = is_exact || (!has_gaps && !executions->lacks_counts);
  WS_TRY(add_metric(profile, WS_SIZE_METRIC, true, &placer->size));
  if (executions->method)
    WS_TRY(add_metric(profile, WS_NEVER_RAN_METRIC, knows_entries, &placer->never_ran));
  if (executions->has_blocks)
    WS_TRY(add_metric(profile, WS_SKIPPED_METRIC, is_exact, &placer->skipped));
  ws_run_t *run = &profile->runs.items[profile->metrics.items[placer->size].run];
  run->command = path;
  return ws_profile_keep_text(profile, &run->command);
}

static ws_status_t note_other_form(ws_profile_t *profile, const char *path) {
  struct stat file;
  if (strcmp(path, "-") == 0 || stat(path, &file) != 0 || !S_ISREG(file.st_mode)) return WS_OK;
  int descriptor;
  WS_TRY(ws_file_open(path, &descriptor));
  uint8_t start[2] = {0};
  bool is_read = pread(descriptor, start, sizeof start, 0) == sizeof start;
  close(descriptor);
  if (!is_read || start[0] == 0) return WS_OK;
  return ws_profile_add_note(
      profile, "%s takes %" PRIu64 " bytes %s. Sizes are of the plain binary.", path,
      (uint64_t)file.st_size,
      ws_is_gzip((ws_bytes_t){start, sizeof start}) ? "with gzip" : "as text");
}

static ws_status_t place(placer_t *placer, const ws_sized_file_t *file) {
  const char *path = file->binaries.items[0]->path;
  WS_TRY(add_metrics(placer, path));
  for (size_t i = 0; i < file->binaries.count; i++) {
    WS_TRY(place_module(placer, file->binaries.items[i], file->modules.items[i]));
  }
  if (file->component.size)
    WS_TRY(ws_component_extents(ws_writer_bytes(&file->component), &placer->extents));
  WS_TRY(place_extents(placer, WS_NONE));
  if (placer->dwarf_size > placer->profile->metrics.items[placer->size].total / 2) {
    WS_TRY(
        ws_profile_add_note(placer->profile,
                            "Most of the bytes are DWARF. To measure a stripped build, give that, "
                            "and its unstripped build with --module."));
  }
  return note_other_form(placer->profile, path);
}

ws_status_t ws_place_sizes(ws_profile_t *profile, const ws_sized_file_t *file) {
  placer_t placer = {.profile = profile, .never_ran = WS_NONE, .skipped = WS_NONE};
  ws_status_t status = place(&placer, file);
  WS_RELEASE(&placer.extents);
  ws_writer_release(&placer.name);
  ws_key_set_release(&placer.placed_modules);
  return status;
}
