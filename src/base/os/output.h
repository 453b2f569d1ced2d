// Writing a file so that a failure leaves what was there before. Errors start with the path.
#ifndef WS_BASE_OS_OUTPUT_H
#define WS_BASE_OS_OUTPUT_H

#include <stdio.h>

#include "base/bytes.h"
#include "base/status.h"

#define WS_OLD_SUFFIX ".old"
#define WS_ASIDE_SUFFIX ".unfinished-"  // A number follows.

// Bytes go to a file without a name, so that no ending of the process leaves a temporary. A
// symbolic link is followed. What cannot be replaced (standard output, a pipe, a device) is written
// directly.
typedef struct ws_output_t {
  FILE *stream;
  const char *name;        // For messages.
  char *target;            // NULL when written directly.
  const char *old_suffix;  // If the caller sets it, a file that is replaced is kept under it.
  // A file that is not kept is replaced only once the new one is on the disk, which takes time. The
  // caller sets this to say that the earlier file can be made again, and is not worth the wait.
  bool replaces_copy;
  bool is_finished;
  // The rest is for ws_output_write_at.
  int write_error;
  bool reserves_blocks;
  uint64_t reserved_size;
  uint64_t written_size;
} ws_output_t;

// NULL or "-" is standard output. `path` must outlive the output.
WS_MUST_USE ws_status_t ws_output_open(const char *path, ws_output_t *out_output);

// Whether ws_output_open would give a file without a name, which ws_output_write_at needs.
bool ws_output_would_be_nameless(const char *path);
// Instead of the stream. Finishing reports a failure.
void ws_output_write_at(ws_output_t *output, uint64_t offset, ws_bytes_t bytes);
// Says that megabytes will come that way. Their blocks are then reserved ahead, which on ext4 cuts
// the time of writing and renaming to a quarter.
void ws_output_expect_much(ws_output_t *output);

// Waits until all that was written is on the disk.
WS_MUST_USE ws_status_t ws_output_sync(ws_output_t *output);

// Gives the file its name now, while it stays open for more. Another output that takes the name
// meanwhile moves this one to TARGET.unfinished-N, and finishing takes the name back.
// `draft` is NULL, or a published output of the same path, whose place this one takes.
WS_MUST_USE ws_status_t ws_output_publish(ws_output_t *output, const ws_output_t *draft);

// The same for a file that is complete. It stays open, for ws_output_reopen.
WS_MUST_USE ws_status_t ws_output_finish(ws_output_t *output, const ws_output_t *draft);

// Takes the name from a file that was published, unless another has it by now. Accepts a zeroed
// output.
void ws_output_withdraw(const ws_output_t *output);

// A descriptor that reads the file while it is written, or -1. Close it.
int ws_output_open_early(const ws_output_t *output);

// A descriptor that reads a finished file, whatever has its name by now, or -1. Close it.
int ws_output_reopen(const ws_output_t *output);

// Closes the output, and finishes it first if `status` is success. Consumes `status` and returns
// the first failure. Accepts a zeroed output.
WS_MUST_USE ws_status_t ws_output_close(ws_output_t *output, ws_status_t status);

// All of the above for bytes that are at hand.
WS_MUST_USE ws_status_t ws_output_write_file(const char *path, ws_bytes_t bytes);
// The same, but if `keeps_old`, a file that is replaced stays under WS_OLD_SUFFIX.
WS_MUST_USE ws_status_t ws_output_replace_file(const char *path, ws_bytes_t bytes, bool keeps_old);

#endif
