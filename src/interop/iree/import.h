// The instrument files of IREE's dispatches, as workgroups.
#ifndef WS_INTEROP_IREE_IMPORT_H
#define WS_INTEROP_IREE_IMPORT_H

#include "interop/format.h"

bool ws_recognise_iree(const ws_foreign_file_t *start);
WS_MUST_USE ws_status_t ws_import_iree(const ws_foreign_file_t *file, ws_recording_t *recording);

#endif
