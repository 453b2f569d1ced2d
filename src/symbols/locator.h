// Turns the paths of debug data into those of this machine, with one spelling for each file.
// docs/symbols.md has the rules. It only names files: the roots decide which may be read.
#ifndef WS_SYMBOLS_LOCATOR_H
#define WS_SYMBOLS_LOCATOR_H

#include "symbols/remap.h"

// One thread at a time.
typedef struct ws_locator_t ws_locator_t;

// Does nothing if `*inout_locator` is set already. The rules are borrowed.
WS_MUST_USE ws_status_t ws_locator_start(ws_remaps_t remaps, ws_locator_t **inout_locator);
void ws_locator_destroy(ws_locator_t *locator);

// From now on, files are also looked for beside this module and in its project. Accepts NULL.
WS_MUST_USE ws_status_t ws_locator_add_module(ws_locator_t *locator, const char *module_path);

// A path always gets the same answer, which lives as long as the locator.
WS_MUST_USE ws_status_t ws_locate(ws_locator_t *locator, const char *path, const char **out_path);
// Whether such an answer rests only on the name of a checkout, which may be of another version.
bool ws_is_guessed(const ws_locator_t *locator, const char *located);

typedef struct ws_guess_t {
  const char *located;
  const char *stated;
} ws_guess_t;

// Those answers so far, from 0 on. NULL past the last, or if the locator is.
const ws_guess_t *ws_guess_at(const ws_locator_t *locator, size_t index);

// For a path whose module is known. If it is relative, and ws_locate would lead it to another file
// than that module's own, this replaces it with the absolute path of the latter. Accepts NULLs.
WS_MUST_USE ws_status_t ws_anchor_path(ws_locator_t *locator, const char *module_path,
                                       const char **inout_path);

#endif
