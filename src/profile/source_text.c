#include "profile/profile.h"

static ws_status_t note_contradiction(ws_profile_t *profile, const char *file) {
  return ++profile->sources.contradicted_count <= WS_NAMED_CONTRADICTIONS
             ? ws_profile_add_note(profile, WS_CONTRADICTED_FORMAT ".", file)
             : ws_profile_add_note(profile, WS_MORE_CONTRADICTED ".");
}

ws_status_t ws_profile_add_source_line(ws_profile_t *profile, ws_source_line_t line) {
  ws_sources_t *sources = &profile->sources;
  uint32_t key[] = {0, line.line}, id;
  WS_TRY(ws_key_set_add(&sources->file_keys, &line.file, sizeof line.file, &key[0]));
  bool is_new = key[0] == sources->files.count;
  if (is_new) WS_TRY(WS_PUSH(&sources->files, (ws_recorded_file_t){.hash = line.hash}));
  ws_recorded_file_t *file = &sources->files.items[key[0]];
  if (!is_new && (line.line == 0 || file->is_contradicted)) sources->disputed_file = line.file;
  if (file->has_two_versions) return WS_OK;
  if (file->hash != line.hash) {
    file->has_two_versions = true;
    key[1] = WS_NONE;
    WS_TRY(ws_profile_add_note(
        profile, "%s was recorded in more than one version, so its text is not shown.", line.file));
  } else if (line.line == 0 && !file->is_contradicted) {
    file->is_contradicted = true;
    WS_TRY(note_contradiction(profile, line.file));
  }
  WS_TRY(ws_key_set_add(&sources->line_keys, key, sizeof key, &id));
  if (id < sources->lines.count) return WS_OK;
  line.text = ws_arena_copy(&profile->arena, line.text, strlen(line.text));
  return line.text ? WS_PUSH(&sources->lines, line) : ws_out_of_memory();
}

const char *ws_profile_recorded_line(const ws_profile_t *profile, const char *file, uint32_t line) {
  const ws_sources_t *sources = &profile->sources;
  const uint32_t key[] = {ws_key_set_find(&sources->file_keys, &file, sizeof file), line};
  if (key[0] == WS_NONE) return NULL;
  const ws_recorded_file_t *recorded = &sources->files.items[key[0]];
  if (recorded->has_two_versions || recorded->is_contradicted) return NULL;
  uint32_t id = ws_key_set_find(&sources->line_keys, key, sizeof key);
  return id == WS_NONE ? NULL : sources->lines.items[id].text;
}

ws_status_t ws_profile_source_line(const ws_profile_t *profile, const char *file, uint32_t line,
                                   const char **out_text) {
  const ws_sources_t *sources = &profile->sources;
  *out_text = ws_profile_recorded_line(profile, file, line);
  if (!file || !sources->disk.context ||
      ws_key_set_find(&sources->file_keys, &file, sizeof file) != WS_NONE) {
    return WS_OK;
  }
  return sources->disk.read_line(sources->disk.context, profile, file, line, out_text);
}
