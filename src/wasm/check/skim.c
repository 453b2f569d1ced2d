// Each step takes eight bytes as one number, and finds the instruction's end in it without a
// branch. A step must wait for the one before, so steps of several bodies are interleaved.
#include <endian.h>

#include "wasm/batches.h"
#include "wasm/body.h"
#include "wasm/check/indices.h"

enum { LANE_COUNT = 4, WINDOW_SIZE = 8 };

// A lane that is left alone at the end of a batch runs at half the speed. So batches are long, and
// their large bodies go first.
enum { BATCH_SIZE = 512 << 10, LARGE_BODY = 8 << 10 };

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define TOP_BIT_OF_BYTE(position) (UINT64_C(0x80) << 8 * (position))
#define TOP_BITS_FROM_BYTE(position) (UINT64_C(0x8080808080808080) << 8 * (position))
// An index's digits, which compare as the index does.
#define DIGITS UINT64_C(0x7f7f7f7f7f7f7f00)

// An instruction ends at the first byte that is marked in `ends`, or in `may_end` and has its top
// bit clear. It is common if its bits under `tested`, with `flipped` inverted, are below `limit`.
typedef struct rules_t {
  uint64_t ends[256];
  uint64_t may_end[256];
  uint64_t tested[256];
  uint64_t flipped[256];
  uint64_t limit[256];
  uint8_t is_outlined[256];
} rules_t;

typedef struct skim_t {
  const ws_module_t *module;
  ws_index_spaces_t spaces;
  rules_t rules;
  ws_skim_visitor_t *visit;
  void *context;
} skim_t;

// Where in a lane's `offsets` those of a body are.
typedef struct span_t {
  const struct lane_t *lane;
  size_t first;
  size_t end;
} span_t;

typedef struct lane_t {
  const uint8_t *at;
  const uint8_t *window_end;  // Below this, a whole window lies within the file.
  const uint8_t *body_end;
  uint32_t *found;  // The end of `offsets`, whose count is only right between bodies.
  span_t *span;     // Of the body that is under way, if any.
  WS_VECTOR(uint32_t) offsets;
  // These two have the body's own count of locals.
  ws_index_spaces_t spaces;
  uint64_t limit[256];
} lane_t;

// One thread's state.
typedef struct skimmer_t {
  const skim_t *skim;
  ws_body_batch_t batch;
  uint32_t next_large;  // The bodies of each sort before these have been started.
  uint32_t next_small;
  bool failed;
  lane_t lanes[LANE_COUNT];
  WS_VECTOR(span_t) spans;  // For each body of the batch.
  rules_t rules;            // A copy, so that one register reaches everything.
} skimmer_t;

static bool is_outlined(ws_opcode_t opcode) {
  return ws_opcodes[opcode].flow != WS_FLOW_CONTINUES || opcode == WS_OP_TABLE_SET ||
         opcode == WS_OP_TABLE_GROW || opcode == WS_OP_TABLE_FILL || opcode == WS_OP_TABLE_COPY ||
         opcode == WS_OP_TABLE_INIT || opcode == WS_OP_REF_FUNC;
}

static uint64_t digits_of(uint64_t index) {
  uint64_t digits = 0;
  for (int shift = 8; index > 0; index >>= 7, shift += 8) digits |= (index & 0x7f) << shift;
  return digits;
}

static void set_rule(rules_t *rules, const ws_module_t *module, unsigned opcode) {
  // A number that is still unfinished in the window's last byte is not common.
  uint64_t ends = TOP_BIT_OF_BYTE(WINDOW_SIZE - 1);
  uint64_t may_end = TOP_BITS_FROM_BYTE(1);
  uint64_t tested = ends;
  uint64_t limit = 1;
  switch (ws_opcodes[opcode].immediate) {
    case WS_IMMEDIATE_NONE:
      ends = TOP_BIT_OF_BYTE(0);
      break;
    case WS_IMMEDIATE_F32:
      ends = TOP_BIT_OF_BYTE(4);
      may_end = 0;
      break;
    case WS_IMMEDIATE_LABEL:
    case WS_IMMEDIATE_I32:
    case WS_IMMEDIATE_I64:
      break;
    case WS_IMMEDIATE_FUNCTION:
      tested |= DIGITS;
      limit = digits_of(module->function_types.count);
      break;
    case WS_IMMEDIATE_INDEX:
      tested |= DIGITS;
      bool is_global = opcode == WS_OP_GLOBAL_GET || opcode == WS_OP_GLOBAL_SET;
      limit = is_global ? digits_of(module->global_count) : 0;
      break;
    case WS_IMMEDIATE_BLOCK:
      tested |= 0xff << 8;
      rules->flipped[opcode] = WS_TYPE_EMPTY << 8;
      break;
    case WS_IMMEDIATE_MEMARG:  // Common if it is an alignment and an offset in the first memory.
      may_end = TOP_BITS_FROM_BYTE(2);
      tested |= 0xf0 << 8;
      limit = module->memories.count > 0;
      break;
    default:
      limit = 0;
  }
  rules->ends[opcode] = ends;
  rules->may_end[opcode] = may_end;
  rules->tested[opcode] = tested;
  rules->limit[opcode] = limit;
  rules->is_outlined[opcode] = is_outlined((ws_opcode_t)opcode);
}

static ws_reader_t reader_of(const skimmer_t *skimmer, const lane_t *lane) {
  return (ws_reader_t){
      .start = skimmer->skim->module->bytes.data, .at = lane->at, .end = lane->body_end};
}

static bool decode_instruction(const skimmer_t *skimmer, lane_t *lane) {
  ws_reader_t reader = reader_of(skimmer, lane);
  ws_instruction_t instruction;
  if (!ws_read_checked_instruction(&lane->spaces, &reader, &instruction)) return false;
  if (skimmer->skim->visit && is_outlined(instruction.opcode)) *lane->found++ = instruction.offset;
  lane->at = reader.at;
  return true;
}

// Also sets the number of locals in `spaces`.
static void read_locals(const ws_module_t *module, uint32_t defined, ws_reader_t *reader,
                        ws_index_spaces_t *spaces) {
  uint32_t function = module->imported_function_count + defined;
  spaces->sizes[WS_INDEX_LOCAL] = ws_module_function_type(module, function)->parameters.count +
                                  ws_read_checked_locals(spaces, reader);
}

static bool start_body(skimmer_t *skimmer, lane_t *lane, uint32_t defined) {
  const ws_module_t *module = skimmer->skim->module;
  ws_body_t body = module->bodies.items[defined];
  if (skimmer->skim->visit) {
    if (!WS_VECTOR_HAS_ROOM(&lane->offsets, lane->offsets.count + body.size + 1)) return false;
    lane->found = lane->offsets.items + lane->offsets.count;
    lane->span = &skimmer->spans.items[defined - skimmer->batch.first];
    *lane->span = (span_t){.lane = lane, .first = lane->offsets.count};
  }
  const uint8_t *last_window = module->bytes.data + module->bytes.size - WINDOW_SIZE;
  lane->at = module->bytes.data + body.offset;
  lane->body_end = lane->at + body.size;
  lane->window_end = lane->body_end < last_window ? lane->body_end : last_window;
  ws_reader_t reader = reader_of(skimmer, lane);
  read_locals(module, defined, &reader, &lane->spaces);
  lane->limit[WS_OP_LOCAL_GET] = lane->limit[WS_OP_LOCAL_SET] = lane->limit[WS_OP_LOCAL_TEE] =
      digits_of(lane->spaces.sizes[WS_INDEX_LOCAL]);
  lane->at = reader.at;
  return !reader.error;
}

// WS_NONE when all have been taken.
static uint32_t take_body(skimmer_t *skimmer) {
  const ws_body_t *bodies = skimmer->skim->module->bodies.items;
  while (skimmer->next_large < skimmer->batch.end) {
    if (bodies[skimmer->next_large++].size >= LARGE_BODY) return skimmer->next_large - 1;
  }
  while (skimmer->next_small < skimmer->batch.end) {
    if (bodies[skimmer->next_small++].size < LARGE_BODY) return skimmer->next_small - 1;
  }
  return WS_NONE;
}

// Decodes one instruction or starts another body. False when there is nothing more to do.
static bool step_over_other(skimmer_t *skimmer, lane_t *lane) {
  if (lane->at > lane->body_end) skimmer->failed = true;
  if (skimmer->failed) return false;
  if (lane->at < lane->body_end) {
    skimmer->failed = !decode_instruction(skimmer, lane);
    return !skimmer->failed;
  }
  if (lane->span)
    lane->span->end = lane->offsets.count = (size_t)(lane->found - lane->offsets.items);
  lane->span = NULL;
  uint32_t defined = take_body(skimmer);
  if (defined == WS_NONE) return false;
  skimmer->failed = !start_body(skimmer, lane, defined);
  return !skimmer->failed;
}

// `file` is the module's first byte, or NULL if no offsets are wanted.
static ALWAYS_INLINE bool step_over_common(const rules_t *rules, lane_t *lane, const uint8_t *file,
                                           const uint8_t **inout_at) {
  const uint8_t *at = *inout_at;
  if (__builtin_expect(at >= lane->window_end, false)) return false;
  uint64_t window;
  memcpy(&window, at, sizeof window);
  window = le64toh(window);
  size_t opcode = window & 0xff;
  uint64_t ends = (~window & rules->may_end[opcode]) | rules->ends[opcode];
  uint64_t own_bits = ends ^ (ends - 1);
  uint64_t operand = (window ^ rules->flipped[opcode]) & own_bits & rules->tested[opcode];
  if (__builtin_expect(operand >= lane->limit[opcode], false)) return false;
  if (file) {
    *lane->found = (uint32_t)(at - file);
    lane->found += rules->is_outlined[opcode];
  }
  *inout_at = at + (unsigned)__builtin_ctzll(ends) / 8 + 1;
  return true;
}

// `*inout_at` stands in for the lane's own cursor, so that it can stay in a register.
static ALWAYS_INLINE bool step(skimmer_t *skimmer, lane_t *lane, const uint8_t *file,
                               const uint8_t **inout_at) {
  if (step_over_common(&skimmer->rules, lane, file, inout_at)) return true;
  lane->at = *inout_at;
  bool has_more = step_over_other(skimmer, lane);
  *inout_at = lane->at;
  return has_more;
}

static ALWAYS_INLINE void run_lanes(skimmer_t *skimmer, const uint8_t *file) {
  lane_t *lanes = skimmer->lanes;
  const uint8_t *first = lanes[0].at;
  const uint8_t *second = lanes[1].at;
  const uint8_t *third = lanes[2].at;
  const uint8_t *fourth = lanes[3].at;
  while (step(skimmer, &lanes[0], file, &first) && step(skimmer, &lanes[1], file, &second) &&
         step(skimmer, &lanes[2], file, &third) && step(skimmer, &lanes[3], file, &fourth)) {
  }
  lanes[2].at = third;
  lanes[3].at = fourth;
  // No body is left to start. Two lanes go on together, and one that ends makes way for the next.
  lane_t *one = &lanes[0], *other = &lanes[1];
  for (lane_t *next = &lanes[2];; other = next++) {
    bool one_has_more;
    do {
      one_has_more = step(skimmer, one, file, &first);
    } while (one_has_more && step(skimmer, other, file, &second));
    if (!one_has_more) one = other, first = second;
    if (next == lanes + LANE_COUNT) break;
    second = next->at;
  }
  while (step(skimmer, one, file, &first)) continue;
}

// Lanes meet faults in no fixed order, so this decodes the batch again. If it finds none, the
// failure was an allocation's.
static ws_status_t name_first_fault(const skim_t *skim, ws_body_batch_t batch) {
  ws_index_spaces_t spaces = skim->spaces;
  for (uint32_t defined = batch.first; defined < batch.end; defined++) {
    ws_reader_t reader = ws_body_reader(skim->module, defined);
    read_locals(skim->module, defined, &reader, &spaces);
    for (ws_instruction_t unused; ws_read_checked_instruction(&spaces, &reader, &unused);) continue;
    WS_TRY(ws_body_status(skim->module, defined, &reader));
  }
  return ws_out_of_memory();
}

static ws_status_t skim_batch(const void *context, void *scratch, ws_body_batch_t batch) {
  const skim_t *skim = context;
  const uint8_t *file = skim->module->bytes.data;
  skimmer_t *skimmer = scratch;
  WS_TRY(WS_RESERVE(&skimmer->spans, batch.end - batch.first));
  skimmer->skim = skim;
  skimmer->rules = skim->rules;
  skimmer->batch = batch;
  skimmer->next_large = skimmer->next_small = batch.first;
  for (lane_t *lane = skimmer->lanes; lane < skimmer->lanes + LANE_COUNT; lane++) {
    lane->at = lane->window_end = lane->body_end = file;
    lane->offsets.count = 0;
    lane->spaces = skim->spaces;
    memcpy(lane->limit, skim->rules.limit, sizeof lane->limit);
  }
  // Each call is compiled for its own case.
  if (skim->visit && file) {
    run_lanes(skimmer, file);
  } else {
    run_lanes(skimmer, NULL);
  }
  return skimmer->failed ? name_first_fault(skim, batch) : WS_OK;
}

static ws_status_t visit_batch(void *context, void *scratch, ws_body_batch_t batch) {
  const skim_t *skim = context;
  const skimmer_t *skimmer = scratch;
  for (uint32_t i = 0; i < batch.end - batch.first; i++) {
    span_t span = skimmer->spans.items[i];
    const uint32_t *offsets = span.lane->offsets.items + span.first;
    WS_TRY(skim->visit(skim->context, batch.first + i, offsets, span.end - span.first));
  }
  return WS_OK;
}

static void release_skimmer(void *scratch) {
  skimmer_t *skimmer = scratch;
  for (size_t i = 0; i < LANE_COUNT; i++) WS_RELEASE(&skimmer->lanes[i].offsets);
  WS_RELEASE(&skimmer->spans);
}

ws_status_t ws_skim_bodies(const ws_module_t *module, ws_skim_visitor_t *visit, void *context) {
  skim_t skim = {
      .module = module, .spaces = ws_index_spaces_of(module), .visit = visit, .context = context};
  for (unsigned opcode = 0; opcode < 256; opcode++) set_rule(&skim.rules, module, opcode);
  ws_items_t bodies = ws_batch_items(module);
  bodies.batch_size = BATCH_SIZE;
  return ws_run_in_batches(bodies, (ws_batch_job_t){.work = skim_batch,
                                                    .keep = visit ? visit_batch : NULL,
                                                    .release = release_skimmer,
                                                    .scratch_size = sizeof(skimmer_t),
                                                    .context = &skim});
}
