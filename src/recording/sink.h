// A recording's file, which threads may share. After a failure nothing more is written, so the
// file is cut off and never has a gap, and each call gives that failure again.
#ifndef WS_RECORDING_SINK_H
#define WS_RECORDING_SINK_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/os/output.h"
#include "base/writer.h"
#include "recording/append.h"

typedef struct ws_sink_t {
  pthread_mutex_t lock;
  ws_output_t output;
  ws_output_t draft;  // Has the name until `output` is finished, or is zero.
  // Then the name that is published is PATH.unfinished-N, and finishing adds `output` to PATH.
  bool appends;
  ws_announcement_t announcement;  // Zero once the run is added.
  _Atomic(ws_status_t) failure;
} ws_sink_t;

// Release the sink also after a failure.
WS_MUST_USE ws_status_t ws_sink_open(const char *path, bool appends, ws_sink_t *out_sink);

// Appends the chunk by which an appended run shows that it is the announced one. It belongs in the
// recording and in each draft.
void ws_sink_identify(const ws_sink_t *sink, ws_writer_t *chunks);

// Hands whole chunks to the kernel, and empties `inout_chunks`.
void ws_sink_write(ws_sink_t *sink, ws_writer_t *inout_chunks);

// Keeps `status` if it is the first failure.
void ws_sink_fail(ws_sink_t *sink, ws_status_t status);
WS_MUST_USE ws_status_t ws_sink_status(ws_sink_t *sink);

// Gives the file its name, and keeps an earlier one as PATH.old.
void ws_sink_publish(ws_sink_t *sink);
void ws_sink_finish(ws_sink_t *sink);

// Instead of publishing: gives the name to a file of these bytes, in place of the last such file.
// A failure costs only this draft. A pipe or a device gets none.
WS_MUST_USE ws_status_t ws_sink_write_draft(ws_sink_t *sink, const ws_writer_t *head,
                                            const ws_writer_t *parts, size_t part_count);

// Removes the file if it was not published.
void ws_sink_release(ws_sink_t *sink);

#endif
