// Completes a recording in memory from its modules' files. Errors start with a path.
#ifndef WS_RESOLVE_RESOLVE_H
#define WS_RESOLVE_RESOLVE_H

#include "recording/recording.h"

typedef enum ws_source_text_t {
  WS_TEXT_OF_DEBUG_DATA,  // A view reads from disk only the files that it shows.
  WS_TEXT_ALSO_FROM_DISK,
  WS_NO_TEXT,
} ws_source_text_t;

// Takes names, code and lines from `modules`, each of which must have the code of a profiled one,
// and from the recorded paths where code is still missing. It gives the profile a disk.
WS_MUST_USE ws_status_t ws_resolve(ws_recording_t *recording, ws_binaries_t modules,
                                   ws_source_text_t text, ws_notices_t notices);

// What follows is for views alone, and is never saved. In this order:

// Gives the functions their counts, and makes metrics of them.
WS_MUST_USE ws_status_t ws_place_counts(ws_recording_t *recording);
// The same for heaps.
WS_MUST_USE ws_status_t ws_place_heaps(ws_recording_t *recording);
// Finds the counted functions that are one in the source, but in several modules.
WS_MUST_USE ws_status_t ws_find_copies(ws_profile_t *profile);
// Fails if following the inline chains of all frames and stacks would take too long.
WS_MUST_USE ws_status_t ws_check_inline_chains(const ws_profile_t *profile);
WS_MUST_USE ws_status_t ws_warn_of_lost_samples(ws_profile_t *profile);
// Notes which modules lack names or lines for the chosen metric.
WS_MUST_USE ws_status_t ws_note_missing_symbols(ws_profile_t *profile);

#endif
