// Wasmtime's library aborts the process over settings that it cannot meet, so a child tries them.
#ifndef WS_HOST_WASMTIME_EMBEDDED_SETTINGS_TRIAL_H
#define WS_HOST_WASMTIME_EMBEDDED_SETTINGS_TRIAL_H

#include "host/wasmtime/embedded/settings.h"

// Fails for a key that the library lacks, and with Wasmtime's reason if it would make no engine.
// Call it while the process has one thread.
WS_MUST_USE ws_status_t ws_settings_try(const ws_settings_t *settings);

#endif
