#include "cli/record/hosts.h"

#include "host/perf_files/host.h"

ws_host_create_t *const ws_hosts[] = {
    ws_perf_files_host_create,
    NULL,
};
