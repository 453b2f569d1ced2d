// Carries events to a thread of its own, so that a source never waits for symbols or for the disk.
#ifndef WS_SAMPLE_QUEUE_H
#define WS_SAMPLE_QUEUE_H

#include "sample/event.h"

typedef struct ws_queue_t ws_queue_t;

// The first two are called on the queue's thread.
typedef struct ws_queue_reader_t {
  void (*receive)(void *context, const ws_source_event_t *event);
  void (*rest)(void *context);  // Ten times a second.
  // For each mapping, as it is added: fills in its `captures`.
  void (*capture)(void *context, ws_source_event_t *event);
  void *context;
} ws_queue_reader_t;

WS_MUST_USE ws_status_t ws_queue_create(ws_queue_t **out_queue);
WS_MUST_USE ws_status_t ws_queue_start(ws_queue_t *queue, ws_queue_reader_t reader);

// Copies the event, and gives its number, from 1. When too much is waiting it is counted as lost.
uint64_t ws_queue_add(ws_queue_t *queue, const ws_source_event_t *event);

// Ticks are otherwise read in batches.
void ws_queue_hurry(ws_queue_t *queue);

bool ws_queue_has_read(const ws_queue_t *queue, uint64_t number);

// First reads what is left.
void ws_queue_destroy(ws_queue_t *queue);

#endif
