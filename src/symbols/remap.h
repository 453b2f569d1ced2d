// The rules of --remap-path.
#ifndef WS_SYMBOLS_REMAP_H
#define WS_SYMBOLS_REMAP_H

#include "base/text.h"
#include "symbols/roots.h"

// Paths that start with the folder `from` start with `to` instead. The first rule that fits wins.
// In `from`, either slash stands for both and "*" for any one name, and after a drive case is
// ignored.
typedef struct ws_remap_t {
  ws_bytes_t from;
  ws_bytes_t to;
} ws_remap_t;

typedef struct ws_remaps_t {
  const ws_remap_t *items;
  size_t count;
} ws_remaps_t;

// Appends what the rule makes of `path`. False, with no change, if it does not fit.
bool ws_apply_remap(ws_writer_t *writer, ws_remap_t rule, const char *path);
// Appends `path` as the rules leave it.
void ws_write_remapped(ws_writer_t *writer, ws_remaps_t remaps, const char *path);
// The same, interned in `strings`. NULL stays NULL.
WS_MUST_USE ws_status_t ws_intern_remapped(ws_strings_t *strings, ws_remaps_t remaps,
                                           const char **inout_path);

// Makes a root of the folder that each rule leads to.
WS_MUST_USE ws_status_t ws_roots_add_remaps(ws_roots_t *roots, ws_remaps_t remaps);

#endif
