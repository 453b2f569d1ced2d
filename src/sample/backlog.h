// The samples of a process that has run no wasm so far. It may never, and it may run for days: so
// beyond some number, samples of one thread and one stack are added up, and lose their own times.
#ifndef WS_SAMPLE_BACKLOG_H
#define WS_SAMPLE_BACKLOG_H

#include "resolve/recorder.h"

typedef struct ws_held_sample_t {
  uint64_t time;
  uint32_t thread;
  uint32_t node;
  uint32_t running;
  uint32_t waiting;
} ws_held_sample_t;

// Zeroed, it is empty.
typedef struct ws_backlog_t {
  ws_key_set_t nodes;  // Each is a parent and a frame.
  WS_VECTOR(ws_held_sample_t) samples;
  size_t merged_count;  // After they were last added up.
  WS_VECTOR(uint32_t) frames;
} ws_backlog_t;

WS_MUST_USE ws_status_t ws_backlog_add(ws_backlog_t *backlog, uint32_t thread,
                                       const ws_sample_t *sample);

// Its frames are valid until the next call.
WS_MUST_USE ws_status_t ws_backlog_get(ws_backlog_t *backlog, size_t index,
                                       ws_sample_t *out_sample);

void ws_backlog_release(ws_backlog_t *backlog);

#endif
