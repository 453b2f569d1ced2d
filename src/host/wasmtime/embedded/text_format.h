// Modules in the text format.
#ifndef WS_HOST_WASMTIME_EMBEDDED_TEXT_FORMAT_H
#define WS_HOST_WASMTIME_EMBEDDED_TEXT_FORMAT_H

#include "base/writer.h"

// Replaces a file in the text format by its binary, and leaves any other as it is.
WS_MUST_USE ws_status_t ws_assemble_if_text(ws_writer_t *inout_file);

#endif
