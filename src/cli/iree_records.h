// Lists the records of an IREE instrument file one by one, oldest first in each ring.
#ifndef WS_CLI_IREE_RECORDS_H
#define WS_CLI_IREE_RECORDS_H

#include <stdio.h>

#include "interop/iree/file.h"

// `limit` is of the records. A failed write is left in the stream's error state.
WS_MUST_USE ws_status_t ws_list_iree_records(ws_iree_file_t *file, bool as_json, size_t limit,
                                             FILE *stream);

#endif
