#include "instrument/placement/probes.h"
#include "wasm/edit/emit.h"

void ws_prober_copy_up_to(ws_prober_t *prober, size_t offset) {
  const uint8_t *first = prober->reader.at;
  size_t size = offset - ws_reader_offset(&prober->reader);
  prober->reader.at += size;
  ws_editor_copy_code(prober->editor, (ws_bytes_t){first, size}, prober->code);
}

static void write_increment(ws_prober_t *prober, uint32_t probe) {
  prober->emit(prober->context, probe, false, prober->code);
}

static void write_taken(ws_prober_t *prober, uint32_t probe) {
  const uint8_t *first = prober->reader.at;
  ws_instruction_t branch = {0};
  ws_read_instruction(&prober->reader, &branch);
  if (!prober->probes.items[probe].carries_values) {
    EMIT(prober->code, IF, write_increment(prober, probe), WITH(BR, branch.index + 1), OP(END));
    return;
  }
  // No new block could take the operands without knowing their types, so the branch stays.
  if (branch.opcode == WS_OP_BR_IF && prober->may_keep_conditions) {
    EMIT(prober->code, TEE(prober->scratch), IF, write_increment(prober, probe), OP(END));
    EMIT(prober->code, GET(prober->scratch));
    ws_write_bytes(prober->code, (ws_bytes_t){first, branch.size});
    return;
  }
  // As ws_counts_early says.
  write_increment(prober, probe);
  ws_write_bytes(prober->code, (ws_bytes_t){first, branch.size});
  prober->emit(prober->context, probe, true, prober->code);
}

// How many of the arms have a lower label. A table's labels mostly rise, so that is often the
// answer for the label before, `guess`, or one more.
static uint32_t count_arms_below(const ws_edge_probe_t *arms, uint32_t count, uint32_t label,
                                 uint32_t guess) {
  guess += guess < count && arms[guess].label < label;
  if ((guess == 0 || arms[guess - 1].label < label) &&
      (guess == count || arms[guess].label >= label)) {
    return guess;
  }
  uint32_t low = 0;
  for (uint32_t high = count; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    bool is_below = arms[middle].label < label;
    low = is_below ? middle + 1 : low;
    high = is_below ? high : middle;
  }
  return low;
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
  size_t blocks = (size_t)count + is_copy;
  EMIT_AT_MOST(blocks, prober->code, for (size_t i = 0; i < blocks; i++) BLOCK);
  EMIT(prober->code, GET(prober->scratch), WITH(BR_TABLE, table.list.count));
  ws_reader_t labels = ws_reader_of(table.list.bytes, 0, NULL);
  for (uint32_t i = 0, below = 0; i <= table.list.count; i++) {
    uint32_t label = i < table.list.count ? ws_read_u32(&labels) : table.index;
    below = count_arms_below(arms, count, label, below);
    uint32_t arm = below < count && arms[below].label == label ? below : count;
    EMIT_AT_MOST(1, prober->code,
                 ws_encode_u32(ROOM, arm < count || is_copy ? arm : label + count));
  }
  for (uint32_t i = 0; i < count; i++) {
    EMIT(prober->code, OP(END), write_increment(prober, first_probe + i));
    EMIT(prober->code, WITH(BR, (is_copy ? 0 : (uint32_t)arms[i].label) + count - 1 - i));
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

bool ws_probes_need_scratch(ws_probes_t probes) {
  for (uint32_t i = 0; i < probes.count; i++) {
    if (probes.items[i].kind == WS_EDGE_TABLE_ARM) return true;
  }
  return false;
}

bool ws_probes_want_scratch(ws_probes_t probes) {
  for (uint32_t i = 0; i < probes.count; i++) {
    if (probes.items[i].kind == WS_EDGE_TAKEN && probes.items[i].carries_values) return true;
  }
  return false;
}

ws_status_t ws_prober_write_locals(ws_prober_t *prober, const ws_module_t *module,
                                   uint32_t defined) {
  // The check of the code has made sure that nothing uses the new local's index.
  bool needs_scratch = ws_probes_need_scratch(prober->probes);
  bool wants_scratch = ws_probes_want_scratch(prober->probes);
  uint64_t local_count = needs_scratch || wants_scratch ? ws_local_count(module, defined) : 0;
  if (needs_scratch && (local_count == WS_LOCAL_LIMIT || local_count >= UINT32_MAX)) {
    ws_reader_fail(&prober->reader, "its probes need one more local than engines allow");
    return ws_body_status(module, defined, &prober->reader);
  }
  prober->may_keep_conditions = wants_scratch && local_count < WS_LOCAL_LIMIT;
  bool has_scratch = needs_scratch || prober->may_keep_conditions;
  prober->scratch = (uint32_t)local_count;
  ws_list_t locals = ws_read_locals(&prober->reader);
  ws_write_uleb(prober->code, locals.count + has_scratch);
  ws_write_bytes(prober->code, locals.bytes);
  if (has_scratch) ws_write_bytes(prober->code, ws_bytes_of("\1" WS_I32));
  return WS_OK;
}
