// Copies the counters of a guest that is running.
#ifndef WS_HOST_WASMTIME_EMBEDDED_COUNTS_SNAPSHOT_H
#define WS_HOST_WASMTIME_EMBEDDED_COUNTS_SNAPSHOT_H

#include "host/wasmtime/embedded/guest/guest.h"

// The counters file of each instance, all of one instant. Zeroed, it is empty.
typedef WS_VECTOR(ws_writer_t) ws_snapshot_t;

// Call it on the guest's thread, before the guest runs. It cannot go with the sampler.
void ws_allow_snapshots(void);

// From another thread. The guest's `thread` must not end meanwhile. It reuses the snapshot's
// memory.
WS_MUST_USE ws_status_t ws_snapshot_take(ws_guest_t *guest, pthread_t thread,
                                         ws_snapshot_t *inout_snapshot);
void ws_snapshot_release(ws_snapshot_t *snapshot);

#endif
