// A tick counts as running if the thread had a processor at that instant. Sharing out the CPU time
// since the last signal instead would charge a burst of work to the sleep that follows it.
#include "sample/self/ticker.h"

#include "base/os/clock.h"

enum {
  // A signal that takes longer than this to arrive was held up. At the end of a system call the
  // limit is tighter, because waking from a sleep takes little longer than a signal does.
  PROMPT_NANOSECONDS = 100000,
  PROMPT_NANOSECONDS_IN_SYSTEM_CALL = 20000,
  // How many ticks the running count may stray from the CPU clock. Chance needs some room, but the
  // scheduler tends to switch threads at a tick, which would add up without end.
  BALANCE_LIMIT = 8,
  // Guests and the scheduler both act on round numbers of milliseconds, so a round period would
  // always find the same part of their cycles. The timer runs a little fast instead, and one tick
  // in this many is dropped. Setting it anew now and then would cost far more in a virtual machine.
  TICKS_PER_DROP = 101,
};

ws_ticker_t ws_ticker_start(uint32_t rate, uint64_t time, uint64_t cpu_time) {
  uint64_t period = WS_NANOSECONDS_PER_SECOND * (TICKS_PER_DROP - 1) / TICKS_PER_DROP / rate;
  return (ws_ticker_t){period, time + period, time, cpu_time, 0, {0}};
}

uint32_t ws_ticker_due(const ws_ticker_t *ticker, uint64_t time) {
  if (time < ticker->next_tick) return 0;
  uint64_t count = (time - ticker->next_tick) / ticker->period + 1;
  return count < UINT32_MAX ? (uint32_t)count : UINT32_MAX;
}

// The thread has been in the kernel or off the processor for the `delay` since the first tick.
static uint64_t count_running(uint64_t period, uint64_t delay, uint64_t time_off,
                              ws_system_call_t system_call) {
  uint64_t in_kernel = delay > time_off ? delay - time_off : 0;
  uint64_t prompt =
      system_call == WS_SYSTEM_CALL_NONE ? PROMPT_NANOSECONDS : PROMPT_NANOSECONDS_IN_SYSTEM_CALL;
  bool first_ran = system_call != WS_SYSTEM_CALL_BLOCKED && (in_kernel > 0 || delay < prompt);
  return in_kernel / period + first_ran;
}

static uint64_t follow_cpu_clock(ws_ticker_t *ticker, uint64_t cpu_used, uint64_t running,
                                 bool may_add) {
  int64_t period = (int64_t)ticker->period;
  int64_t limit = BALANCE_LIMIT * period;
  ticker->balance += (int64_t)cpu_used - (int64_t)running * period;
  if (ticker->balance < -limit && running > 0) {
    running--;
    ticker->balance += period;
  } else if (ticker->balance > limit && may_add) {
    running++;
    ticker->balance -= period;
  }
  // What is dropped here is mostly the cost of signalling a sleeping thread.
  if (ticker->balance > limit) ticker->balance = limit;
  return running;
}

static uint32_t drop_surplus(uint32_t *since_dropped, uint64_t count) {
  uint64_t total = *since_dropped + count;
  *since_dropped = (uint32_t)(total % TICKS_PER_DROP);
  return (uint32_t)(count - total / TICKS_PER_DROP);
}

ws_ticks_t ws_ticker_take(ws_ticker_t *ticker, uint64_t time, uint64_t cpu_time,
                          ws_system_call_t system_call) {
  uint32_t count = ws_ticker_due(ticker, time);
  if (count == 0) return (ws_ticks_t){0};
  uint64_t elapsed = time - ticker->last_time;
  uint64_t cpu_used = cpu_time - ticker->last_cpu_time;
  uint64_t time_off = elapsed > cpu_used ? elapsed - cpu_used : 0;
  uint64_t running = count_running(ticker->period, time - ticker->next_tick, time_off, system_call);
  if (running > count) running = count;
  running = follow_cpu_clock(ticker, cpu_used, running,
                             running < count && system_call == WS_SYSTEM_CALL_NONE);
  ticker->next_tick += count * ticker->period;
  ticker->last_time = time;
  ticker->last_cpu_time = cpu_time;
  return (ws_ticks_t){drop_surplus(&ticker->since_dropped.running, running),
                      drop_surplus(&ticker->since_dropped.waiting, count - running)};
}
