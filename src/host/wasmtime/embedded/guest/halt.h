// Stops a guest from another thread, at no cost while it runs.
#ifndef WS_HOST_WASMTIME_EMBEDDED_GUEST_HALT_H
#define WS_HOST_WASMTIME_EMBEDDED_GUEST_HALT_H

#include <pthread.h>

#include "host/wasmtime/embedded/guest/guest.h"

// When this returns, the guest has run its last instruction. Its thread never ends and holds on to
// the guest, so all that remains is to leave the process.
void ws_guest_halt(const ws_guest_t *guest, pthread_t thread);

#endif
