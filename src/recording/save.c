// Writes what a loader has added up. Sampled runs stay as they were, with their times; counts and
// descriptions are written once.
#include "recording/loader.h"

static ws_subject_t subject_of(const ws_profile_t *profile, uint32_t module) {
  return (ws_subject_t){.id = module, .module = profile->modules.items[module]};
}

static void save_counts(const ws_loader_t *loader, uint32_t id, ws_writer_t *chunks) {
  const ws_profile_t *profile = loader->profile;
  const ws_counted_t *counted = &loader->counted.items[id];
  const ws_profile_module_t *module = &profile->modules.items[id];
  size_t start = ws_counts_chunk_begin(chunks, id, counted, module->defined_function_count);
  for (uint32_t i = 0; i < module->defined_function_count; i++) {
    uint32_t function = ws_profile_find_function(profile, id, module->imported_function_count + i);
    ws_counts_chunk_add(chunks, counted->kind, &profile->functions.items[function].counts,
                        module->code_offset);
  }
  if (counted->kind == WS_COUNT_STACKS) ws_contexts_write(chunks, &loader->contexts.items[id].list);
  ws_chunk_end(chunks, start);
}

// One chunk takes the rising lines of one file from the cursor on.
static ws_status_t save_excerpt(const ws_profile_t *profile, ws_describer_t *describer,
                                ws_recorded_line_t first, size_t *inout_cursor,
                                ws_writer_t *chunks) {
  size_t cursor = *inout_cursor, count = 1;
  ws_recorded_line_t line;
  for (uint32_t previous = first.line;
       ws_profile_next_recorded_line(profile, &cursor, &line) && line.file == first.file &&
       line.hash == first.hash && line.line > previous;
       previous = line.line) {
    count++;
  }
  uint32_t file;
  WS_TRY(ws_describe_string(describer, first.file, chunks, &file));
  size_t start = ws_chunk_begin(chunks, WS_CHUNK_SOURCE);
  ws_write_uleb(chunks, file);
  ws_write_fixed(chunks, first.hash, sizeof first.hash);
  ws_write_uleb(chunks, count);
  line = first;
  for (uint32_t previous = 0; count > 0; count--) {
    ws_write_uleb(chunks, line.line - previous);
    ws_chunk_write_text(chunks, line.text);
    previous = line.line;
    if (count > 1) ws_profile_next_recorded_line(profile, inout_cursor, &line);
  }
  ws_chunk_end(chunks, start);
  return WS_OK;
}

static ws_status_t save_descriptions(const ws_loader_t *loader, ws_describer_t *describer,
                                     ws_writer_t *chunks) {
  const ws_profile_t *profile = loader->profile;
  WS_TRY(ws_describe_names(describer, loader->names.items, loader->names.count, chunks));
  size_t cursor = 0;
  for (ws_recorded_line_t line; ws_profile_next_recorded_line(profile, &cursor, &line);) {
    WS_TRY(save_excerpt(profile, describer, line, &cursor, chunks));
  }
  for (size_t i = 0; i < profile->functions.count; i++) {
    const ws_function_t *function = &profile->functions.items[i];
    if (function->isa == WS_ISA_NONE) continue;
    ws_subject_t subject = subject_of(profile, function->module);
    WS_TRY(ws_describe_code(describer, &subject, function, chunks));
  }
  return ws_save_dropped(profile, describer, chunks);
}

static void save_modules(const ws_loader_t *loader, ws_writer_t *chunks) {
  const ws_profile_t *profile = loader->profile;
  for (uint32_t id = 0; id < profile->modules.count; id++) {
    ws_subject_t subject = subject_of(profile, id);
    // The recording may be read from another folder.
    char *absolute = subject.module.path ? realpath(subject.module.path, NULL) : NULL;
    if (absolute) subject.module.path = absolute;
    ws_describe_module(&subject, chunks);
    free(absolute);
    if (id < loader->counted.count && loader->counted.items[id].kind != WS_COUNT_NONE) {
      save_counts(loader, id, chunks);
    }
    if (id < profile->dispatches.count && profile->dispatches.items[id].is_recorded) {
      ws_dispatches_write_chunk(&profile->dispatches.items[id], id, chunks);
    }
  }
}

ws_status_t ws_loader_save(ws_loader_t *loader, ws_writer_t *recording) {
  WS_TRY(ws_loader_settle(loader));
  const ws_kept_t *kept = &loader->kept;
  WS_TRY(ws_writer_status(&kept->runs));
  WS_TRY(ws_writer_status(&kept->opaque));
  WS_TRY(ws_writer_status(&kept->unknown_in_runs));
  const ws_profile_t *profile = loader->profile;
  ws_roots_announce(ws_profile_roots(profile), loader->options->notices);
  ws_run_t run = profile->counted ? profile->run : (ws_run_t){.has_gaps = profile->run.has_gaps};
  if (!profile->counted) ws_write_bytes(recording, ws_writer_bytes(&kept->runs));
  ws_chunk_write_header(recording);
  if (run.ending) ws_chunk_write_run(recording, 0, run.command);
  for (size_t i = 0; i < kept->notes.count; i++) {
    ws_chunk_write_note(recording, kept->notes.items[i]);
  }
  save_modules(loader, recording);
  ws_describer_t *describer;
  WS_TRY(ws_describer_create((ws_remaps_t){0}, NULL, WS_TEXT_FROM_NOWHERE, &describer));
  ws_status_t status = save_descriptions(loader, describer, recording);
  ws_describer_destroy(describer);
  WS_TRY(status);
  if (profile->counted) ws_write_bytes(recording, ws_writer_bytes(&kept->unknown_in_runs));
  ws_write_bytes(recording, ws_writer_bytes(&kept->opaque));
  ws_chunk_write_end(recording, 0, &run);
  return ws_writer_status(recording);
}
