// What a source of ticks reports.
#ifndef WS_SAMPLE_EVENT_H
#define WS_SAMPLE_EVENT_H

#include "sample/process.h"
#include "sample/tick.h"

typedef enum ws_event_kind_t {
  WS_EVENT_TICK,
  WS_EVENT_MAPPING,
  WS_EVENT_START,  // Of a thread, or of a process if the two ids are equal.
  WS_EVENT_EXEC,
  WS_EVENT_NAME,         // Of a thread.
  WS_EVENT_EXIT,         // Of a thread.
  WS_EVENT_LOST_TICKS,   // `running` of them.
  WS_EVENT_LOST_EVENTS,  // Of the other kinds.
} ws_event_kind_t;

// Borrowed.
typedef struct ws_source_event_t {
  ws_event_kind_t kind;
  ws_tick_t tick;  // Every kind has its ids and its time.
  union {
    ws_mapping_t mapping;
    struct {
      pid_t process;
      pid_t thread;
    } parent;                        // Of a start.
    char name[WS_THREAD_NAME_SIZE];  // Also of an exec.
  };
  void *captures[WS_HOST_LIMIT];  // Of a mapping, by the slots of the hosts that made them.
} ws_source_event_t;

#endif
