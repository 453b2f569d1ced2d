#include "cli/record/hosts.h"

#include "host/node/sampling/host.h"
#include "host/perf_files/host.h"
#include "host/wasmtime/embedded/text_format.h"
#include "host/wasmtime/record/host.h"

static ws_status_t create_wasmtime_host(const ws_host_options_t *options, ws_host_t **out_host) {
#if WS_HAS_ENGINE
  return ws_wasmtime_host_create(options, ws_assemble_if_text, out_host);
#else
  return ws_wasmtime_host_create(options, NULL, out_host);
#endif
}

ws_host_create_t *const ws_hosts[] = {
    create_wasmtime_host,
    ws_node_host_create,
    ws_perf_files_host_create,
    NULL,
};
