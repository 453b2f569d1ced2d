// The HTML around the data. Users' text is only ever inside blocks, which are base64.
#ifndef WS_OUTPUT_HTML_DOCUMENT_H
#define WS_OUTPUT_HTML_DOCUMENT_H

#include <stdio.h>

#include "base/writer.h"
#include "output/html/values.h"

// Appends an element with this id that holds `value`, deflated. Consumes the value.
WS_MUST_USE ws_status_t ws_write_block(ws_writer_t *blocks, const char *id, json_t *value);

// The page reads the block "profile" at once, and "code-N" when function N is chosen.
WS_MUST_USE ws_status_t ws_write_document(const ws_writer_t *blocks, FILE *stream);

#endif
