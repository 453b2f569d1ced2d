// The functions that the probes call, which keep the counts of the stacks, the peak and the series.
#include "instrument/passes/heap/runtime/blocks.h"
#include "instrument/passes/heap/runtime/unknown_frees.h"

typedef struct books_t {
  ws_heap_runtime_t *runtime;
  uint32_t close_point;  // Functions.
  uint32_t lock;
  uint32_t join_arena;   // (block)
  uint32_t last_record;  // Globals, for `restored`: of the block that was freed last.
  uint32_t last_size;
} books_t;

// The locals of a function that changes a block. The address comes first.
typedef struct locals_t {
  ws_block_locals_t at;
  uint32_t size;
  uint32_t record;
  uint32_t total;  // An i64.
} locals_t;

void ws_emit_memory_size(const ws_module_t *module, ws_writer_t *code) {
  if (!module->memories.count) {
    EMIT(code, I64(0));
    return;
  }
  ws_limits_t limits = module->memories.items[0].limits;
  EMIT(code, WITH(MEMORY_SIZE, 0), WIDEN(!limits.is_64_bit), I64(limits.page_size_log2),
       OP(I64_SHL));
}

// When the series is full, neighbours are joined, and each point takes twice the allocations.
static uint32_t add_close_point(const ws_heap_runtime_t *runtime) {
  enum { TO, FROM, END = WS_POINT_LIMIT * WS_POINT_SIZE };
  enum { LIVE = WS_AT_POINTS + WS_POINT_LIVE, MEMORY = WS_AT_POINTS + WS_POINT_MEMORY };
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, 2, 0);
  EMIT(code, SET_WORD64(WS_AT_MEMORY_SIZE, ws_emit_memory_size(runtime->module, code)));
  EMIT(code, WORD(WS_AT_POINT_COUNT), I32(WS_POINT_SIZE), OP(I32_MUL), SET(TO));
  EMIT(code, SET_FIELD64(TO, LIVE, WORD64(WS_AT_HIGH)),
       SET_FIELD64(TO, MEMORY, WORD64(WS_AT_MEMORY_SIZE)));
  EMIT(code, SET_WORD(WS_AT_POINT_COUNT, WORD(WS_AT_POINT_COUNT), PLUS(1)),
       SET_WORD64(WS_AT_HIGH, I64(0)));
  EMIT(code, GET(TO), I32(END - WS_POINT_SIZE), OP(I32_LT_U), WITH(BR_IF, 0), I32(0), SET(TO),
       LOOP);
#define PAIR FIELD64(FROM, LIVE), FIELD64(FROM, LIVE + WS_POINT_SIZE)
  EMIT(code, SET_FIELD64(TO, LIVE, PAIR, PAIR, OP(I64_GT_U), OP(SELECT)));
  EMIT(code, SET_FIELD64(TO, MEMORY, FIELD64(FROM, MEMORY + WS_POINT_SIZE)));
  EMIT(code, ADD_TO(TO, I32(WS_POINT_SIZE)), ADD_TO(FROM, I32(2 * WS_POINT_SIZE)));
  EMIT(code, GET(FROM), I32(END), OP(I32_LT_U), WITH(BR_IF, 0), OP(END));
  EMIT(code, SET_WORD(WS_AT_POINT_COUNT, I32(WS_POINT_LIMIT / 2)));
  EMIT(code, SET_WORD64(WS_AT_STEP_MASK, WORD64(WS_AT_STEP_MASK), I64(1), OP(I64_SHL), I64(1),
                        OP(I64_OR)));
  return ws_editor_end_function(runtime->editor, "", "");
}

// A thread can be ended while it holds the lock. After seconds of waiting, another goes on.
static uint32_t add_lock(const ws_heap_runtime_t *runtime) {
  enum { TRIES, TRY_LIMIT = 1 << 30 };
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, 1, 0);
  EMIT(code, LOOP, I32(0), I32(1), ACCESS(I32_ATOMIC_RMW_XCHG, runtime->memory, WS_AT_LOCK));
  EMIT(code, OP(I32_EQZ), WITH(BR_IF, 1), GET(TRIES), PLUS(1), TEE(TRIES), I32(TRY_LIMIT),
       OP(I32_LT_U));
  EMIT(code, WITH(BR_IF, 0), OP(END), NOTE_MISSED(WS_HEAP_MISSED_BLOCKS));
  return ws_editor_end_function(runtime->editor, "", "");
}

// Ends a function without results. For threads that count together, it adds one around it that
// holds the lock, and gives that.
static uint32_t end_locked(const books_t *books, const char *parameters) {
  const ws_heap_runtime_t *runtime = books->runtime;
  uint32_t inner = ws_editor_end_function(runtime->editor, parameters, "");
  if (runtime->sharing != WS_TOGETHER) return inner;
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, 0, 0);
  EMIT(code, CALL(books->lock));
  for (uint32_t i = 0; parameters[i]; i++) EMIT(code, GET(i));
  EMIT(code, CALL(inner), I32(0), I32(0), ACCESS(I32_ATOMIC_STORE, runtime->memory, WS_AT_LOCK));
  return ws_editor_end_function(runtime->editor, parameters, "");
}

// Before a stack's live bytes change.
static void keep_part_of_peak(const ws_heap_runtime_t *runtime, uint32_t record,
                              ws_writer_t *code) {
  EMIT(code, FIELD64(record, WS_RECORD_EPOCH), WORD64(WS_AT_PEAK), OP(I64_NE), IF);
  EMIT(code, SET_FIELD64(record, WS_RECORD_PEAK, FIELD64(record, WS_RECORD_ALLOCATED),
                         FIELD64(record, WS_RECORD_FREED), OP(I64_SUB)));
  EMIT(code, SET_FIELD64(record, WS_RECORD_EPOCH, WORD64(WS_AT_PEAK)), OP(END));
}

static void raise_live(const ws_heap_runtime_t *runtime, locals_t locals, ws_writer_t *code) {
  EMIT(code, SET_WORD64(WS_AT_LIVE, WORD64(WS_AT_LIVE), GET(locals.size), OP(I64_ADD),
                        TEE(locals.total)));
  EMIT(code, GET(locals.total), WORD64(WS_AT_HIGH), OP(I64_GT_U), IF);
  EMIT(code, SET_WORD64(WS_AT_HIGH, GET(locals.total)), GET(locals.total), WORD64(WS_AT_PEAK));
  EMIT(code, OP(I64_GT_U), IF, SET_WORD64(WS_AT_PEAK, GET(locals.total)), OP(END), OP(END));
}

static void count_allocation(const ws_heap_runtime_t *runtime, locals_t locals, ws_writer_t *code) {
  EMIT(code, ADD_TO_FIELD64(locals.record, WS_RECORD_ALLOCATIONS, I64(1)));
  EMIT(code, ADD_TO_FIELD64(locals.record, WS_RECORD_ALLOCATED, GET(locals.size)));
}

static void advance_series(const books_t *books, locals_t locals, ws_writer_t *code) {
  const ws_heap_runtime_t *runtime = books->runtime;
  EMIT(code, SET_WORD64(WS_AT_ALLOCATIONS, WORD64(WS_AT_ALLOCATIONS), I64(1), OP(I64_ADD),
                        TEE(locals.total)));
  EMIT(code, GET(locals.total), WORD64(WS_AT_STEP_MASK), OP(I64_AND), OP(I64_EQZ));
  EMIT(code, IF, CALL(books->close_point), OP(END));
}

// Counts a block that was found as freed. It sets the record and the size to that block's.
static void retire(const ws_heap_runtime_t *runtime, locals_t locals, ws_writer_t *code) {
  EMIT(code, FIELD(locals.at.block, WS_BLOCK_RECORD), SET(locals.record));
  EMIT(code, BLOCK_FIELD(locals.at.block, WS_BLOCK_BYTES), SET(locals.size));
  keep_part_of_peak(runtime, locals.record, code);
  EMIT(code, ADD_TO_FIELD64(locals.record, WS_RECORD_FREED, GET(locals.size)));
  EMIT(code, SET_WORD64(WS_AT_LIVE, WORD64(WS_AT_LIVE), GET(locals.size), OP(I64_SUB)));
  if (runtime->sharing != WS_APART) ws_emit_set_freed(runtime, locals.at.address, true, code);
}

// An empty block of a custom allocator may share its address with the next. Threads that count
// apart expect others to free their blocks.
static uint32_t add_drop(const ws_heap_runtime_t *runtime) {
  enum { ADDRESS, WAS_MISSED, ENTRY, LINK, RECORD, SIZE };
  locals_t locals = {{ADDRESS, ENTRY, LINK}, SIZE, RECORD, 0};
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, SIZE - ENTRY, 1);
  ws_emit_find(runtime, locals.at, code);
  retire(runtime, locals, code);
  if (runtime->sharing != WS_APART) {
    EMIT(code, ws_emit_remove(runtime, locals.at, code), GET(SIZE), OP(I64_EQZ), WITH(BR_IF, 0));
    EMIT(code, GET(WAS_MISSED), IF, NOTE_MISSED(WS_HEAP_MISSED_FREES), OP(END));
  }
  return ws_editor_end_function(runtime->editor, WS_I64 WS_I32, "");
}

// An arena's own entry has the complement of its address, which no block has.
#define ARENA_KEY I64(-1), OP(I64_XOR)

static void make_ring(const ws_heap_runtime_t *runtime, uint32_t block, ws_writer_t *code) {
  EMIT(code, SET_FIELD(block, WS_BLOCK_BEFORE, GET(block)),
       SET_FIELD(block, WS_BLOCK_AFTER, GET(block)));
}

static uint32_t add_join_arena(const ws_heap_runtime_t *runtime) {
  enum { MEMBER, ARENA, LINK, KEY };
  ws_block_locals_t at = {KEY, ARENA, LINK};
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, 2, 1);
  EMIT(code, make_ring(runtime, MEMBER, code), READ(arena), ARENA_KEY, SET(KEY));
  ws_emit_make_room(runtime, code);
  ws_emit_find(runtime, at, code);
  EMIT(code, GET(ARENA), OP(I32_EQZ), IF, ws_emit_is_full(runtime, code));
  EMIT(code, RETURN_IF(NOTE_MISSED(WS_HEAP_MISSED_BLOCKS)), ws_emit_insert(runtime, at, code));
  EMIT(code, SET_FIELD(ARENA, WS_BLOCK_RECORD, I32(0)), make_ring(runtime, ARENA, code), OP(END));
  EMIT(code, SET_FIELD(MEMBER, WS_BLOCK_AFTER, FIELD(ARENA, WS_BLOCK_AFTER)));
  EMIT(code, SET_FIELD(MEMBER, WS_BLOCK_BEFORE, GET(ARENA)));
  EMIT(code, FIELD(ARENA, WS_BLOCK_AFTER), GET(MEMBER), STORE(WS_BLOCK_BEFORE));
  EMIT(code, SET_FIELD(ARENA, WS_BLOCK_AFTER, GET(MEMBER)));
  return ws_editor_end_function(runtime->editor, WS_I32, "");
}

static uint32_t add_released(const books_t *books) {
  const ws_heap_runtime_t *runtime = books->runtime;
  enum { KEY, ARENA, LINK, MEMBER };
  ws_block_locals_t at = {KEY, ARENA, LINK};
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, 3, 0);
  EMIT(code, GET(KEY), ARENA_KEY, SET(KEY), ws_emit_find(runtime, at, code));
  EMIT(code, GET(ARENA), OP(I32_EQZ), WITH(BR_IF, 0));
  EMIT(code, LOOP, FIELD(ARENA, WS_BLOCK_AFTER), TEE(MEMBER), GET(ARENA), OP(I32_NE), IF);
  EMIT(code, BLOCK_FIELD(MEMBER, WS_BLOCK_ADDRESS), I32(false), CALL(runtime->drop), WITH(BR, 1));
  EMIT(code, OP(END), OP(END), ws_emit_find(runtime, at, code), ws_emit_remove(runtime, at, code));
  return end_locked(books, WS_I64);
}

// Null is no block. Nor is an address that could be an arena's key, such as an error's code.
static void return_unless_block(uint32_t address, ws_writer_t *code) {
  EMIT(code, GET(address), I64(0), OP(I64_LE_S), WITH(BR_IF, 0));
}

// Leaves the block at 0 if there is no room.
static void find_or_insert_balance(const ws_heap_runtime_t *runtime, ws_block_locals_t at,
                                   ws_writer_t *code) {
  ws_emit_make_room(runtime, code);
  ws_emit_find(runtime, at, code);
  EMIT(code, GET(at.block), OP(I32_EQZ), IF, ws_emit_is_full(runtime, code));
  EMIT(code, IF, NOTE_MISSED(WS_HEAP_MISSED_BLOCKS), OP(ELSE), ws_emit_insert(runtime, at, code));
  EMIT(code, SET_FIELD(at.block, WS_BLOCK_RECORD, I32(0)),
       SET_FIELD64(at.block, WS_BLOCK_BALANCE, I64(0)));
  EMIT(code, OP(END), OP(END), GET(at.block), IF, FIELD(at.block, WS_BLOCK_RECORD));
  EMIT(code, IF, GET(at.address), I32(false), CALL(runtime->drop), OP(END), OP(END));
}

static void fill_block(const ws_heap_runtime_t *runtime, locals_t locals, ws_writer_t *code) {
  EMIT(code, SET_FIELD(locals.at.block, WS_BLOCK_RECORD, GET(locals.record)));
  EMIT(code, SET_BLOCK_FIELD(locals.at.block, WS_BLOCK_BYTES, GET(locals.size)));
}

static void remember(const books_t *books, locals_t locals, ws_writer_t *code) {
  const ws_heap_runtime_t *runtime = books->runtime;
  ws_block_locals_t at = locals.at;
  if (runtime->sharing == WS_APART) {
    EMIT(code, find_or_insert_balance(runtime, at, code), GET(at.block), IF,
         fill_block(runtime, locals, code));
    EMIT(code, ADD_TO_FIELD64(at.block, WS_BLOCK_BALANCE, I64(1)), OP(END));
    return;
  }
  EMIT(code, BLOCK, LOOP, ws_emit_is_full(runtime, code), IF, CALL(runtime->make_room));
  EMIT(code, ws_emit_is_full(runtime, code), IF, NOTE_MISSED(WS_HEAP_MISSED_BLOCKS), WITH(BR, 3));
  EMIT(code, OP(END), OP(END), ws_emit_find(runtime, at, code), GET(at.block), IF);
  EMIT(code, GET(at.address), I32(true), CALL(runtime->drop), WITH(BR, 1), OP(END), OP(END));
  ws_emit_insert(runtime, at, code);
  fill_block(runtime, locals, code);
  if (runtime->has_arenas) EMIT(code, GET(at.block), CALL(books->join_arena));
  EMIT(code, OP(END));
}

// The parameters and locals of both functions that count a block.
enum { NEW_ADDRESS, NEW_SIZE, NEW_TOP, NEW_RECORD, NEW_ENTRY, NEW_LINK, NEW_TOTAL };
static const locals_t new_block = {
    {NEW_ADDRESS, NEW_ENTRY, NEW_LINK}, NEW_SIZE, NEW_RECORD, NEW_TOTAL};

static void count_block(const books_t *books, ws_writer_t *code) {
  keep_part_of_peak(books->runtime, NEW_RECORD, code);
  count_allocation(books->runtime, new_block, code);
  raise_live(books->runtime, new_block, code);
  advance_series(books, new_block, code);
}

// The usual case has a function to itself, in which no value outlives a call. Compilers then keep
// all of it in registers. It leaves any other case to the general one.
static uint32_t add_allocated(const books_t *books) {
  const ws_heap_runtime_t *runtime = books->runtime;
  const char *parameters = WS_I64 WS_I64 WS_I32;
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, NEW_TOTAL - NEW_RECORD, 1);
  return_unless_block(NEW_ADDRESS, code);
  ws_emit_record_of(runtime, NEW_TOP, NEW_RECORD, NEW_ENTRY, false, code);
  remember(books, new_block, code);
  count_block(books, code);
  if (runtime->sharing == WS_APART || runtime->has_arenas) return end_locked(books, parameters);
  uint32_t general = ws_editor_end_function(runtime->editor, parameters, "");

  code = ws_editor_begin_function(runtime->editor, NEW_TOTAL - NEW_RECORD, 1);
  return_unless_block(NEW_ADDRESS, code);
  EMIT(code, BLOCK, ws_emit_record_of(runtime, NEW_TOP, NEW_RECORD, NEW_ENTRY, true, code));
  EMIT(code, ws_emit_is_full(runtime, code), WITH(BR_IF, 0));
  EMIT(code, ws_emit_find(runtime, new_block.at, code), GET(NEW_ENTRY), WITH(BR_IF, 0));
  EMIT(code, ws_emit_insert(runtime, new_block.at, code), fill_block(runtime, new_block, code),
       count_block(books, code), OP(RETURN), OP(END));
  EMIT(code, GET(NEW_ADDRESS), GET(NEW_SIZE), GET(NEW_TOP), CALL(general));
  return end_locked(books, parameters);
}

static uint32_t add_freed(const books_t *books) {
  const ws_heap_runtime_t *runtime = books->runtime;
  enum { ADDRESS, TOP, RECORD, ENTRY, LINK, SIZE };
  locals_t locals = {{ADDRESS, ENTRY, LINK}, SIZE, RECORD, 0};
  uint32_t unknown_free = runtime->sharing == WS_APART ? WS_NONE : ws_add_unknown_free(runtime);
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, SIZE - RECORD, 1);
  if (runtime->sharing == WS_TOGETHER) EMIT(code, I32(0), WITH(GLOBAL_SET, books->last_record));
  return_unless_block(ADDRESS, code);
  if (runtime->sharing == WS_APART) {
    EMIT(code, find_or_insert_balance(runtime, locals.at, code), GET(ENTRY), OP(I32_EQZ),
         WITH(BR_IF, 0));
    EMIT(code, SET_FIELD(ENTRY, WS_BLOCK_RECORD, I32(0)),
         ADD_TO_FIELD64(ENTRY, WS_BLOCK_BALANCE, I64(-1)));
    EMIT(code, FIELD64(ENTRY, WS_BLOCK_BALANCE), OP(I64_EQZ), IF,
         ws_emit_remove(runtime, locals.at, code));
    EMIT(code, OP(END));
    return end_locked(books, WS_I64 WS_I32);
  }
  EMIT(code, ws_emit_find(runtime, locals.at, code), GET(ENTRY), OP(I32_EQZ));
  EMIT(code, RETURN_IF(GET(ADDRESS), GET(TOP), CALL(unknown_free)));
  retire(runtime, locals, code);
  ws_emit_remove(runtime, locals.at, code);
  if (runtime->sharing == WS_TOGETHER) {
    EMIT(code, GET(RECORD), WITH(GLOBAL_SET, books->last_record));
    EMIT(code, GET(SIZE), WITH(GLOBAL_SET, books->last_size));
  }
  return end_locked(books, WS_I64 WS_I32);
}

static uint32_t add_restored(const books_t *books) {
  const ws_heap_runtime_t *runtime = books->runtime;
  enum { ADDRESS, RECORD, ENTRY, LINK, SIZE, TOTAL };
  locals_t locals = {{ADDRESS, ENTRY, LINK}, SIZE, RECORD, TOTAL};
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, SIZE - RECORD, 2);
  ws_emit_set_freed(runtime, ADDRESS, false, code);
  EMIT(code, WITH(GLOBAL_GET, books->last_record), TEE(RECORD), OP(I32_EQZ), WITH(BR_IF, 0));
  EMIT(code, WITH(GLOBAL_GET, books->last_size), SET(SIZE), remember(books, locals, code));
  keep_part_of_peak(runtime, RECORD, code);
  EMIT(code, ADD_TO_FIELD64(RECORD, WS_RECORD_FREED, I64(0), GET(SIZE), OP(I64_SUB)));
  raise_live(runtime, locals, code);
  return end_locked(books, WS_I64);
}

static uint32_t add_counted(const books_t *books) {
  const ws_heap_runtime_t *runtime = books->runtime;
  enum { SIZE, TOP, RECORD, TOTAL };
  locals_t locals = {.size = SIZE, .record = RECORD, .total = TOTAL};
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, 1, 1);
  EMIT(code, GET(TOP), CALL(runtime->record_of), SET(RECORD));
  count_allocation(runtime, locals, code);
  advance_series(books, locals, code);
  return end_locked(books, WS_I64 WS_I32);
}

static uint32_t add_made(const books_t *books) {
  const ws_heap_runtime_t *runtime = books->runtime;
  enum { TOP, RECORD, SCRATCH };
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, 3, 0);
  EMIT(code, GET(TOP), MASKED(WS_IN_ALLOCATOR), WITH(BR_IF, 0));
  ws_emit_record_of(runtime, TOP, RECORD, SCRATCH, false, code);
  EMIT(code, ADD_TO_FIELD64(RECORD, WS_RECORD_ALLOCATIONS, I64(1)));
  return end_locked(books, WS_I32);
}

static uint32_t add_grew(const books_t *books) {
  const ws_heap_runtime_t *runtime = books->runtime;
  enum { BYTES, TOP, RECORD };
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, 1, 0);
  EMIT(code, GET(BYTES), OP(I64_EQZ), WITH(BR_IF, 0), GET(TOP), CALL(runtime->record_of),
       SET(RECORD));
  EMIT(code, ADD_TO_FIELD64(RECORD, WS_RECORD_GROWN, GET(BYTES)));
  EMIT(code, SET_WORD64(WS_AT_MEMORY_SIZE, ws_emit_memory_size(runtime->module, code)));
  return end_locked(books, WS_I64 WS_I32);
}

static uint32_t add_grow(const ws_heap_runtime_t *runtime, uint32_t memory) {
  enum { PAGES, TOP, RESULT };
  ws_limits_t limits = runtime->module->memories.items[memory].limits;
  bool is_long = limits.is_64_bit;
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, !is_long, is_long);
#define FAILURE (is_long ? I64(-1) : I32(-1))
  if (runtime->memory_limit) {
    EMIT(code, GET(PAGES), WIDEN(!is_long), I64(runtime->memory_limit >> limits.page_size_log2));
    EMIT(code, WITH(MEMORY_SIZE, memory), WIDEN(!is_long), OP(I64_SUB), OP(I64_GT_U),
         RETURN_IF(FAILURE));
  }
  EMIT(code, GET(PAGES), WITH(MEMORY_GROW, memory), TEE(RESULT), FAILURE, ADDRESS_OP(is_long, NE),
       IF);
  EMIT(code, GET(PAGES), WIDEN(!is_long), I64(limits.page_size_log2), OP(I64_SHL), GET(TOP));
  EMIT(code, CALL(runtime->grew), OP(END), GET(RESULT));
  return ws_editor_end_function(runtime->editor, is_long ? WS_I64 WS_I32 : WS_I32 WS_I32,
                                is_long ? WS_I64 : WS_I32);
}

static uint32_t add_text_size(const ws_heap_runtime_t *runtime) {
  enum { ADDRESS, END };
  bool is_long = runtime->module->memories.items[0].limits.is_64_bit;
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, 0, 1);
  EMIT(code, GET(ADDRESS), TEE(END), OP(I64_EQZ), RETURN_IF(I64(0)), LOOP, GET(END));
  EMIT(code, is_long ? (void)0 : OP(I32_WRAP_I64), ACCESS(I32_LOAD8_U, 0, 0));
  EMIT(code, GET(END), I64(1), OP(I64_ADD), SET(END), WITH(BR_IF, 0), OP(END));
  EMIT(code, GET(END), GET(ADDRESS), OP(I64_SUB));
  return ws_editor_end_function(runtime->editor, WS_I64, WS_I64);
}

static void add_block_books(books_t *books) {
  ws_heap_runtime_t *runtime = books->runtime;
  ws_add_block_table(runtime);
  runtime->drop = add_drop(runtime);
  if (runtime->has_arenas) {
    runtime->arena = ws_editor_add_globals(runtime->editor, WS_TYPE_I64, 1);
    books->join_arena = add_join_arena(runtime);
    runtime->released = add_released(books);
  }
  runtime->allocated = add_allocated(books);
  runtime->freed = add_freed(books);
  if (runtime->sharing == WS_TOGETHER) runtime->restored = add_restored(books);
}

void ws_add_books(ws_heap_runtime_t *runtime, bool has_frees) {
  books_t books = {.runtime = runtime, .close_point = add_close_point(runtime)};
  if (runtime->sharing == WS_TOGETHER) {
    books.lock = add_lock(runtime);
    books.last_record = ws_editor_add_i32_global(runtime->editor, 0);
    books.last_size = ws_editor_add_globals(runtime->editor, WS_TYPE_I64, 1);
  }
  if (has_frees) add_block_books(&books);
  if (!has_frees) runtime->counted = add_counted(&books);
  runtime->made = add_made(&books);
  if (!runtime->module->memories.count) return;
  runtime->text_size = add_text_size(runtime);
  runtime->grew = add_grew(&books);
  runtime->first_grow = add_grow(runtime, 0);
  for (uint32_t i = 1; i < runtime->module->memories.count; i++) add_grow(runtime, i);
}
