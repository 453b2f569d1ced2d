// Takes counts and other data from a guest that no longer runs.
#ifndef WS_HOST_WASMTIME_EMBEDDED_COUNTS_RESULTS_H
#define WS_HOST_WASMTIME_EMBEDDED_COUNTS_RESULTS_H

#include "host/wasmtime/embedded/guest/guest.h"
#include "resolve/recorder.h"

// The most that one instance may return.
#define WS_INSTRUMENT_SIZE_LIMIT ((uint64_t)1 << 30)

// Appends what each instance's own __query_instruments returns, as chunks. Runs guest code, so
// it belongs on the guest's thread. One instance's failure costs only its own data; the first is
// returned, and names the module.
WS_MUST_USE ws_status_t ws_query_instruments(ws_guest_t *guest, ws_notices_t notices,
                                             ws_writer_t *chunks);

// Records the counts of all instances of one module of a counted program. From any thread.
WS_MUST_USE ws_status_t ws_record_guest_counts(const ws_guest_t *guest, size_t module,
                                               bool cut_short, ws_recorder_t *recorder,
                                               uint32_t recorded_module);

#endif
