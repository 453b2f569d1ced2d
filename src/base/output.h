// Writing a file so that a failure leaves what was there before. Errors start with the path.
#ifndef WS_BASE_OUTPUT_H
#define WS_BASE_OUTPUT_H

#include <stdio.h>

#include "base/bytes.h"
#include "base/status.h"

// Bytes go to a hidden file beside the target until they are published. A symbolic link is
// followed. What cannot be replaced (standard output, a pipe, a device) is written directly.
typedef struct ws_output_t {
  FILE *stream;
  const char *name;  // For messages.
  char *target;      // NULL when written directly.
  char *temporary;   // NULL once published.
} ws_output_t;

// NULL or "-" is standard output. `path` must outlive the output.
WS_MUST_USE ws_status_t ws_output_open(const char *path, ws_output_t *out_output);

// Gives the file its real name now, while it stays open for more. With `old_suffix`, a file that
// had the name is kept under that suffix.
WS_MUST_USE ws_status_t ws_output_publish(ws_output_t *output, const char *old_suffix);

// Closes the output. If `status` is success it publishes; otherwise it removes what is unpublished.
// Consumes `status` and returns the first failure. Accepts a zeroed output.
WS_MUST_USE ws_status_t ws_output_close(ws_output_t *output, ws_status_t status);

// All of the above for bytes that are at hand.
WS_MUST_USE ws_status_t ws_output_write_file(const char *path, ws_bytes_t bytes);

#endif
