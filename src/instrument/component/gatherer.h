// The core instances that a component gains, which join the counters of its own and hand them over.
#ifndef WS_INSTRUMENT_COMPONENT_GATHERER_H
#define WS_INSTRUMENT_COMPONENT_GATHERER_H

#include "instrument/component/hooks.h"
#include "instrument/component/preview2.h"

// What a rewritten core module has gained.
typedef struct ws_core_exports_t {
  char query[WS_EXPORT_NAME_SIZE];
  ws_hooks_t hooks;
} ws_core_exports_t;

typedef struct ws_counting_instance_t {
  uint32_t index;
  ws_core_exports_t exports;
} ws_counting_instance_t;

typedef WS_VECTOR(ws_counting_instance_t) ws_counting_instances_t;

// Gives the function for WS_COUNTS_EXPORT. With a `dump_path`, the hooks write that file.
WS_MUST_USE ws_status_t ws_append_gatherer(ws_appender_t *appender,
                                           const ws_counting_instances_t *instances,
                                           const char *dump_path, ws_preview2_versions_t versions,
                                           uint32_t *out_function);

#endif
