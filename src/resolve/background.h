// A thread that describes functions while the guest runs. Its failures go to the sink.
#ifndef WS_RESOLVE_BACKGROUND_H
#define WS_RESOLVE_BACKGROUND_H

#include "recording/sink.h"
#include "resolve/description.h"

typedef struct ws_background_t ws_background_t;

// The description and the sink are borrowed.
WS_MUST_USE ws_status_t ws_background_start(ws_description_t *description, ws_sink_t *sink,
                                            ws_background_t **out_background);

// `module` must outlive the thread, and its chunk be in the sink. The index WS_NONE
// asks for the module's dropped functions.
WS_MUST_USE ws_status_t ws_background_describe(ws_background_t *background,
                                               const ws_described_module_t *module, uint32_t index);

// Waits for what was asked for, and frees the thread. Accepts NULL.
void ws_background_finish(ws_background_t *background);

#endif
