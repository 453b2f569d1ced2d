// What a rewrite is asked for, and how a host provides the counters if they are imports.
#ifndef WS_INSTRUMENT_OPTIONS_H
#define WS_INSTRUMENT_OPTIONS_H

#include "base/notices.h"
#include "base/writer.h"
#include "recording/module_counts.h"
#include "symbols/binary.h"
#include "wasmscope/instrument.h"

// With imported counters, a host can read them without keeping any instance alive. All instances
// that get the same imports add to the same counters. The imports follow the module's own, and are
// named "0", "1" and so on.
#define WS_IMPORTS_MODULE "__wasmscope"

typedef struct ws_import_options_t {
  bool has_multiple_memories;  // Whether the engine does.
  // Modules share one memory, unless they count stacks. A multiple of 8, below 2 GiB.
  uint32_t free_address;
} ws_import_options_t;

typedef enum ws_imports_form_t {
  WS_IMPORTS_NOTHING,  // The counters are the instance's own, behind the query export.
  WS_IMPORTS_MEMORY,   // The memories that the original defines, and then that of the counters.
  WS_IMPORTS_GLOBALS,  // Mutable and i64: the clock of first calls, and then the slots.
  WS_IMPORTS_HELPER,   // The export of a module that imports the memory: see counters/helper.h.
} ws_imports_form_t;

// Each heap has a memory of its own, which starts with its counters.
typedef struct ws_imported_heap_t {
  uint32_t memory_size;  // At the start. 0 unless a heap is counted.
  // If threads share the guest's memory, theirs must have the same pages, but between these two.
  uint32_t own_start;
  uint32_t own_end;
  bool is_shared;
  bool is_outside;  // The copy lacks the memory, and is for ws_move_memory_outside.
} ws_imported_heap_t;

typedef struct ws_imported_t {
  ws_imports_form_t form;
  uint32_t address;  // Of what ws_counters_copy takes, in the memory.
  uint32_t size;     // The bytes in use from there on, or the number of globals.
  // For a memory, what the host stores in it once, as ws_editor_import_memories gives it. For
  // globals, the bytes that precede the slots in a counters file.
  ws_writer_t data;
  ws_writer_t helper;  // That module, or nothing.
  ws_imported_heap_t heap;
} ws_imported_t;

// How to find an allocator. All of it is borrowed.
typedef struct ws_heap_options_t {
  const char *const *allocators;  // As --allocator takes them. With any, no other is looked for.
  size_t allocator_count;
  const char *path;         // Of the module, which leads to its debug files. May be NULL.
  ws_binaries_t builds;     // One with the same code gives the names instead.
  bool may_lack_allocator;  // The module is one of several.
  uint64_t memory_limit;    // If not 0, the guest's own memories grow to at most so many bytes.
} ws_heap_options_t;

typedef struct ws_rewrite_options_t {
  ws_count_kind_t kind;
  wasmscope_storage_t storage;  // Unless it is for a host.
  bool is_in_component;         // Its engine will have multiple memories.
  // For a host that reads the counters itself, at any time and without running wasm. They are in
  // an exported memory of their own, and the host calls the start function, which is exported.
  bool for_host;
  // If not 0, the maximum in pages of the counters' memory, by which a host can know that memory.
  uint32_t memory_maximum;
  // Not NULL for a host that gives the counters as imports. `storage` then has no meaning.
  const ws_import_options_t *imports;
  // The host never calls back from an import, and never carries on after a trap.
  bool runs_alone;
  ws_heap_options_t heap;
  struct ws_guide_t *guide;  // For blocks and stacks, or NULL.
  ws_notices_t notices;
  struct ws_output_t *file;  // For ws_editor_write_to_file. Only for a core module without a dump.
  bool is_dumped;            // At exit, by one thread.
} ws_rewrite_options_t;

#endif
