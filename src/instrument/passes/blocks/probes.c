#include "instrument/passes/blocks/probes.h"
#include "wasm/edit/emit.h"

void ws_prober_copy_up_to(ws_prober_t *prober, size_t offset) {
  const uint8_t *first = prober->reader.at;
  size_t size = offset - ws_reader_offset(&prober->reader);
  prober->reader.at += size;
  ws_write_bytes(prober->code, (ws_bytes_t){first, size});
}

static void write_increment(ws_prober_t *prober, uint32_t probe) {
  prober->emit(prober->context, probe, false, prober->code);
}

static void write_taken(ws_prober_t *prober, uint32_t probe) {
  const uint8_t *first = prober->reader.at;
  ws_instruction_t branch = {0};
  ws_read_instruction(&prober->reader, &branch);
  if (prober->probes.items[probe].carries_values) {
    // No new block could take the operands without knowing their types. So this counts every
    // arrival, and takes it back if the branch is not taken.
    write_increment(prober, probe);
    ws_write_bytes(prober->code, (ws_bytes_t){first, branch.size});
    prober->emit(prober->context, probe, true, prober->code);
  } else {
    ws_emit_block(prober->code, WS_OP_IF, WS_TYPE_EMPTY);
    write_increment(prober, probe);
    ws_emit_indexed(prober->code, WS_OP_BR, branch.index + 1);
    ws_write_byte(prober->code, WS_OP_END);
  }
}

// Where `label` is among the arms, or `count`.
static uint32_t find_arm(const ws_edge_probe_t *arms, uint32_t count, uint32_t label) {
  uint32_t low = 0;
  for (uint32_t high = count; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    if (arms[middle].label < label) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < count && arms[low].label == label ? low : count;
}

// Each counted arm gets a block, after which it is counted and sent on. Values cannot pass through
// these blocks: then a copy of the table does the counting, and all its arms meet at the original.
static void write_table(ws_prober_t *prober, uint32_t first_probe, uint32_t count) {
  const ws_edge_probe_t *arms = &prober->probes.items[first_probe];
  bool is_copy = arms->carries_values;
  ws_reader_t after = prober->reader;
  ws_instruction_t table = {0};
  ws_read_instruction(&after, &table);
  if (!is_copy) prober->reader = after;

  ws_emit_indexed(prober->code, is_copy ? WS_OP_LOCAL_TEE : WS_OP_LOCAL_SET, prober->scratch);
  for (uint32_t i = 0; i < count + is_copy; i++)
    ws_emit_block(prober->code, WS_OP_BLOCK, WS_TYPE_EMPTY);
  ws_emit_indexed(prober->code, WS_OP_LOCAL_GET, prober->scratch);
  ws_emit_indexed(prober->code, WS_OP_BR_TABLE, table.list.count);
  ws_reader_t labels = ws_reader_of(table.list.bytes, 0, NULL);
  for (uint32_t i = 0; i <= table.list.count; i++) {
    uint32_t label = i < table.list.count ? ws_read_u32(&labels) : table.index;
    uint32_t arm = find_arm(arms, count, label);
    ws_write_uleb(prober->code, arm < count || is_copy ? arm : label + count);
  }
  for (uint32_t i = 0; i < count; i++) {
    ws_write_byte(prober->code, WS_OP_END);
    write_increment(prober, first_probe + i);
    ws_emit_indexed(prober->code, WS_OP_BR, (is_copy ? 0 : arms[i].label) + count - 1 - i);
  }
  if (is_copy) ws_write_byte(prober->code, WS_OP_END);
}

uint32_t ws_prober_write(ws_prober_t *prober, uint32_t probe) {
  const ws_edge_probe_t *first = &prober->probes.items[probe];
  uint32_t count = 1;
  ws_prober_copy_up_to(prober, first->offset);
  if (first->kind == WS_EDGE_TABLE_ARM) {
    while (probe + count < prober->probes.count && first[count].offset == first->offset) count++;
    write_table(prober, probe, count);
  } else if (first->kind == WS_EDGE_TAKEN) {
    write_taken(prober, probe);
  } else {
    if (first->kind == WS_EDGE_MISSING_ELSE) ws_write_byte(prober->code, WS_OP_ELSE);
    write_increment(prober, probe);
  }
  return count;
}

// The outline has made sure that no code uses the new local's index.
static ws_status_t claim_scratch(const ws_module_t *module, uint32_t defined, ws_prober_t *prober) {
  ws_reader_t reader = ws_body_reader(module, defined);
  uint64_t count = ws_local_count(module, defined);
  if (count == WS_LOCAL_LIMIT || count >= UINT32_MAX) {
    ws_reader_fail(&reader, "counting its blocks needs one more local than engines allow");
  }
  prober->scratch = (uint32_t)count;
  return ws_body_status(module, defined, &reader);
}

bool ws_probes_need_scratch(ws_probes_t probes) {
  for (uint32_t i = 0; i < probes.count; i++) {
    if (probes.items[i].kind == WS_EDGE_TABLE_ARM) return true;
  }
  return false;
}

void ws_prober_write_locals(ws_prober_t *prober, uint32_t added_count) {
  ws_list_t locals = ws_read_locals(&prober->reader);
  ws_write_uleb(prober->code, locals.count + (added_count > 0));
  ws_write_bytes(prober->code, locals.bytes);
  if (added_count == 0) return;
  ws_write_uleb(prober->code, added_count);
  ws_write_byte(prober->code, WS_TYPE_I32);
}

typedef struct counting_t {
  const ws_storage_t *storage;
  const ws_edge_probe_t *probes;
  uint32_t next_counter;
} counting_t;

static void emit_count(void *context, uint32_t probe, bool takes_back, ws_writer_t *code) {
  static const uint8_t minus_one[] = {WS_OP_I64_CONST, 0x7f};
  counting_t *counting = context;
  if (takes_back) {
    ws_emit_add(counting->storage, counting->next_counter - 1,
                (ws_bytes_t){minus_one, sizeof minus_one}, code);
  } else {
    bool is_arrival = counting->probes[probe].is_arrival;
    ws_emit_increment(counting->storage, is_arrival ? WS_ARRIVAL_COUNTER : counting->next_counter++,
                      code);
  }
}

ws_status_t ws_write_probed_body(const ws_module_t *module, uint32_t defined, ws_probes_t probes,
                                 uint32_t first_counter, const ws_storage_t *storage,
                                 ws_writer_t *code) {
  counting_t counting = {storage, probes.items, first_counter};
  ws_prober_t prober = {emit_count, &counting, code, probes, ws_body_reader(module, defined), 0};
  bool has_scratch = ws_probes_need_scratch(probes);
  if (has_scratch) WS_TRY(claim_scratch(module, defined, &prober));
  ws_prober_write_locals(&prober, has_scratch);
  ws_emit_entry(storage, defined, code);
  for (uint32_t i = 0; i < probes.count;) i += ws_prober_write(&prober, i);
  ws_body_t body = module->bodies.items[defined];
  ws_prober_copy_up_to(&prober, body.offset + body.size);
  return WS_OK;
}
