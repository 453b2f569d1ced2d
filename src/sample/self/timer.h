// A periodic signal for one thread, on the monotonic clock. CPU-time timers would be simpler, but
// they fire no faster than the kernel's own tick, and never during a wait.
#ifndef WS_SAMPLE_SELF_TIMER_H
#define WS_SAMPLE_SELF_TIMER_H

#include <signal.h>
#include <stdint.h>
#include <time.h>

#include "base/status.h"

typedef void ws_signal_handler_t(int signal, siginfo_t *information, void *context);

// Signals the calling thread at `first` and then every `period` nanoseconds, until timer_delete.
// The handler stays installed for good, because a last signal may still be on its way.
WS_MUST_USE ws_status_t ws_timer_start(ws_signal_handler_t *handler, uint64_t first,
                                       uint64_t period, timer_t *out_timer);

#endif
