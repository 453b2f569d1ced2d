// Generates the function that an entry calls when the cache does not have its context.
//
// Recursion is folded only where no figure changes by it: into an earlier context of the same
// stack that has the same function, and holds the same set of calls.
#include "instrument/passes/stacks/table.h"

// Its parameters, and then its locals. BUCKET is an offset from the first bucket.
enum { CALLER, FUNCTION, DISPLACEMENT, PARENT, BUCKET, CONTEXT, FLAGS, LOCAL_COUNT };
// The labels around the search, as its outermost code sees them.
enum { START_AGAIN, FOUND };

typedef struct lookup_t {
  const ws_context_table_t *table;
  uint32_t outer_global;
  ws_writer_t code;
} lookup_t;

static void op(lookup_t *lookup, ws_opcode_t opcode) {
  ws_emit(&lookup->code, opcode);
}

static void indexed(lookup_t *lookup, ws_opcode_t opcode, uint32_t index) {
  ws_emit_indexed(&lookup->code, opcode, index);
}

static void get(lookup_t *lookup, uint32_t local) {
  indexed(lookup, WS_OP_LOCAL_GET, local);
}

static void begin(lookup_t *lookup, ws_opcode_t opcode) {
  ws_emit_block(&lookup->code, opcode, WS_TYPE_EMPTY);
}

static void constant(lookup_t *lookup, uint32_t value) {
  ws_emit_i32(&lookup->code, value);
}

// An operation whose second operand is a constant.
static void apply(lookup_t *lookup, ws_opcode_t opcode, uint32_t value) {
  constant(lookup, value);
  op(lookup, opcode);
}

static void load(lookup_t *lookup, uint32_t offset) {
  ws_emit_access(&lookup->code, WS_OP_I32_LOAD, lookup->table->memory, offset);
}

static void store(lookup_t *lookup, uint32_t offset) {
  ws_emit_access(&lookup->code, WS_OP_I32_STORE, lookup->table->memory, offset);
}

static void get_field(lookup_t *lookup, uint32_t field) {
  get(lookup, CONTEXT);
  load(lookup, lookup->table->records + field);
}

static void get_parent_of_context(lookup_t *lookup) {
  get_field(lookup, WS_RECORD_PARENT);
  apply(lookup, WS_OP_I32_SHL, WS_HANDLE_SHIFT);
}

static void get_whether_function_matches(lookup_t *lookup) {
  get_field(lookup, WS_RECORD_FUNCTION);
  get(lookup, FUNCTION);
  op(lookup, WS_OP_I32_EQ);
}

static void get_word(lookup_t *lookup, uint32_t address) {
  constant(lookup, 0);
  load(lookup, address);
}

static void add_to_word(lookup_t *lookup, uint32_t address, uint32_t amount) {
  constant(lookup, 0);
  get_word(lookup, address);
  apply(lookup, WS_OP_I32_ADD, amount);
  store(lookup, address);
}

// Unless it finds the context, it leaves BUCKET at an empty one.
static void search_buckets(lookup_t *lookup) {
  uint32_t count_log2 = lookup->table->bucket_count_log2;
  get(lookup, FUNCTION);
  apply(lookup, WS_OP_I32_MUL, 0x85ebca6b);
  get(lookup, PARENT);
  apply(lookup, WS_OP_I32_SHR_U, WS_HANDLE_SHIFT);
  op(lookup, WS_OP_I32_ADD);
  apply(lookup, WS_OP_I32_MUL, 0x9e3779b1);
  apply(lookup, WS_OP_I32_SHR_U, 32 - count_log2 - WS_HANDLE_SIZE_LOG2);
  indexed(lookup, WS_OP_LOCAL_SET, BUCKET);
  begin(lookup, WS_OP_LOOP);
  get(lookup, BUCKET);
  apply(lookup, WS_OP_I32_AND, ((1U << count_log2) - 1) << WS_HANDLE_SIZE_LOG2);
  indexed(lookup, WS_OP_LOCAL_TEE, BUCKET);
  load(lookup, lookup->table->buckets);
  indexed(lookup, WS_OP_LOCAL_TEE, CONTEXT);
  begin(lookup, WS_OP_IF);
  get_parent_of_context(lookup);
  get(lookup, PARENT);
  op(lookup, WS_OP_I32_EQ);
  get_whether_function_matches(lookup);
  op(lookup, WS_OP_I32_AND);
  indexed(lookup, WS_OP_BR_IF, FOUND + 2);
  get(lookup, BUCKET);
  apply(lookup, WS_OP_I32_ADD, WS_HANDLE_SIZE);
  indexed(lookup, WS_OP_LOCAL_SET, BUCKET);
  indexed(lookup, WS_OP_BR, 1);
  op(lookup, WS_OP_END);
  op(lookup, WS_OP_END);
}

// Sets FLAGS to 0 if PARENT's stack already holds a call from its function to FUNCTION.
static void search_for_call(lookup_t *lookup) {
  get(lookup, PARENT);
  indexed(lookup, WS_OP_LOCAL_SET, CONTEXT);
  begin(lookup, WS_OP_BLOCK);
  begin(lookup, WS_OP_LOOP);
  get_whether_function_matches(lookup);
  get_parent_of_context(lookup);
  indexed(lookup, WS_OP_LOCAL_TEE, CONTEXT);
  apply(lookup, WS_OP_I32_LT_U, WS_FIRST_CONTEXT << WS_HANDLE_SHIFT);
  indexed(lookup, WS_OP_BR_IF, 1);
  get_field(lookup, WS_RECORD_FUNCTION);
  get(lookup, PARENT);
  load(lookup, lookup->table->records + WS_RECORD_FUNCTION);
  op(lookup, WS_OP_I32_EQ);
  op(lookup, WS_OP_I32_AND);
  op(lookup, WS_OP_I32_EQZ);
  indexed(lookup, WS_OP_BR_IF, 0);
  op(lookup, WS_OP_END);
  constant(lookup, 0);
  indexed(lookup, WS_OP_LOCAL_SET, FLAGS);
  op(lookup, WS_OP_END);
}

// Goes up while the set of calls stays the same. It stands within three `if`s.
static void search_for_repeat(lookup_t *lookup) {
  get(lookup, PARENT);
  indexed(lookup, WS_OP_LOCAL_SET, CONTEXT);
  begin(lookup, WS_OP_LOOP);
  get_whether_function_matches(lookup);
  begin(lookup, WS_OP_IF);
  get(lookup, CONTEXT);
  get_field(lookup, WS_RECORD_FLAGS);
  apply(lookup, WS_OP_I32_OR, WS_CONTEXT_REPEATS);
  store(lookup, lookup->table->records + WS_RECORD_FLAGS);
  indexed(lookup, WS_OP_BR, FOUND + 5);
  op(lookup, WS_OP_END);
  get_field(lookup, WS_RECORD_FLAGS);
  apply(lookup, WS_OP_I32_AND, WS_RECORD_ADDS_CALL);
  op(lookup, WS_OP_I32_EQZ);
  get_parent_of_context(lookup);
  indexed(lookup, WS_OP_LOCAL_SET, CONTEXT);
  indexed(lookup, WS_OP_BR_IF, 0);
  op(lookup, WS_OP_END);
}

// It stands within one `if`.
static void fold(lookup_t *lookup) {
  get(lookup, PARENT);
  apply(lookup, WS_OP_I32_GE_U, WS_FIRST_CONTEXT << WS_HANDLE_SHIFT);
  begin(lookup, WS_OP_IF);
  search_for_call(lookup);
  get(lookup, FLAGS);
  op(lookup, WS_OP_I32_EQZ);
  begin(lookup, WS_OP_IF);
  search_for_repeat(lookup);
  op(lookup, WS_OP_END);
  op(lookup, WS_OP_END);
}

static void get_place_of_rank(lookup_t *lookup) {
  get(lookup, FUNCTION);
  apply(lookup, WS_OP_I32_MUL, WS_QUERY_WORD_SIZE);
}

// A function's first call cannot be a recursive one.
static void fold_or_rank(lookup_t *lookup) {
  const ws_context_table_t *table = lookup->table;
  constant(lookup, WS_RECORD_ADDS_CALL);
  indexed(lookup, WS_OP_LOCAL_SET, FLAGS);
  get_place_of_rank(lookup);
  load(lookup, table->ranks);
  begin(lookup, WS_OP_IF);
  fold(lookup);
  op(lookup, WS_OP_ELSE);
  add_to_word(lookup, table->clock, 1);
  get_place_of_rank(lookup);
  get_word(lookup, table->clock);
  store(lookup, table->ranks);
  op(lookup, WS_OP_END);
}

static void overflow_if_full(lookup_t *lookup) {
  get_word(lookup, WS_DATA_COUNTER_COUNT);
  apply(lookup, WS_OP_I32_GE_U, WS_CONTEXT_LIMIT);
  get(lookup, PARENT);
  apply(lookup, WS_OP_I32_NE, WS_CONTEXT_OVERFLOW << WS_HANDLE_SHIFT);
  op(lookup, WS_OP_I32_AND);
  begin(lookup, WS_OP_IF);
  constant(lookup, WS_CONTEXT_OVERFLOW << WS_HANDLE_SHIFT);
  indexed(lookup, WS_OP_LOCAL_SET, PARENT);
  indexed(lookup, WS_OP_BR, START_AGAIN + 1);
  op(lookup, WS_OP_END);
}

static void store_local(lookup_t *lookup, uint32_t address_local, uint32_t offset, uint32_t local) {
  get(lookup, address_local);
  get(lookup, local);
  store(lookup, offset);
}

// The count rises last, so a host that stops the guest anywhere finds only whole records.
static void make_context(lookup_t *lookup) {
  const ws_context_table_t *table = lookup->table;
  get_word(lookup, WS_DATA_COUNTER_COUNT);
  apply(lookup, WS_OP_I32_ADD, WS_FIRST_CONTEXT);
  apply(lookup, WS_OP_I32_SHL, WS_HANDLE_SHIFT);
  indexed(lookup, WS_OP_LOCAL_TEE, CONTEXT);
  get(lookup, PARENT);
  apply(lookup, WS_OP_I32_SHR_U, WS_HANDLE_SHIFT);
  store(lookup, table->records + WS_RECORD_PARENT);
  store_local(lookup, CONTEXT, table->records + WS_RECORD_FUNCTION, FUNCTION);
  store_local(lookup, CONTEXT, table->records + WS_RECORD_FLAGS, FLAGS);
  store_local(lookup, BUCKET, table->buckets, CONTEXT);
  add_to_word(lookup, WS_DATA_PAYLOAD_SIZE, WS_RECORD_SIZE);
  add_to_word(lookup, WS_DATA_COUNTER_COUNT, 1);
}

// A call from an unknown caller stays out of the cache, since it has more to do: if it fails,
// whoever called it may catch that and call again.
static void fill_cache(lookup_t *lookup) {
  const ws_context_table_t *table = lookup->table;
  get(lookup, CALLER);
  apply(lookup, WS_OP_I32_EQ, WS_CONTEXT_UNKNOWN << WS_HANDLE_SHIFT);
  begin(lookup, WS_OP_IF);
  get(lookup, CALLER);
  indexed(lookup, WS_OP_GLOBAL_SET, lookup->outer_global);
  op(lookup, WS_OP_ELSE);
  get(lookup, CALLER);
  get(lookup, DISPLACEMENT);
  op(lookup, WS_OP_I32_ADD);
  indexed(lookup, WS_OP_LOCAL_SET, DISPLACEMENT);
  store_local(lookup, DISPLACEMENT, table->cache, CALLER);
  store_local(lookup, DISPLACEMENT, table->cache + WS_HANDLE_SIZE, CONTEXT);
  op(lookup, WS_OP_END);
}

static void write_body(lookup_t *lookup) {
  ws_write_uleb(&lookup->code, 1);
  ws_write_uleb(&lookup->code, LOCAL_COUNT - PARENT);
  ws_write_byte(&lookup->code, WS_TYPE_I32);
  get(lookup, CALLER);
  indexed(lookup, WS_OP_LOCAL_SET, PARENT);
  begin(lookup, WS_OP_BLOCK);
  begin(lookup, WS_OP_LOOP);
  search_buckets(lookup);
  fold_or_rank(lookup);
  overflow_if_full(lookup);
  op(lookup, WS_OP_END);
  make_context(lookup);
  op(lookup, WS_OP_END);
  fill_cache(lookup);
  get(lookup, CONTEXT);
  op(lookup, WS_OP_END);
}

void ws_context_lookup_add(ws_editor_t *editor, ws_context_table_t *table, uint32_t outer_global) {
  static const uint8_t types[] = {WS_TYPE_I32, WS_TYPE_I32, WS_TYPE_I32};
  uint32_t type =
      ws_editor_add_type(editor, (ws_bytes_t){types, sizeof types}, (ws_bytes_t){types, 1});
  lookup_t lookup = {.table = table, .outer_global = outer_global};
  write_body(&lookup);
  table->lookup_function = ws_editor_add_function(editor, type, &lookup.code);
  ws_writer_release(&lookup.code);
}
