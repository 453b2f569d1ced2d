// Decides which of the timer's ticks found the thread running. Async-signal-safe.
#ifndef WS_SAMPLE_SELF_TICKER_H
#define WS_SAMPLE_SELF_TICKER_H

#include "sample/machine.h"

typedef struct ws_ticks_t {
  uint32_t running;
  uint32_t waiting;
} ws_ticks_t;

// Times are nanoseconds.
typedef struct ws_ticker_t {
  uint64_t period;  // To set the timer to.
  uint64_t next_tick;
  uint64_t last_time;
  uint64_t last_cpu_time;
  int64_t balance;  // CPU time that no running tick stands for yet.
  ws_ticks_t since_dropped;
} ws_ticker_t;

// Ticks that are taken come at `rate` a second on average.
ws_ticker_t ws_ticker_start(uint32_t rate, uint64_t time, uint64_t cpu_time);

// How many ticks have come due by `time` and are not yet taken.
uint32_t ws_ticker_due(const ws_ticker_t *ticker, uint64_t time);

// Takes the ticks that a signal stands for. There are several if it was held up.
ws_ticks_t ws_ticker_take(ws_ticker_t *ticker, uint64_t time, uint64_t cpu_time,
                          ws_system_call_t system_call);

#endif
