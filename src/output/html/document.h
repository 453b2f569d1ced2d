// The HTML around the data. Users' text is only ever inside blocks, which are base64.
// web/model/data.js says what each block holds.
#ifndef WS_OUTPUT_HTML_DOCUMENT_H
#define WS_OUTPUT_HTML_DOCUMENT_H

#include <inttypes.h>

#include "analysis/tree.h"
#include "base/writer.h"
#include "output/json.h"

// A string where JavaScript's numbers would round it.
static inline json_t *ws_count_value(uint64_t count) {
  return count >> 53 ? json_sprintf("%" PRIu64, count) : json_integer((json_int_t)count);
}

// -1 for WS_NONE.
static inline json_t *ws_id_value(uint32_t id) {
  return json_integer(id == WS_NONE ? -1 : (json_int_t)id);
}

// A name without its type arguments and parameters, or null if that is no shorter or it is NULL.
json_t *ws_short_name_value(const char *name);

// Appends the block NAME-NUMBER. Consumes the value.
WS_MUST_USE ws_status_t ws_write_block(ws_writer_t *blocks, const char *name, size_t number,
                                       json_t *value);

// The samples of the tree's last metric and, once it has all metrics, its nodes.
WS_MUST_USE ws_status_t ws_write_samples_block(ws_writer_t *blocks, const char *name, size_t number,
                                               const ws_stack_tree_t *tree);
WS_MUST_USE ws_status_t ws_write_nodes_block(ws_writer_t *blocks, const char *name,
                                             const ws_stack_tree_t *tree);

WS_MUST_USE ws_status_t ws_write_document(const ws_writer_t *blocks, FILE *stream);

#endif
