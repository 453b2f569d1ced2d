// Deno, Bun and Wasmer, by function: each can list its code in one of perf's files.
#ifndef WS_HOST_PERF_FILES_HOST_H
#define WS_HOST_PERF_FILES_HOST_H

#include "sample/host.h"

ws_host_create_t ws_perf_files_host_create;

#endif
