// /tmp/perf-PID.map, which other JITs in the process may write too.
#ifndef WS_AGENT_PERF_MAP_H
#define WS_AGENT_PERF_MAP_H

#include "agent/batch.h"
#include "agent/log.h"

// Does nothing if the map is open.
WS_MUST_USE ws_status_t ws_perf_map_open(ws_log_t *map);

// Opens the map if it is closed.
WS_MUST_USE ws_status_t ws_perf_map_announce(ws_log_t *map, const ws_code_batch_t *batch);

#endif
