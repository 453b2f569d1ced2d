// V8's .cpuprofile, and the traces in which Chrome saves it. docs/other-tools.md describes
// what they can tell.
#ifndef WS_INTEROP_V8_IMPORT_H
#define WS_INTEROP_V8_IMPORT_H

#include "interop/format.h"

bool ws_recognise_cpuprofile(const ws_foreign_file_t *start);
WS_MUST_USE ws_status_t ws_import_cpuprofile(const ws_foreign_file_t *file,
                                             ws_recording_t *recording);

#endif
