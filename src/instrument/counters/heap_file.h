// The counters file of a heap, which its module keeps up to date. docs/formats.md defines it.
#ifndef WS_INSTRUMENT_COUNTERS_HEAP_FILE_H
#define WS_INSTRUMENT_COUNTERS_HEAP_FILE_H

// It takes the place of the version of the placement.
enum { WS_HEAP_FILE_VERSION = 1 };

// Among the head's flags, a heap's traits start at this bit.
enum { WS_HEAP_TRAITS_SHIFT = 8 };

// A point of the series: the highest live bytes since the point before, and the memory's size.
enum { WS_POINT_LIVE = 0, WS_POINT_MEMORY = 8, WS_POINT_SIZE = 16, WS_POINT_LIMIT = 1024 };

// The record of a stack. It is known by its offset in the file.
enum {
  WS_RECORD_PARENT = 0,
  WS_RECORD_SITE = 4,  // From the code section's payload, unless it has a flag below.
  WS_RECORD_LINK = 8,  // The next record of its bucket, and the flags below.
  WS_RECORD_BAD_FREES = 12,
  WS_RECORD_ALLOCATIONS = 16,
  WS_RECORD_ALLOCATED = 24,
  WS_RECORD_FREED = 32,
  // Its live bytes at the heap's peak, if the heap's peak is still EPOCH. If not, they have not
  // changed since that peak. So a new peak costs one store, however many stacks hold it.
  WS_RECORD_PEAK = 40,
  WS_RECORD_EPOCH = 48,
  WS_RECORD_GROWN = 56,
  WS_RECORD_SIZE = 64,
};

enum {
  WS_LINK_ADDS_SITE = 1,     // The site is new to its stack.
  WS_LINK_WAS_MISTAKEN = 2,  // A call by the host went under it (see passes/stacks/callers.h).
  WS_LINK_FLAGS = 3,
};

// What WS_AT_RETURNED has for a caller within the allocator, which has no record.
enum { WS_RETURNED_TO_ALLOCATOR = 1 };

// The rest of such a site is a number that the host gave for its own frames.
#define WS_SITE_OF_HOST 0x80000000U
// The rest is where a body starts, plus the pc to which Go's call there returns.
#define WS_SITE_IN_GO 0x40000000U
// No call is there. Such a record's bad frees are its parent's unmatched ones.
#define WS_SITE_UNMATCHED 0U

// Offsets in the file.
enum {
  WS_AT_LIVE = 96,
  WS_AT_PEAK = 104,
  WS_AT_HIGH = 112,  // Of the point that is not yet whole.
  WS_AT_ALLOCATIONS = 120,
  WS_AT_STEP_MASK = 128,  // The allocations of each point, less 1.
  WS_AT_MEMORY_SIZE = 136,
  // These have 4 bytes.
  WS_AT_POINT_COUNT = 144,
  WS_AT_MISSED = 148,       // Traits that the run found.
  WS_AT_BLOCKS_SIZE = 152,  // Of the blocks that follow the records, for threads that count apart.
  WS_AT_SPARE = 156,        // For the running module.
  WS_AT_RETURNED = 188,     // The record of a call that has returned, until its caller goes on.
  WS_AT_POINTS = 192,
  // The records of the roots: stacks past the limit, the host, and callers that cannot be known.
  WS_AT_OVERFLOW = WS_AT_POINTS + WS_POINT_LIMIT * WS_POINT_SIZE,
  WS_AT_HOST = WS_AT_OVERFLOW + WS_RECORD_SIZE,
  WS_AT_UNKNOWN = WS_AT_HOST + WS_RECORD_SIZE,
  WS_AT_RESUMED = WS_AT_UNKNOWN + WS_RECORD_SIZE,
  WS_AT_RECORDS = WS_AT_RESUMED + WS_RECORD_SIZE,
};

// A block, in its wide form.
enum {
  WS_BLOCK_NEXT = 0,
  WS_BLOCK_RECORD = 4,   // 0 unless it is live, as far as its thread knows.
  WS_BLOCK_ADDRESS = 8,  // 0 if the entry is unused.
  WS_BLOCK_BYTES = 16,
  WS_BLOCK_BALANCE =
      24,  // How often the thread allocated this address, less how often it freed it.
  WS_BLOCK_SIZE = 32,
};

#endif
