// Adds a finished recording to the end of a file, which other processes may be adding to as well.
// Errors start with the path.
#ifndef WS_RECORDING_APPEND_H
#define WS_RECORDING_APPEND_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/status.h"

// Fails if the file holds anything but recordings. It may be missing or empty.
WS_MUST_USE ws_status_t ws_check_appendable(const char *path);

// Adds all that `descriptor` holds. A failure leaves the file as it was, and a kill leaves a part
// that reads as cut off and holds nothing.
WS_MUST_USE ws_status_t ws_append_recording(const char *path, int descriptor);

typedef struct ws_announcement_t {
  uint64_t number;
  bool is_made;
  bool made_file;
  off_t start;  // Of what it added to the file.
  off_t end;
} ws_announcement_t;

// Makes the file read as lacking a run, until one is added that has the ticket of this number.
// Should that fail, the run can still go on, and adding it will say what is wrong.
ws_announcement_t ws_announce_run(const char *path, uint64_t number);

// For a run that will not be added. If nothing came since, the file is again as it was.
void ws_call_off_run(const char *path, const ws_announcement_t *announcement);

#endif
