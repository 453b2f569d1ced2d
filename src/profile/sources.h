// The source text behind a profile: as it was recorded or, failing that, as it is on disk.
#ifndef WS_PROFILE_SOURCES_H
#define WS_PROFILE_SOURCES_H

#include "profile/profile.h"

// `file` is that of one of the profile's positions. The text is valid UTF-8 without a line end,
// lives as long as the profile, and is NULL where the line cannot be had.
WS_MUST_USE ws_status_t ws_profile_source_line(const ws_profile_t *profile, const char *file,
                                               uint32_t line, const char **out_text);

// The same, but never from disk, where the file may be that of another build by now.
const char *ws_profile_recorded_line(const ws_profile_t *profile, const char *file, uint32_t line);

// The rest is for those who build a profile.

// A line of the version of `file` whose contents have `hash`.
typedef struct ws_source_line_t {
  const char *file;
  uint64_t hash;
  uint32_t line;
  const char *text;
} ws_source_line_t;

// Gives the lines of files of which none was recorded. The profile owns `context`.
typedef struct ws_disk_t {
  void *context;
  ws_status_t (*read_line)(void *context, const char *file, uint32_t line, const char **out_text);
  void (*destroy)(void *context);
} ws_disk_t;

typedef struct ws_sources_t {
  // Given to another profile, these bring it to the same state, also for a file in two versions.
  WS_VECTOR(ws_source_line_t) lines;
  ws_key_set_t line_keys;  // File and line.
  ws_key_set_t file_keys;
  WS_VECTOR(struct ws_recorded_file_t) files;
  ws_disk_t disk;  // Zero for none.
} ws_sources_t;

WS_MUST_USE ws_status_t ws_sources_create(ws_sources_t **out_sources);
void ws_sources_destroy(ws_sources_t *sources);

// Its file must be the profile's own text. One that is given in two versions has no text at all,
// and a note says so.
WS_MUST_USE ws_status_t ws_profile_add_source_line(ws_profile_t *profile, ws_source_line_t line);

#endif
