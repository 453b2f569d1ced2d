// The table of calling contexts that a module gains, and the code that keeps it. Each call has its
// context in a local; callers.h says how its callees come to know it.
#ifndef WS_INSTRUMENT_PASSES_STACKS_TABLE_H
#define WS_INSTRUMENT_PASSES_STACKS_TABLE_H

#include "instrument/counters/storage.h"

// A running module knows a context by its handle: its number, as in ws_context_t, times the size
// of a record.
enum { WS_HANDLE_SHIFT = 5, WS_HANDLE_SIZE_LOG2 = 2, WS_HANDLE_SIZE = 1 << WS_HANDLE_SIZE_LOG2 };
_Static_assert(1 << WS_HANDLE_SHIFT == WS_CONTEXT_RECORD_SIZE, "a handle is an offset");

// It knows a call site by its offset in the body times this, which spreads sites over the cache.
enum { WS_SITE_STRIDE = 13 * 16 };

// A call's key is an i64: its parent's handle, plus its site times this. So one store passes both,
// one comparison finds them in the cache, and the low half says where to look.
#define WS_SITE_IN_KEY ((INT64_C(1) << 32) + 1)

// The members of an entry of the cache.
enum { WS_CACHED_KEY = 0, WS_CACHED_CONTEXT = 8, WS_CACHED_SIZE = 16 };
enum { WS_CACHE_MASK = (8 << 20) - WS_CACHED_SIZE };

// An odd factor keeps the displacements of functions distinct, and scatters neighbours.
#define WS_DISPLACEMENT_FACTOR 0x9e3779b1U

// How many imports that call one another back keep their sites.
enum { WS_IMPORT_DEPTH_LIMIT = 511 };

// The memory starts with a counters file that lacks its tail. From `ranks` on, these are addresses.
typedef struct ws_context_table_t {
  const ws_editor_t *editor;
  uint32_t memory;
  uint32_t lookup_function;
  uint32_t key;  // The global that has the key of the call that is starting.
  uint32_t ranks;
  uint32_t net_entries;  // How often control came into the module, less how often it left.
  uint32_t records;      // Where the record of handle 0 would be.
  uint32_t stand_ins;    // Added to a root's handle, it gives that of a record that nobody reads.
  uint32_t clock;        // Counts first calls.
  uint32_t buckets;      // Handles, by the hash of parent, site and function.
  uint32_t bucket_count_log2;
  uint32_t plain;  // By number: the handle of the same stack without sites, once it is known.
  // A key and the context that it led to, at its masked low half plus the function's displacement.
  // Displacements differ, so an entry and its place give its function.
  uint32_t cache;
  uint32_t displacement_mask;
  uint32_t import_sites;  // For each import that is under way, as callers.c keeps them.
  uint32_t spare;         // Of the `spare_size` bytes that are for the caller to use.
} ws_context_table_t;

// Its lookup function is still to be added.
ws_context_table_t ws_context_table_add(ws_storage_t *storage, uint32_t spare_size);

// Adds the function (defined) -> handle, which finds or makes the context of the call that is
// starting, and puts it in the cache. A call from an unknown caller sets `outer_global` to that.
// `expected_global` is 0 unless the call is open.
void ws_context_lookup_add(ws_editor_t *editor, ws_context_table_t *table, uint32_t outer_global,
                           uint32_t expected_global);

// These push a part of the key.
void ws_emit_key_site(const ws_context_table_t *table, ws_writer_t *code);
void ws_emit_key_parent(const ws_context_table_t *table, ws_writer_t *code);

// Sets the local to the context of the call that is starting, and counts the call.
void ws_emit_context_entry(const ws_context_table_t *table, uint32_t context_local,
                           uint32_t defined, ws_writer_t *code);
void ws_emit_calls(const ws_context_table_t *table, uint32_t context_local, int64_t amount,
                   ws_writer_t *code);
void ws_emit_instructions(const ws_context_table_t *table, uint32_t context_local, int64_t amount,
                          ws_writer_t *code);
// Also adds an i64 local, and clears it.
void ws_emit_pending_instructions(const ws_context_table_t *table, uint32_t context_local,
                                  uint32_t pending_local, int64_t amount, ws_writer_t *code);
void ws_emit_net_entries(const ws_context_table_t *table, int64_t change, ws_writer_t *code);

#endif
