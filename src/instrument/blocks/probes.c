#include "instrument/blocks/probes.h"

typedef struct prober_t {
  const ws_storage_t *storage;
  ws_writer_t *code;
  ws_probes_t probes;
  ws_reader_t reader;  // What lies before it has been written or replaced.
  uint32_t scratch;    // An i32 local, if a br_table needs one.
} prober_t;

static void copy_up_to(prober_t *prober, size_t offset) {
  const uint8_t *first = prober->reader.at;
  size_t size = offset - ws_reader_offset(&prober->reader);
  prober->reader.at += size;
  ws_write_bytes(prober->code, (ws_bytes_t){first, size});
}

static void write_indexed(prober_t *prober, ws_opcode_t opcode, uint64_t index) {
  ws_write_byte(prober->code, (uint8_t)opcode);
  ws_write_uleb(prober->code, index);
}

static void write_opening(prober_t *prober, ws_opcode_t opcode) {
  ws_write_byte(prober->code, (uint8_t)opcode);
  ws_write_byte(prober->code, WS_TYPE_EMPTY);
}

static void write_increment(prober_t *prober, uint32_t probe) {
  ws_emit_increment(prober->storage, prober->probes.first_counter + probe, prober->code);
}

static void write_taken(prober_t *prober, uint32_t probe) {
  const uint8_t *first = prober->reader.at;
  ws_instruction_t branch = {0};
  ws_read_instruction(&prober->reader, &branch);
  if (prober->probes.items[probe].carries_values) {
    // No new block could take the operands without knowing their types. So this counts every
    // arrival, and takes it back if the branch is not taken.
    static const uint8_t minus_one[] = {WS_OP_I64_CONST, 0x7f};
    write_increment(prober, probe);
    ws_write_bytes(prober->code, (ws_bytes_t){first, branch.size});
    ws_emit_add(prober->storage, prober->probes.first_counter + probe,
                (ws_bytes_t){minus_one, sizeof minus_one}, prober->code);
  } else {
    write_opening(prober, WS_OP_IF);
    write_increment(prober, probe);
    write_indexed(prober, WS_OP_BR, branch.index + 1);
    ws_write_byte(prober->code, WS_OP_END);
  }
}

// Where `label` is among the arms, or `count`.
static uint32_t find_arm(const ws_probe_t *arms, uint32_t count, uint32_t label) {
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
static void write_table(prober_t *prober, uint32_t first_probe, uint32_t count) {
  const ws_probe_t *arms = &prober->probes.items[first_probe];
  bool is_copy = arms->carries_values;
  ws_reader_t after = prober->reader;
  ws_instruction_t table = {0};
  ws_read_instruction(&after, &table);
  if (!is_copy) prober->reader = after;

  write_indexed(prober, is_copy ? WS_OP_LOCAL_TEE : WS_OP_LOCAL_SET, prober->scratch);
  for (uint32_t i = 0; i < count + is_copy; i++) write_opening(prober, WS_OP_BLOCK);
  write_indexed(prober, WS_OP_LOCAL_GET, prober->scratch);
  write_indexed(prober, WS_OP_BR_TABLE, table.list.count);
  ws_reader_t labels = ws_reader_of(table.list.bytes, 0, NULL);
  for (uint32_t i = 0; i <= table.list.count; i++) {
    uint32_t label = i < table.list.count ? ws_read_u32(&labels) : table.index;
    uint32_t arm = find_arm(arms, count, label);
    ws_write_uleb(prober->code, arm < count || is_copy ? arm : label + count);
  }
  for (uint32_t i = 0; i < count; i++) {
    ws_write_byte(prober->code, WS_OP_END);
    write_increment(prober, first_probe + i);
    write_indexed(prober, WS_OP_BR, (is_copy ? 0 : arms[i].label) + count - 1 - i);
  }
  if (is_copy) ws_write_byte(prober->code, WS_OP_END);
}

// Gives how many probes it wrote.
static uint32_t write_probe(prober_t *prober, uint32_t probe) {
  const ws_probe_t *first = &prober->probes.items[probe];
  uint32_t count = 1;
  copy_up_to(prober, first->offset);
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
static ws_status_t claim_scratch(const ws_module_t *module, uint32_t defined, prober_t *prober) {
  ws_reader_t reader = ws_body_reader(module, defined);
  uint64_t count = ws_local_count(module, defined);
  if (count == WS_LOCAL_LIMIT || count >= UINT32_MAX) {
    ws_reader_fail(&reader, "counting its blocks needs one more local than engines allow");
  }
  prober->scratch = (uint32_t)count;
  return ws_body_status(module, defined, &reader);
}

static bool needs_scratch(ws_probes_t probes) {
  for (uint32_t i = 0; i < probes.count; i++) {
    if (probes.items[i].kind == WS_EDGE_TABLE_ARM) return true;
  }
  return false;
}

ws_status_t ws_write_probed_body(const ws_module_t *module, uint32_t defined, ws_probes_t probes,
                                 const ws_storage_t *storage, ws_writer_t *code) {
  prober_t prober = {storage, code, probes, ws_body_reader(module, defined), 0};
  bool has_scratch = needs_scratch(probes);
  if (has_scratch) WS_TRY(claim_scratch(module, defined, &prober));
  ws_list_t locals = ws_read_locals(&prober.reader);
  ws_write_uleb(code, locals.count + has_scratch);
  ws_write_bytes(code, locals.bytes);
  if (has_scratch) {
    ws_write_uleb(code, 1);
    ws_write_byte(code, WS_TYPE_I32);
  }
  ws_emit_entry(storage, defined, code);
  for (uint32_t i = 0; i < probes.count;) i += write_probe(&prober, i);
  ws_body_t body = module->bodies.items[defined];
  copy_up_to(&prober, body.offset + body.size);
  return WS_OK;
}
