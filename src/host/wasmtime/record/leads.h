// Where the modules that a process has compiled may be. What cannot be read gives no leads, so
// these functions fail only when memory runs out.
#ifndef WS_HOST_WASMTIME_RECORD_LEADS_H
#define WS_HOST_WASMTIME_RECORD_LEADS_H

#include "base/arena.h"
#include "base/index.h"
#include "base/writer.h"
#include "sample/process.h"

// Zeroed, it is empty. Nothing is listed twice.
typedef struct ws_leads_t {
  const char *folder;             // The process's working directory, or NULL.
  WS_VECTOR(const char *) paths;  // Most of them lead to no module, or to nothing.
  WS_VECTOR(ws_writer_t) copies;  // Of modules and components in the process's memory.
  ws_key_set_t hashes;
  ws_arena_t arena;
} ws_leads_t;

// Appends the working directory, the program and its arguments, each with a NUL. Nothing once the
// process has ended.
void ws_write_command_words(pid_t thread, ws_writer_t *words);

// Those words, or `earlier_words` in their place, and the files that the process has open.
WS_MUST_USE ws_status_t ws_leads_add_process(ws_leads_t *leads, const ws_process_t *process,
                                             ws_bytes_t earlier_words);

// What was taken from a process earlier. Zeroed, it is empty.
typedef struct ws_earlier_leads_t {
  ws_writer_t words;  // When it last mapped an image.
  ws_leads_t leads;   // While it last compiled.
} ws_earlier_leads_t;

// The paths and the modules that are in its memory.
WS_MUST_USE ws_status_t ws_leads_add_memory(ws_leads_t *leads, const ws_process_t *process);

// The files in and below the working directory and the folders of the first `path_count` paths.
WS_MUST_USE ws_status_t ws_leads_add_nearby(ws_leads_t *leads, size_t path_count);

// What those three share.

// A thread under whose id /proc shows the process, whose first thread may have ended.
pid_t ws_readable_thread(const ws_process_t *process);

// A relative path counts from `folder`.
WS_MUST_USE ws_status_t ws_leads_add_path(ws_leads_t *leads, ws_bytes_t path);

// Whatever looks like the path of a module in `text`, which has no control characters.
WS_MUST_USE ws_status_t ws_leads_add_text(ws_leads_t *leads, ws_bytes_t text);

// Whether no lead had this hash yet. From now on one has.
WS_MUST_USE ws_status_t ws_leads_claim(ws_leads_t *leads, uint64_t hash, bool *out_is_new);

void ws_leads_release(ws_leads_t *leads);

#endif
