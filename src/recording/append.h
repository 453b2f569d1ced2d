// Adds a finished recording to the end of a file, which other processes may be adding to as well.
// Errors start with the path.
#ifndef WS_RECORDING_APPEND_H
#define WS_RECORDING_APPEND_H

#include "base/status.h"

// Fails if the file holds anything but recordings. It may be missing or empty.
WS_MUST_USE ws_status_t ws_check_appendable(const char *path);

// Adds all that `descriptor` holds. A failure leaves the file as it was, and a kill leaves a part
// that reads as cut off and holds nothing.
WS_MUST_USE ws_status_t ws_append_recording(const char *path, int descriptor);

#endif
