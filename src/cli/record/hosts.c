#include "cli/record/hosts.h"

ws_host_create_t *const ws_hosts[] = {
    NULL,
};
