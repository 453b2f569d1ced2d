// The profiles of Pulley, Wasmtime's interpreter. docs/other-tools.md describes them.
#ifndef WS_INTEROP_PULLEY_IMPORT_H
#define WS_INTEROP_PULLEY_IMPORT_H

#include "interop/format.h"

// The format has no magic number, so this goes by the name that Wasmtime gives the file.
bool ws_recognise_pulley(const ws_foreign_file_t *start);

// Memory grows with the code, and not with the samples.
WS_MUST_USE ws_status_t ws_import_pulley(const ws_foreign_file_t *start, ws_stream_t *stream,
                                         ws_recording_t *recording);

#endif
