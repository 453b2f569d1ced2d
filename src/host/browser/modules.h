// The modules that pages compile. What a page says of one never becomes a path on this machine: a
// module has a path only if the server gave out a file with its bytes, and other debug files come
// from the site and stay in memory.
#ifndef WS_HOST_BROWSER_MODULES_H
#define WS_HOST_BROWSER_MODULES_H

#include "base/text.h"
#include "host/browser/devtools.h"
#include "host/browser/server.h"
#include "symbols/binary.h"

enum { WS_PAGE_MODULE_ID_SIZE = 16 };

typedef struct ws_page_module_t {
  char id[WS_PAGE_MODULE_ID_SIZE + 1];  // Its hash, in hex.
  const char *name;
  ws_binary_t *binary;        // NULL if it cannot be read.
  ws_binary_t *described_by;  // That, `with_debug_files`, or one that the user gave.
  ws_binary_t *with_debug_files;
  const char *refusal;  // Why it has no binary, or no counting copy.
  // When counting.
  ws_writer_t copy;
  bool is_accepted;  // By the browser, as a copy or as it is.
} ws_page_module_t;

// Gives whether it could append the file at a URL.
typedef struct ws_downloader_t {
  ws_status_t (*download)(void *context, const char *url, ws_writer_t *inout_contents,
                          bool *out_is_whole);
  void *context;
} ws_downloader_t;

// Set the first three, and leave the rest zero.
typedef struct ws_page_modules_t {
  ws_binaries_t given;  // Those of --module.
  ws_server_t *server;  // May be NULL.
  ws_notices_t notices;
  WS_VECTOR(ws_page_module_t *) all;
  ws_key_set_t ids;
  ws_strings_t urls;
  WS_VECTOR(ws_page_module_t *) by_url;  // NULL where several came from one.
  uint64_t size;
  ws_arena_t arena;
} ws_page_modules_t;

// Takes the bytes, and leaves `inout_bytes` empty. `message` is js/browser/modules.js's. Equal
// bytes give one module.
WS_MUST_USE ws_status_t ws_page_modules_add(ws_page_modules_t *modules, ws_writer_t *inout_bytes,
                                            const json_t *message, ws_downloader_t downloader,
                                            ws_page_module_t **out_module);

// Both give NULL if there is not exactly one.
ws_page_module_t *ws_page_module_with_id(const ws_page_modules_t *modules, const char *id);
ws_page_module_t *ws_page_module_from(const ws_page_modules_t *modules, const char *url);

// Adds a note for each given module that describes none of them.
WS_MUST_USE ws_status_t ws_note_unused_modules(ws_page_modules_t *modules,
                                               ws_strings_t *inout_notes);

void ws_page_modules_release(ws_page_modules_t *modules);

// Adds a sentence to a set, unless it is there already.
WS_MUST_USE ws_status_t ws_add_note(ws_strings_t *inout_notes, const char *format, ...)
    WS_PRINTF(2, 3);

#endif
