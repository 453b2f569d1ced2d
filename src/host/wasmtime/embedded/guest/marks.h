// The marks that a guest sets, and its counters at each.
#ifndef WS_HOST_WASMTIME_EMBEDDED_GUEST_MARKS_H
#define WS_HOST_WASMTIME_EMBEDDED_GUEST_MARKS_H

#include "host/wasmtime/embedded/guest/guest.h"
#include "resolve/recorder.h"

// `bytes` are about to be compiled for the module at `index`. Fills the empty `inout_copy` if that
// is to be compiled instead.
void ws_guest_hook_marks(ws_guest_t *guest, size_t index, ws_bytes_t bytes,
                         ws_writer_t *inout_copy);

// For each new instance.
WS_MUST_USE wasmtime_error_t *ws_guest_listen_for_marks(ws_guest_t *guest,
                                                        wasmtime_context_t *context, size_t index,
                                                        const wasmtime_instance_t *instance);

// Once the guest has stopped, and before its counts are recorded.
WS_MUST_USE ws_status_t ws_record_guest_marks(ws_guest_t *guest, ws_recorder_t *recorder);

#endif
