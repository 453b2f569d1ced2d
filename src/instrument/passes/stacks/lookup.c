// Generates the functions that an entry calls when the cache does not have its context.
//
// Recursion is folded only where no figure changes by it: into an earlier context of the same
// stack that has the same function, and holds the same set of calls. Those are calls
// between functions, whatever their sites, so sites only divide the contexts that there would be
// without them.
#include "instrument/passes/stacks/table.h"

// The parameters of the function that finds a context, and then its locals. SITE is an offset in a
// body, and BUCKET one from the first bucket. The lookup has the same, but for the two below, and
// its only parameter is the first.
enum { FUNCTION, PARENT, SITE, MAY_REFUSE, BUCKET, CONTEXT, FLAGS, LOCAL_COUNT };
enum { PLACE = SITE, SITELESS = BUCKET };
// The labels around the search, as its outermost code sees them.
enum { START_AGAIN, FOUND };

enum {
  FIRST_HANDLE = WS_FIRST_CONTEXT << WS_HANDLE_SHIFT,
  OVERFLOW = WS_CONTEXT_OVERFLOW << WS_HANDLE_SHIFT,
  UNKNOWN = WS_CONTEXT_UNKNOWN << WS_HANDLE_SHIFT,
};

// Steps for EMIT, in the memory of `table`.
#define LOAD(offset) ACCESS(I32_LOAD, table->memory, offset)
#define STORE(offset) ACCESS(I32_STORE, table->memory, offset)
#define WORD(address) I32(0), LOAD(address)
#define ADD_TO_WORD(address, amount) I32(0), WORD(address), I32(amount), OP(I32_ADD), STORE(address)
#define RANK_PLACE GET(FUNCTION), I32(WS_QUERY_WORD_SIZE), OP(I32_MUL)
// These are about the record of CONTEXT.
#define FIELD(name) GET(CONTEXT), LOAD(table->records + WS_FIELD_##name)
#define STORE_FIELD(name) STORE(table->records + WS_FIELD_##name)
#define ITS_PARENT FIELD(PARENT), I32(WS_HANDLE_SHIFT), OP(I32_SHL)
#define HAS_THE_FUNCTION FIELD(FUNCTION), GET(FUNCTION), OP(I32_EQ)
#define IS_A_CONTEXT I32(FIRST_HANDLE), OP(I32_GE_U)
#define HAS_MADE(count) WORD(WS_DATA_COUNTER_COUNT), I32(count), OP(I32_GE_U)
#define PLAIN_PLACE I32(WS_HANDLE_SHIFT - WS_HANDLE_SIZE_LOG2), OP(I32_SHR_U)

// Unless it finds the context, it leaves BUCKET at an empty one.
static void search_buckets(const ws_context_table_t *table, ws_writer_t *code) {
  uint32_t count_log2 = table->bucket_count_log2;
  EMIT(code, GET(FUNCTION), I32(0x85ebca6b), OP(I32_MUL));
  EMIT(code, GET(SITE), I32(0xc2b2ae35), OP(I32_MUL), OP(I32_ADD));
  EMIT(code, GET(PARENT), I32(WS_HANDLE_SHIFT), OP(I32_SHR_U), OP(I32_ADD));
  EMIT(code, I32(0x9e3779b1), OP(I32_MUL));
  EMIT(code, I32(32 - count_log2 - WS_HANDLE_SIZE_LOG2), OP(I32_SHR_U), SET(BUCKET));
  EMIT(code, LOOP, GET(BUCKET), I32(((1U << count_log2) - 1) << WS_HANDLE_SIZE_LOG2), OP(I32_AND));
  EMIT(code, TEE(BUCKET), LOAD(table->buckets), TEE(CONTEXT), IF);
  EMIT(code, ITS_PARENT, GET(PARENT), OP(I32_EQ), HAS_THE_FUNCTION, OP(I32_AND));
  EMIT(code, FIELD(SITE), GET(SITE), OP(I32_EQ), OP(I32_AND), WITH(BR_IF, FOUND + 2));
  EMIT(code, ADD_TO(BUCKET, I32(WS_HANDLE_SIZE)), WITH(BR, 1), OP(END), OP(END));
}

static void drop_site_of_recursion(const ws_context_table_t *table, ws_writer_t *code) {
  EMIT(code, GET(SITE), IF, GET(PARENT), SET(CONTEXT), LOOP, HAS_THE_FUNCTION);
  EMIT(code, IF, I32(0), SET(SITE), WITH(BR, START_AGAIN + 3), OP(END));
  EMIT(code, ITS_PARENT, TEE(CONTEXT), IS_A_CONTEXT, WITH(BR_IF, 0), OP(END), OP(END));
}

// Sets FLAGS to 0 if PARENT's stack already holds a call from its function to FUNCTION.
static void search_for_call(const ws_context_table_t *table, ws_writer_t *code) {
  EMIT(code, GET(PARENT), SET(CONTEXT), BLOCK, LOOP, HAS_THE_FUNCTION);
  EMIT(code, ITS_PARENT, TEE(CONTEXT), I32(FIRST_HANDLE), OP(I32_LT_U), WITH(BR_IF, 1));
  EMIT(code, FIELD(FUNCTION), GET(PARENT), LOAD(table->records + WS_FIELD_FUNCTION), OP(I32_EQ));
  EMIT(code, OP(I32_AND), OP(I32_EQZ), WITH(BR_IF, 0), OP(END));
  EMIT(code, I32(0), SET(FLAGS), OP(END));
}

// Goes up while the set of calls stays the same. It stands within three `if`s.
static void search_for_repeat(const ws_context_table_t *table, ws_writer_t *code) {
  EMIT(code, GET(PARENT), SET(CONTEXT), LOOP, HAS_THE_FUNCTION, IF);
  EMIT(code, GET(CONTEXT), FIELD(FLAGS), I32(WS_CONTEXT_REPEATS), OP(I32_OR), STORE_FIELD(FLAGS));
  EMIT(code, WITH(BR, FOUND + 5), OP(END));
  EMIT(code, FIELD(FLAGS), I32(WS_CONTEXT_ADDS_CALL), OP(I32_AND), OP(I32_EQZ));
  EMIT(code, ITS_PARENT, SET(CONTEXT), WITH(BR_IF, 0), OP(END));
}

// A function's first call cannot be a recursive one, so that is ranked and only others are folded.
static void fold_or_rank(const ws_context_table_t *table, ws_writer_t *code) {
  EMIT(code, I32(WS_CONTEXT_ADDS_CALL), SET(FLAGS), RANK_PLACE, LOAD(table->ranks), IF);
  EMIT(code, GET(PARENT), IS_A_CONTEXT, IF, search_for_call(table, code));
  EMIT(code, GET(FLAGS), OP(I32_EQZ), IF, search_for_repeat(table, code), OP(END), OP(END));
  EMIT(code, OP(ELSE), ADD_TO_WORD(table->clock, 1));
  EMIT(code, RANK_PLACE, WORD(table->clock), STORE(table->ranks), OP(END));
}

static void overflow_if_full(const ws_context_table_t *table, ws_writer_t *code) {
  EMIT(code, HAS_MADE(WS_CONTEXT_SITE_LIMIT + WS_CONTEXT_LIMIT));
  EMIT(code, GET(PARENT), I32(OVERFLOW), OP(I32_NE), OP(I32_AND));
  EMIT(code, IF, I32(OVERFLOW), SET(PARENT), WITH(BR, START_AGAIN + 1), OP(END));
}

// The count rises last, so a host that stops the guest anywhere finds only whole records.
static void make_context(const ws_context_table_t *table, ws_writer_t *code) {
  EMIT(code, WORD(WS_DATA_COUNTER_COUNT), I32(WS_FIRST_CONTEXT), OP(I32_ADD));
  EMIT(code, I32(WS_HANDLE_SHIFT), OP(I32_SHL), TEE(CONTEXT));
  EMIT(code, GET(PARENT), I32(WS_HANDLE_SHIFT), OP(I32_SHR_U), STORE_FIELD(PARENT));
  EMIT(code, GET(CONTEXT), GET(FUNCTION), STORE_FIELD(FUNCTION));
  EMIT(code, GET(CONTEXT), GET(SITE), STORE_FIELD(SITE));
  EMIT(code, GET(CONTEXT), GET(FLAGS), STORE_FIELD(FLAGS));
  EMIT(code, GET(BUCKET), GET(CONTEXT), STORE(table->buckets));
  EMIT(code, ADD_TO_WORD(WS_DATA_PAYLOAD_SIZE, WS_CONTEXT_RECORD_SIZE));
  EMIT(code, ADD_TO_WORD(WS_DATA_COUNTER_COUNT, 1));
}

// Adds the function (defined, parent, site, may_refuse) -> handle. It refuses, with 0, to make a
// context past the limit of those with sites.
static uint32_t add_finder(ws_editor_t *editor, const ws_context_table_t *table) {
  ws_writer_t *code = ws_editor_begin_function(editor, LOCAL_COUNT - BUCKET, 0);
  EMIT(code, BLOCK, LOOP, GET(SITE), I32(0), GET(PARENT), IS_A_CONTEXT, OP(SELECT), SET(SITE));
  search_buckets(table, code);
  drop_site_of_recursion(table, code);
  fold_or_rank(table, code);
  EMIT(code, HAS_MADE(WS_CONTEXT_SITE_LIMIT), GET(MAY_REFUSE), OP(I32_AND), RETURN_IF(I32(0)));
  overflow_if_full(table, code);
  EMIT(code, OP(END), make_context(table, code), OP(END), GET(CONTEXT));
  return ws_editor_end_function(editor, WS_I32 WS_I32 WS_I32 WS_I32, WS_I32);
}

// Takes a handle, and leaves in SITELESS that of the same stack without sites. Gives whether it is
// known yet.
static void read_siteless(const ws_context_table_t *table, ws_writer_t *code) {
  EMIT(code, TEE(SITELESS), IS_A_CONTEXT, WITH(IF, WS_TYPE_I32));
  EMIT(code, GET(SITELESS), PLAIN_PLACE, LOAD(table->plain), TEE(SITELESS), OP(ELSE), I32(1),
       OP(END));
}

// Gives PARENT its stack without sites, and leaves that in SITELESS. It starts with the outermost
// caller that lacks one, and does not recurse, since the guest may have no stack to spare.
static void make_siteless(const ws_context_table_t *table, uint32_t finder, ws_writer_t *code) {
  EMIT(code, LOOP, GET(PARENT), read_siteless(table, code), OP(I32_EQZ), IF, GET(PARENT),
       SET(SITELESS));
  EMIT(code, LOOP, GET(SITELESS), SET(CONTEXT), ITS_PARENT, read_siteless(table, code),
       OP(I32_EQZ));
  EMIT(code, IF, ITS_PARENT, SET(SITELESS), WITH(BR, 1), OP(END), OP(END));
  EMIT(code, GET(CONTEXT), PLAIN_PLACE, FIELD(FUNCTION), GET(SITELESS), I32(0), I32(0),
       CALL(finder));
  EMIT(code, STORE(table->plain), WITH(BR, 1), OP(END), OP(END));
}

// A call from an unknown caller stays out of the cache, so that it always comes here and sets the
// outer global: if the call fails, that caller may catch the failure and call again.
static void fill_cache(const ws_context_table_t *table, uint32_t outer_global, ws_writer_t *code) {
  EMIT(code, GET(PARENT), I32(UNKNOWN), OP(I32_EQ), IF, GET(PARENT));
  EMIT(code, WITH(GLOBAL_SET, outer_global), OP(ELSE));
  EMIT(code, WITH(GLOBAL_GET, table->key), OP(I32_WRAP_I64), I32(WS_CACHE_MASK), OP(I32_AND));
  EMIT(code, GET(FUNCTION), I32(WS_DISPLACEMENT_FACTOR), OP(I32_MUL), I32(table->displacement_mask),
       OP(I32_AND));
  EMIT(code, I32(WS_CACHED_SIZE), OP(I32_MUL), OP(I32_ADD), TEE(PLACE));
  EMIT(code, WITH(GLOBAL_GET, table->key),
       ACCESS(I64_STORE, table->memory, table->cache + WS_CACHED_KEY));
  EMIT(code, GET(PLACE), GET(CONTEXT), STORE(table->cache + WS_CACHED_CONTEXT), OP(END));
}

void ws_context_lookup_add(ws_editor_t *editor, ws_context_table_t *table, uint32_t outer_global,
                           uint32_t expected_global) {
  uint32_t finder = add_finder(editor, table);
  ws_writer_t *code = ws_editor_begin_function(editor, LOCAL_COUNT - PARENT, 0);
  EMIT(code, GET(FUNCTION), ws_emit_key_parent(table, code), TEE(PARENT),
       ws_emit_key_site(table, code));
  EMIT(code, I32(WS_SITE_STRIDE), OP(I32_DIV_U), I32(1), CALL(finder), TEE(CONTEXT), OP(I32_EQZ),
       IF);
  make_siteless(table, finder, code);
  EMIT(code, GET(FUNCTION), GET(SITELESS), I32(0), I32(0), CALL(finder), TEE(CONTEXT));
  EMIT(code, FIELD(FLAGS), I32(WS_CONTEXT_LACKS_SITES), OP(I32_OR), STORE_FIELD(FLAGS), OP(END));
  EMIT(code, WITH(GLOBAL_GET, expected_global), IF, GET(CONTEXT), FIELD(FLAGS));
  EMIT(code, I32(WS_CONTEXT_IS_OPEN), OP(I32_OR), STORE_FIELD(FLAGS), OP(END));
  EMIT(code, fill_cache(table, outer_global, code), GET(CONTEXT));
  table->lookup_function = ws_editor_end_function(editor, WS_I32, WS_I32);
}
