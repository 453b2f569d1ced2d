// Makes metrics of a recording's dispatches, and details of their sites and processors.
#ifndef WS_INTEROP_IREE_METRICS_H
#define WS_INTEROP_IREE_METRICS_H

#include "recording/recording.h"

// It does nothing for a recording without any.
WS_MUST_USE ws_status_t ws_place_dispatches(ws_recording_t *recording);

#endif
