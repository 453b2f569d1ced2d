// The source text behind a profile: as it was recorded or, failing that, as it is on disk.
#ifndef WS_PROFILE_SOURCES_H
#define WS_PROFILE_SOURCES_H

#include "profile/profile.h"

// Paths that start with the folder `from` start with `to` instead. The first rule that fits wins.
typedef struct ws_remap_t {
  ws_bytes_t from;
  ws_bytes_t to;
} ws_remap_t;

typedef struct ws_remaps_t {
  const ws_remap_t *items;
  size_t count;
} ws_remaps_t;

// `file` is that of one of the profile's positions. The text is valid UTF-8 without a line end,
// lives as long as the profile, and is NULL where the line cannot be had.
WS_MUST_USE ws_status_t ws_profile_source_line(const ws_profile_t *profile, const char *file,
                                               uint32_t line, const char **out_text);

#endif
