// Both directions of the counters chunk.
#include "instrument/counters/data.h"

#include "instrument/counters/heap_file.h"
#include "recording/chunk.h"

enum { FIELD = 4, HASH = 8, SLOT = WS_QUERY_WORD_SIZE, FIELDS_SIZE = 7 * FIELD + 2 * HASH };
enum { SHARES_MEMORY = 1, HAS_CHOICES = 2 };

// Without checksums, which a running module could not keep up to date.
static void write_framing(ws_writer_t *writer, ws_chunk_type_t type, uint64_t payload_size) {
  ws_write_bytes(writer, ws_bytes_of(ws_chunk_info[type].tag));
  ws_write_fixed(writer, ws_chunk_info[type].version, WS_CHUNK_FIELD_SIZE);
  ws_write_fixed(writer, payload_size, WS_CHUNK_FIELD_SIZE);
  ws_write_fixed(writer, 0, (size_t)2 * WS_CHUNK_FIELD_SIZE);
}

static void write_tail(ws_writer_t *writer) {
  enum { END_FIELD_COUNT = 5 };
  write_framing(writer, WS_CHUNK_END, END_FIELD_COUNT);
  ws_write_fixed(writer, 0, END_FIELD_COUNT);
}

static void write_lack_of_threads(ws_writer_t *writer) {
  static const char note[] =
      "The program can start threads, but --dump-at-exit has only the counts of the one that ended "
      "it.";
  _Static_assert(sizeof note <= 0x80, "its length takes one byte");
  write_framing(writer, WS_CHUNK_GAP, 0);
  write_framing(writer, WS_CHUNK_NOTE, sizeof note);
  ws_write_sized(writer, ws_bytes_of(note));
}

static bool has_call_slots(ws_count_kind_t kind) {
  return kind == WS_COUNT_CALLS || kind == WS_COUNT_BLOCKS;
}

static bool has_net_entries(const ws_counters_t *counters) {
  return counters->kind == WS_COUNT_STACKS && counters->placement_version > 1;
}

static uint64_t count_slots(const ws_counters_t *counters, uint64_t functions,
                            uint64_t block_counters) {
  if (counters->kind == WS_COUNT_HEAP) {
    return (WS_AT_RECORDS - WS_AT_LIVE + block_counters * WS_RECORD_SIZE) / SLOT;
  }
  if (counters->kind == WS_COUNT_COVERAGE) return block_counters;
  uint64_t width = counters->kind == WS_COUNT_STACKS ? WS_CONTEXT_RECORD_SIZE / SLOT : 1;
  return (has_call_slots(counters->kind) ? 2 : 1) * functions + has_net_entries(counters) +
         width * block_counters;
}

ws_status_t ws_envelope_create(const ws_counters_t *identity, uint32_t function_count,
                               uint32_t block_counter_count, ws_envelope_t *out_envelope) {
  enum { SLOT_LIMIT = INT32_MAX / SLOT };
  uint64_t slot_count = count_slots(identity, function_count, block_counter_count);
  *out_envelope = (ws_envelope_t){.slot_count = (uint32_t)slot_count};
  ws_bytes_t choices = identity->choices;
  size_t padding = -choices.size % SLOT,
         choices_size = choices.size ? SLOT + choices.size + padding : 0;
  if (slot_count + choices_size / SLOT > SLOT_LIMIT)
    return ws_error("the module needs over %d counters", SLOT_LIMIT);

  ws_writer_t *head = &out_envelope->head;
  write_framing(head, WS_CHUNK_HEADER, sizeof WS_CHUNK_MAGIC);
  ws_write_bytes(head, (ws_bytes_t){(const uint8_t *)WS_CHUNK_MAGIC, sizeof WS_CHUNK_MAGIC});
  write_framing(head, WS_CHUNK_COUNTERS, FIELDS_SIZE + choices_size + slot_count * SLOT);
  ws_write_fixed(head, identity->kind, FIELD);
  ws_write_fixed(head,
                 (identity->shares_memory ? SHARES_MEMORY : 0) | (choices.size ? HAS_CHOICES : 0) |
                     identity->traits << WS_HEAP_TRAITS_SHIFT,
                 FIELD);
  ws_write_fixed(head, identity->placement_version, FIELD);
  ws_write_fixed(head, identity->code_offset, FIELD);
  ws_write_fixed(head, identity->imported_function_count, FIELD);
  ws_write_fixed(head, function_count, FIELD);
  ws_write_fixed(head, block_counter_count, FIELD);
  ws_write_fixed(head, identity->hash, HASH);
  ws_write_fixed(head, identity->code_hash, HASH);
  if (choices.size) {
    ws_write_fixed(head, choices.size, SLOT);
    ws_write_bytes(head, choices);
    ws_write_fixed(head, 0, padding);
  }

  if (identity->lacks_threads) write_lack_of_threads(&out_envelope->tail);
  write_tail(&out_envelope->tail);
  WS_TRY(ws_writer_status(head));
  return ws_writer_status(&out_envelope->tail);
}

void ws_envelope_release(ws_envelope_t *envelope) {
  ws_writer_release(&envelope->head);
  ws_writer_release(&envelope->tail);
}

ws_reader_t ws_counters_payload(ws_bytes_t memory) {
  ws_reader_t reader = ws_reader_at(memory, WS_DATA_PAYLOAD_SIZE);
  uint64_t size = ws_read_fixed(&reader, FIELD);
  ws_read_bytes(&reader, (size_t)2 * WS_CHUNK_FIELD_SIZE);  // The checksums.
  return ws_read_part(&reader, size, ws_chunk_info[WS_CHUNK_COUNTERS].name);
}

void ws_counters_copy(ws_bytes_t memory, ws_writer_t *data) {
  ws_reader_t payload = ws_counters_payload(memory);
  if (payload.error) return;
  ws_write_bytes(data, (ws_bytes_t){memory.data, (size_t)(payload.end - memory.data)});
  write_tail(data);
}

static uint32_t read_field(ws_reader_t *reader) {
  return (uint32_t)ws_read_fixed(reader, FIELD);
}

static ws_bytes_t read_choices(ws_reader_t *payload, uint32_t flags) {
  if (!(flags & HAS_CHOICES)) return (ws_bytes_t){0};
  ws_bytes_t choices = ws_read_bytes(payload, ws_read_fixed(payload, SLOT));
  ws_read_bytes(payload, -choices.size % SLOT);
  return choices;
}

ws_bytes_t ws_counters_choices(ws_bytes_t memory) {
  ws_reader_t payload = ws_counters_payload(memory);
  read_field(&payload);
  uint32_t flags = read_field(&payload);
  ws_read_bytes(&payload, FIELDS_SIZE - 2 * FIELD);
  return read_choices(&payload, flags);
}

static ws_status_t read_slots(ws_reader_t *payload, uint32_t function_count, uint32_t block_count,
                              ws_counters_t *counters) {
  WS_TRY(WS_RESIZE(&counters->first_calls, function_count));
  WS_TRY(WS_RESIZE(&counters->calls, has_call_slots(counters->kind) ? function_count : 0));
  WS_TRY(WS_RESIZE(&counters->blocks, block_count));
  for (size_t i = 0; i < function_count; i++) {
    size_t offset = ws_reader_offset(payload);
    uint64_t rank = ws_read_fixed(payload, SLOT);
    if (rank > UINT32_MAX) ws_reader_fail_at(payload, offset, "impossible rank of a first call");
    counters->first_calls.items[i] = (uint32_t)rank;
  }
  for (size_t i = 0; i < counters->calls.count; i++) {
    counters->calls.items[i] = ws_read_fixed(payload, SLOT);
  }
  for (size_t i = 0; i < block_count; i++) counters->blocks.items[i] = ws_read_fixed(payload, SLOT);
  return ws_reader_status(payload);
}

static ws_status_t read_records(ws_reader_t *payload, uint32_t count, ws_counters_t *counters) {
  WS_TRY(WS_RESIZE(&counters->context_flags, count));
  uint32_t version = has_net_entries(counters) ? 2 : 1;
  if (version > 1) counters->is_inconsistent = ws_read_fixed(payload, SLOT) != 0;
  for (uint32_t i = 0; i < count; i++) {
    size_t offset = ws_reader_offset(payload);
    ws_context_t context;
    context.parent = ws_context_number(read_field(payload), version);
    context.function = read_field(payload);
    uint32_t flags = counters->context_flags.items[i] = read_field(payload);
    context.flags = flags & (WS_CONTEXT_RECURSION | WS_CONTEXT_LACKS_SITES);
    int64_t entry_cost = version == 1 ? (int32_t)read_field(payload) : 0;
    context.site = version == 1 ? 0 : read_field(payload);
    context.calls = ws_read_fixed(payload, SLOT);
    // Sums wrap, so the top bit stands for a count below zero.
    context.instructions = ws_read_fixed(payload, SLOT) + context.calls * (uint64_t)entry_cost;
    if (context.instructions > INT64_MAX) {
      context.instructions = 0;
      counters->is_inconsistent = true;
    }
    ws_context_check(payload, offset, &counters->contexts, context,
                     (uint32_t)counters->first_calls.count);
    WS_TRY(ws_reader_status(payload));
    WS_TRY(WS_PUSH(&counters->contexts, context));
  }
  return WS_OK;
}

ws_status_t ws_counters_read(ws_reader_t *payload, ws_counters_t *out_counters) {
  size_t start = ws_reader_offset(payload);
  uint32_t kind = read_field(payload);
  *out_counters = (ws_counters_t){.kind = (ws_count_kind_t)kind};
  uint32_t flags = read_field(payload);
  out_counters->shares_memory = flags & SHARES_MEMORY;
  out_counters->placement_version = read_field(payload);
  out_counters->code_offset = read_field(payload);
  out_counters->imported_function_count = read_field(payload);
  uint32_t function_count = out_counters->defined_function_count = read_field(payload);
  uint32_t block_count = read_field(payload);
  out_counters->hash = ws_read_fixed(payload, HASH);
  out_counters->code_hash = ws_read_fixed(payload, HASH);
  if (kind == WS_COUNT_BLOCKS) out_counters->choices = read_choices(payload, flags);
  if (kind < WS_COUNT_ORDER || kind >= WS_COUNT_KIND_LIMIT) {
    ws_reader_fail_at(payload, start, "unknown kind of counts");
  } else if ((kind < WS_COUNT_BLOCKS && block_count > 0) ||
             function_count >= WS_NONE - out_counters->imported_function_count) {
    ws_reader_fail_at(payload, start, "impossible number of counters");
  } else if (kind == WS_COUNT_HEAP && out_counters->placement_version != WS_HEAP_FILE_VERSION) {
    ws_reader_fail_at(payload, start,
                      "a heap's counters of a version that only a newer wasmscope reads");
  } else if (count_slots(out_counters, function_count, block_count) >
             ws_reader_remaining(payload) / SLOT) {
    ws_reader_fail_at(payload, start, "the counters do not fit in the chunk");
  }
  WS_TRY(ws_reader_status(payload));
  if (kind == WS_COUNT_HEAP) {
    out_counters->traits = flags >> WS_HEAP_TRAITS_SHIFT & WS_HEAP_TRAITS;
    out_counters->record_count = block_count;
    out_counters->heap = ws_read_bytes(payload, ws_reader_remaining(payload));
    return WS_OK;
  }
  if (kind == WS_COUNT_COVERAGE) return read_slots(payload, 0, block_count, out_counters);
  if (kind != WS_COUNT_STACKS)
    return read_slots(payload, function_count, block_count, out_counters);
  WS_TRY(read_slots(payload, function_count, 0, out_counters));
  return read_records(payload, block_count, out_counters);
}

void ws_counters_release(ws_counters_t *counters) {
  WS_RELEASE(&counters->first_calls);
  WS_RELEASE(&counters->calls);
  WS_RELEASE(&counters->blocks);
  WS_RELEASE(&counters->contexts);
  WS_RELEASE(&counters->context_flags);
}
