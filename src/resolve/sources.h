// The source text behind a profile: as it was recorded or, failing that, as it is on disk.
#ifndef WS_RESOLVE_SOURCES_H
#define WS_RESOLVE_SOURCES_H

#include "profile/profile.h"
#include "symbols/roots.h"

// Paths that start with the folder `from` start with `to` instead. The first rule that fits wins.
typedef struct ws_remap_t {
  ws_bytes_t from;
  ws_bytes_t to;
} ws_remap_t;

typedef struct ws_remaps_t {
  const ws_remap_t *items;
  size_t count;
} ws_remaps_t;

// Appends `path` as the rules leave it.
void ws_write_remapped(ws_writer_t *writer, ws_remaps_t remaps, const char *path);

// Makes a root of the folder that each rule leads to.
WS_MUST_USE ws_status_t ws_roots_add_remaps(ws_roots_t *roots, ws_remaps_t remaps);

// Where the files that the profile names may be read.
ws_roots_t *ws_profile_roots(const ws_profile_t *profile);

// `file` is that of one of the profile's positions. The text is valid UTF-8 without a line end,
// lives as long as the profile, and is NULL where the line cannot be had.
WS_MUST_USE ws_status_t ws_profile_source_line(const ws_profile_t *profile, const char *file,
                                               uint32_t line, const char **out_text);

// The same, but never from disk, where the file may be that of another build by now.
WS_MUST_USE ws_status_t ws_profile_recorded_line(const ws_profile_t *profile, const char *file,
                                                 uint32_t line, const char **out_text);

// The rest is for those who build a profile.

typedef struct ws_sources_t ws_sources_t;

WS_MUST_USE ws_status_t ws_sources_create(ws_sources_t **out_sources);
void ws_sources_destroy(ws_sources_t *sources);

// Records one line of the version of `file` whose contents have `hash`. A file that is given in two
// versions has no text at all, and a note says so.
WS_MUST_USE ws_status_t ws_profile_add_source_line(ws_profile_t *profile, const char *file,
                                                   uint64_t hash, uint32_t line, ws_bytes_t text);

typedef struct ws_recorded_line_t {
  const char *file;
  uint64_t hash;
  uint32_t line;
  const char *text;
} ws_recorded_line_t;

// Each recorded line in turn, then false. The cursor starts at 0. Given to another profile, they
// bring it to the same state, also for a file in two versions.
bool ws_profile_next_recorded_line(const ws_profile_t *profile, size_t *inout_cursor,
                                   ws_recorded_line_t *out_line);

// Relative paths are also looked for beside this module, besides those of the profile. That does
// not make its folder a root.
WS_MUST_USE ws_status_t ws_profile_search_beside(ws_profile_t *profile, const char *module_path);

#endif
