// Lets a host hear of a guest's marks. Each marker first calls the function in a new table, if the
// host has put one there, with its own two arguments. If not, as in a start function, it grows the
// table from one slot to two, so that the host knows that it missed a mark. No index changes.
#ifndef WS_INSTRUMENT_MARK_HOOK_H
#define WS_INSTRUMENT_MARK_HOOK_H

#include "wasm/edit/editor.h"

// The longest name of a mark, in bytes. The rest is cut off.
enum { WS_MARK_NAME_LIMIT = 256 };

// Zeroed, it is that of a module without markers.
typedef struct ws_mark_hook_t {
  // The last two exports: that table, and the memory that holds names.
  char table_export[WS_EXPORT_NAME_SIZE];
  char memory_export[WS_EXPORT_NAME_SIZE];
  // For each defined function: what was added to its offsets, which may wrap. WS_NONE if unknown.
  WS_VECTOR(uint32_t) shifts;
} ws_mark_hook_t;

// Writes the changed copy of a module that has markers. `original` is the module, or the one that
// it counts. Release the hook also after a failure.
WS_MUST_USE ws_status_t ws_add_mark_hook(const ws_module_t *original, ws_bytes_t module,
                                         ws_writer_t *output, ws_mark_hook_t *out_hook);
void ws_mark_hook_release(ws_mark_hook_t *hook);

#endif
