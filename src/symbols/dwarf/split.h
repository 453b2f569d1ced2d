// Split DWARF, where a module keeps only the lines and a skeleton of each unit. The entries are in
// a .dwp package beside it, or in the .dwo file that the skeleton names.
#ifndef WS_SYMBOLS_DWARF_SPLIT_H
#define WS_SYMBOLS_DWARF_SPLIT_H

#include "base/index.h"
#include "symbols/dwarf/entries.h"
#include "symbols/position.h"
#include "symbols/roots.h"

// Each is read once. Its user sets the first three fields, which are borrowed, and zeroes the rest.
typedef struct ws_split_files_t {
  const char *module_path;
  const char *debug_path;  // Of the file that holds the skeletons.
  ws_notices_t notices;

  bool has_complained;
  ws_roots_t *roots;
  ws_key_set_t identities;
  WS_VECTOR(struct ws_split_source_t) sources;
} ws_split_files_t;

// After the units are closed.
void ws_split_files_release(ws_split_files_t *files);

bool ws_is_skeleton(Dwarf_Die *root);

// Moves a walk from a skeleton, whose line table has `rows`, to the root of the other half. One
// that is missing, damaged or of another build leaves it there, and the first gives a notice. It
// fails only when memory runs out.
WS_MUST_USE ws_status_t ws_split_unit_open(ws_split_files_t *files, const ws_source_rows_t *rows,
                                           ws_dwarf_walk_t *inout_walk);
// Accepts any walk, also a zeroed one.
void ws_split_unit_close(ws_dwarf_walk_t *walk);

#endif
