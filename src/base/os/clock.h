// Clocks in nanoseconds. Async-signal-safe.
#ifndef WS_BASE_OS_CLOCK_H
#define WS_BASE_OS_CLOCK_H

#include <stdint.h>
#include <time.h>

#define WS_NANOSECONDS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t ws_clock_now(clockid_t clock) {
  struct timespec now = {0};
  clock_gettime(clock, &now);
  return (uint64_t)now.tv_sec * WS_NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec ws_timespec_of(uint64_t nanoseconds) {
  return (struct timespec){(time_t)(nanoseconds / WS_NANOSECONDS_PER_SECOND),
                           (long)(nanoseconds % WS_NANOSECONDS_PER_SECOND)};
}

#endif
