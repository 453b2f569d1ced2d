// Checks a file that a view reads from disk. A profile has no columns or checksums and has let go
// of its modules, so this reads the module again. Without it, there are only the line numbers.
#ifndef WS_RESOLVE_LATE_CHECK_H
#define WS_RESOLVE_LATE_CHECK_H

#include "profile/profile.h"
#include "resolve/module_file.h"
#include "resolve/text_fit.h"

// Zeroed, it is ready.
typedef struct ws_late_check_t {
  WS_VECTOR(const char *) given;  // The paths of the modules that the user named. Borrowed.
  ws_roots_t *roots;              // NULL until the first check.
  ws_key_set_t files;
  WS_VECTOR(struct ws_file_use_t) uses;  // One for each of those.
  ws_clues_t lines;                      // Of the profile.
  ws_key_set_t identities;
  WS_VECTOR(ws_binary_list_t) modules;  // For each of those.
} ws_late_check_t;

// `path` is the file of one of the profile's positions.
WS_MUST_USE ws_status_t ws_check_late(ws_late_check_t *check, const ws_profile_t *profile,
                                      const char *path, const ws_source_file_t *file,
                                      ws_text_verdict_t *out_verdict);
void ws_late_check_release(ws_late_check_t *check);

#endif
