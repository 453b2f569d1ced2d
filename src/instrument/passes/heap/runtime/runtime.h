// The memory, globals and functions that a module gains to keep the books of its heap.
//
// A function that can reach the allocator writes the site of each such call in a stack of frames.
// Only an allocation turns frames into a record, and each frame keeps its record until it is
// written again. So calls cost two stores, and a stack that never allocates takes no room.
#ifndef WS_INSTRUMENT_PASSES_HEAP_RUNTIME_RUNTIME_H
#define WS_INSTRUMENT_PASSES_HEAP_RUNTIME_RUNTIME_H

#include "instrument/counters/heap_file.h"
#include "instrument/counters/storage.h"
#include "instrument/passes/stacks/slots.h"

// Past the first limit, a stack keeps only its innermost frame.
enum { WS_HEAP_STACK_LIMIT = 1000000, WS_HEAP_RECORD_LIMIT = 1100000 };

// A `top` is the address after the frames in use. Within the allocator it is odd.
enum { WS_FRAME_SITE = 0, WS_FRAME_RECORD = 4, WS_FRAME_SIZE = 8, WS_IN_ALLOCATOR = 1 };
// Two million frames take more stack than engines give. Past that they wrap, and do no harm.
enum { WS_FRAMES_SIZE = 16 << 20, WS_FRAME_MASK = WS_FRAMES_SIZE - WS_FRAME_SIZE };

// Of the frames that are taken from a goroutine's stack, innermost first.
enum { WS_GO_DEPTH_LIMIT = 256 };

enum { WS_BUCKETS_SIZE = 4 << 20, WS_STACK_CACHE_SIZE = 256 << 10, WS_VISITS_SIZE = 64 << 10 };

// A bit for every fourth address of the guest's first 512 MiB, which says that it has been freed.
enum { WS_FREED_BITS_SIZE = 16 << 20 };

// Addresses. The memory starts with the counters file. Threads that count together share all of it
// but the part from WS_AT_OWN to the blocks.
enum {
  WS_HEAP_PAGE = 1 << 16,
  WS_AT_FREE_BLOCK = WS_AT_SPARE,
  WS_AT_CAPACITY = WS_AT_SPARE + 4,  // In bytes, of the blocks and also of the buckets after them.
  WS_AT_BUCKET_MASK = WS_AT_SPARE + 8,
  WS_AT_LOCK = WS_AT_SPARE + 12,
  WS_AT_SEARCHES = WS_AT_SPARE + 16,
  WS_AT_OLD_END = WS_AT_SPARE + 20,  // Of 8 bytes: no block from before the run lies beyond it.
  WS_AT_FILE_END = WS_AT_RECORDS + WS_HEAP_RECORD_LIMIT * WS_RECORD_SIZE,  // A host's words follow.
  WS_AT_BUCKETS = (WS_AT_FILE_END / WS_HEAP_PAGE + 1) * WS_HEAP_PAGE,
  WS_AT_FREED_BITS = WS_AT_BUCKETS + WS_BUCKETS_SIZE,
  WS_AT_OWN = WS_AT_FREED_BITS + WS_FREED_BITS_SIZE,
  WS_AT_STACK_CACHE = WS_AT_OWN,
  WS_AT_VISITS = WS_AT_STACK_CACHE + WS_STACK_CACHE_SIZE,
  WS_AT_OWN_RETURNED = WS_AT_VISITS + WS_VISITS_SIZE,     // WS_AT_RETURNED, for such threads.
  WS_NO_FRAMES = WS_AT_OWN_RETURNED + 2 * WS_FRAME_SIZE,  // A top above a frame without a record.
  // Wasmtime checks each access whose offset passes 32 MiB, so hot code adds these to its
  // addresses.
  WS_AT_FRAMES = (WS_NO_FRAMES / WS_FRAMES_SIZE + 1) * WS_FRAMES_SIZE,
  WS_AT_SLOTS = WS_AT_FRAMES + WS_FRAMES_SIZE + (WS_GO_DEPTH_LIMIT + 4) * WS_FRAME_SIZE,
};

// What the host is told when it is asked for its frames: this, or more for any other export.
enum { WS_HINT_OF_ALLOCATOR = 1 };

// Of the blocks of threads that count together, whose memory cannot grow.
enum { WS_SHARED_CAPACITY = 512 << 20 };

typedef enum ws_sharing_t {
  WS_ALONE,
  WS_TOGETHER,  // The host has given all threads the same pages.
  WS_APART,     // Each thread keeps a balance for each address, and a reader adds those up.
} ws_sharing_t;

typedef struct ws_heap_runtime_t {
  // Its owner sets these.
  ws_editor_t *editor;
  const ws_module_t *module;
  uint32_t memory;
  uint32_t blocks;  // Their address. The memory grows for them.
  ws_sharing_t sharing;
  bool is_wide;  // Blocks have the form of heap_file.h, and not one of half its size.
  bool has_arenas;
  bool runs_alone;
  bool asks_host;         // For its own frames.
  uint64_t memory_limit;  // As in ws_heap_options_t.

  // Globals.
  uint32_t top;
  uint32_t entry_top;   // That of the call of the allocator that is under way.
  uint32_t expected;    // As slots.h says, or 0 for no call, or -1 for any referenced function.
  uint32_t any;         // What an open call_ref expects.
  uint32_t ticket;      // Of the current visit.
  uint32_t return_top;  // What the function that is starting returns to, or 0 if that is `top`.
  uint32_t arena;       // An i64: that of the block to come.
  uint32_t slot_table;

  // Functions, in the order of the files that add them. Addresses and sizes are i64.
  uint32_t lookup;       // (parent, site) -> record
  uint32_t record_of;    // (top) -> record
  uint32_t slot;         // As ws_slot_map_add gives it.
  uint32_t enter;        // (hint): starts a visit, and sets `top`.
  uint32_t arrive;       // (top, ticket)
  uint32_t name_caller;  // (top) -> top, with the host's frames if only the host has called.
  uint32_t make_room;
  uint32_t drop;           // (address, was_missed), of a live block.
  uint32_t allocated;      // (address, size, top)
  uint32_t freed;          // (address, top)
  uint32_t restored;       // (address): takes the last `freed` back. Only for WS_TOGETHER.
  uint32_t released;       // (arena)
  uint32_t counted;        // (size, top), for a block that is not followed.
  uint32_t counted_in_go;  // The same, with the goroutine's stack.
  uint32_t made;           // (top), for an object of WasmGC.
  uint32_t grew;           // (bytes, top)
  uint32_t text_size;      // (address) -> size
  uint32_t first_grow;     // (pages, top) -> as memory.grow. There is one for each memory.
} ws_heap_runtime_t;

// In this order.
void ws_add_records(ws_heap_runtime_t *runtime);
WS_MUST_USE ws_status_t ws_add_visits(ws_heap_runtime_t *runtime, const ws_boundary_t *boundary,
                                      const ws_slot_map_t *slots);
void ws_add_books(ws_heap_runtime_t *runtime, bool has_frees);

// Sets the local `record` for the frames below the even `top`. It uses two more locals from
// `scratch` on. If `may_give_up`, it calls nothing, and branches out of the enclosing block
// instead.
void ws_emit_record_of(const ws_heap_runtime_t *runtime, uint32_t top, uint32_t record,
                       uint32_t scratch, bool may_give_up, ws_writer_t *code);

// Pushes the size of the guest's first memory, in bytes.
void ws_emit_memory_size(const ws_module_t *module, ws_writer_t *code);

// Adds the query function of threads that count apart, which gives the blocks after what `inner`
// gives of the file.
uint32_t ws_add_blocks_query(const ws_heap_runtime_t *runtime, uint32_t inner);

#endif
