// `wasmtime run` does file operations on the guest's own thread. The C library passes each to a
// pool of threads, where a small write costs ten times as much, and has no call to change that.
#ifndef WS_HOST_WASMTIME_EMBEDDED_GUEST_FILES_H
#define WS_HOST_WASMTIME_EMBEDDED_GUEST_FILES_H

#include <wasmtime.h>

// Turns the command's setting on, before any directory is added. `directory` is one that can be.
// Nothing changes in a library that is not laid out as expected.
void ws_keep_files_on_guest_thread(wasi_config_t *config, const char *directory);

#endif
