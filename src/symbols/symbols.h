// A module's names and source lines, from whatever it offers. Debug data is read on first use, and
// what is damaged or missing gives one notice and fewer answers, never an error: these functions
// fail only when memory runs out. Results live as long as the symbols. One thread at a time.
#ifndef WS_SYMBOLS_SYMBOLS_H
#define WS_SYMBOLS_SYMBOLS_H

#include "base/notices.h"
#include "symbols/clues.h"
#include "symbols/position.h"
#include "wasm/module.h"

typedef struct ws_symbols_t ws_symbols_t;

// Valid UTF-8, never empty.
typedef struct ws_name_t {
  const char *text;  // Demangled.
  const char *raw;
  bool made_up;       // Nothing names the function, so both are "func[INDEX]".
  bool from_linkage;  // Only an import or an export names it, and minifiers rename those.
} ws_name_t;

// Both `module` and `path`, which is for messages and for finding linked files, are borrowed.
WS_MUST_USE ws_status_t ws_symbols_create(const ws_module_t *module, const char *path,
                                          ws_notices_t notices, ws_symbols_t **out_symbols);
void ws_symbols_destroy(ws_symbols_t *symbols);

// From the name section, else DWARF, a symbol map, Go's own table, a source map or an export. An
// import that the name section leaves out is named by its field. Go's spelling counts as demangled.
WS_MUST_USE ws_status_t ws_symbols_name(ws_symbols_t *symbols, uint32_t function,
                                        ws_name_t *out_name);

// For a caller that is about to ask for the lines of most functions, and perhaps for the dropped
// ones: reads them on all processors. The answers stay the same.
WS_MUST_USE ws_status_t ws_symbols_expect_all(ws_symbols_t *symbols, bool with_dropped);

// Empty for a function without lines.
WS_MUST_USE ws_status_t ws_symbols_lines(ws_symbols_t *symbols, uint32_t function,
                                         ws_line_table_t *out_table);

// Fills the empty `inout_dropped` with the functions that DWARF lists and the linker dropped, apart
// from those of toolchains and packages. The caller releases the vector, also after a failure.
WS_MUST_USE ws_status_t ws_symbols_dropped(ws_symbols_t *symbols,
                                           ws_dropped_functions_t *inout_dropped);

// The text that the debug data itself holds for the `file` of one of its positions, or nothing.
ws_bytes_t ws_symbols_source_text(const ws_symbols_t *symbols, const char *file);

// What is known of the text of such a `file`, or NULL. It comes at least from the unit of
// `function`, or with WS_NONE from all. The pointer is valid until the next call, which may add
// more.
WS_MUST_USE ws_status_t ws_symbols_clues(ws_symbols_t *symbols, uint32_t function, const char *file,
                                         const ws_file_clues_t **out_clues);

// For a position of these symbols with another file, or inlined at another of them.
WS_MUST_USE ws_status_t ws_symbols_add_position(ws_symbols_t *symbols, ws_position_t position,
                                                const ws_position_t **out_position);

#endif
