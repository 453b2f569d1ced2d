// Line tables for a module's machine code. A function without source lines is written to a wasm
// listing, and gets its lines there.
#ifndef WS_HOST_WASMTIME_EMBEDDED_AGENTS_LINES_H
#define WS_HOST_WASMTIME_EMBEDDED_AGENTS_LINES_H

#include "base/os/output.h"
#include "host/wasmtime/code/image.h"
#include "host/wasmtime/embedded/program.h"
#include "symbols/locator.h"
#include "wasmscope/agent.h"

// The listings of all modules, and the paths that line tables point to. Zeroed, it is empty.
typedef struct ws_listing_files_t {
  const char *folder;
  WS_VECTOR(const char *) paths;
  ws_arena_t arena;
} ws_listing_files_t;

// Set the first four fields and leave the rest zero.
typedef struct ws_line_finder_t {
  ws_listing_files_t *listings;
  const char *dump_path;  // Of the jitdump, beside which listings go; or NULL.
  ws_remaps_t remaps;
  const ws_program_module_t *module;
  WS_VECTOR(wasmscope_line_t) table;
  // The function that was read last.
  ws_address_rows_t origins;
  ws_line_table_t source_lines;
  WS_VECTOR(uint32_t) listed_offsets;  // Of each of its lines in the listing.
  uint32_t first_listed_line;
  // The listing, which is opened when a function needs it.
  const char *listing_path;
  ws_output_t listing;
  uint32_t listing_line_count;
  ws_writer_t text;
  ws_locator_t *locator;
  ws_key_set_t files;                      // Pointers to the symbols' paths.
  WS_VECTOR(const char *) remapped_files;  // By the ids of `files`.
} ws_line_finder_t;

WS_MUST_USE ws_status_t ws_line_finder_read(ws_line_finder_t *finder, const ws_image_t *image,
                                            const ws_code_t *function);

// Fills `table` for the function that was read last. Inlined code has its own line. With
// `in_one_file`, what was inlined from other files has the line of its call instead.
WS_MUST_USE ws_status_t ws_line_finder_table(ws_line_finder_t *finder, bool in_one_file);

// Keeps the listing if `status` is success. Consumes `status` and returns the first failure.
WS_MUST_USE ws_status_t ws_line_finder_close(ws_line_finder_t *finder, ws_status_t status);

#endif
