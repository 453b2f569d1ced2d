// Shortens a profile's long function names to what tells them apart.
#ifndef WS_OUTPUT_TEXT_SHORT_NAMES_H
#define WS_OUTPUT_TEXT_SHORT_NAMES_H

#include "base/os/parallel.h"
#include "profile/profile.h"

// Zeroed, it leaves every name whole.
typedef struct ws_short_names_t {
  ws_key_set_t keys;  // The addresses of the long names.
  WS_VECTOR(struct ws_short_name_t) items;
  ws_strings_t strings;
  ws_aside_t shortening;
  ws_aside_t *started;  // That, for those who may only read the rest.
} ws_short_names_t;

// Adds the names of a profile's functions, and of those inlined into them.
WS_MUST_USE ws_status_t ws_short_names_add(ws_short_names_t *names, const ws_profile_t *profile);
// After the last profile. Many names are shortened in the background, until one is asked for.
void ws_short_names_start(ws_short_names_t *names);
// Waits for that, and says how it went.
WS_MUST_USE ws_status_t ws_short_names_finish(ws_short_names_t *names);
void ws_short_names_release(ws_short_names_t *names);

const char *ws_short_name(const ws_short_names_t *names, const char *name);

#endif
