// The engines whose code `record` can name.
#ifndef WS_CLI_RECORD_HOSTS_H
#define WS_CLI_RECORD_HOSTS_H

#include "sample/host.h"

// NULL ends it.
extern ws_host_create_t *const ws_hosts[];

#endif
