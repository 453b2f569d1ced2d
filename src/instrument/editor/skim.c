// Each step takes eight bytes as one number, and finds the instruction's end in it without a
// branch. A step must wait for the one before, so several bodies take turns.
#include "instrument/editor/skim.h"

#include <endian.h>
#include <pthread.h>
#include <sched.h>

#include "wasm/opcodes.h"

enum { LANE_COUNT = 4, WINDOW_SIZE = 8, THREAD_LIMIT = 4, BYTES_WORTH_A_THREAD = 2 << 20 };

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
} rules_t;

typedef struct lane_t {
  const uint8_t *at;
  const uint8_t *window_end;  // Below this, a whole window lies within the file.
  const uint8_t *body_end;
} lane_t;

// One thread's share of the bodies.
typedef struct skimmer_t {
  const rules_t *rules;
  const ws_module_t *module;
  ws_skim_decoder_t decoder;
  size_t next_body;
  size_t body_limit;
  bool failed;
} skimmer_t;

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
      if (opcode == WS_OP_GLOBAL_GET || opcode == WS_OP_GLOBAL_SET) {
        tested |= DIGITS;
        limit = digits_of(module->global_count);
      } else if (opcode < WS_OP_LOCAL_GET || opcode > WS_OP_LOCAL_TEE) {
        limit = 0;
      }
      break;
    case WS_IMMEDIATE_BLOCK:
      tested |= 0xff << 8;
      rules->flipped[opcode] = WS_TYPE_EMPTY << 8;
      break;
    case WS_IMMEDIATE_MEMARG:  // Common if it is an alignment and an offset in the first memory.
      may_end = TOP_BITS_FROM_BYTE(2);
      tested |= 0xc0 << 8;
      limit = module->memories.count > 0;
      break;
    default:
      limit = 0;
  }
  rules->ends[opcode] = ends;
  rules->may_end[opcode] = may_end;
  rules->tested[opcode] = tested;
  rules->limit[opcode] = limit;
}

static inline bool step_over_common(const rules_t *rules, const uint8_t **inout_at,
                                    const uint8_t *window_end) {
  const uint8_t *at = *inout_at;
  if (__builtin_expect(at >= window_end, false)) return false;
  uint64_t window;
  memcpy(&window, at, sizeof window);
  window = le64toh(window);
  size_t opcode = window & 0xff;
  uint64_t ends = (~window & rules->may_end[opcode]) | rules->ends[opcode];
  uint64_t own_bits = ends ^ (ends - 1);
  uint64_t operand = (window ^ rules->flipped[opcode]) & own_bits & rules->tested[opcode];
  if (__builtin_expect(operand >= rules->limit[opcode], false)) return false;
  *inout_at = at + (unsigned)__builtin_ctzll(ends) / 8 + 1;
  return true;
}

static void decode(skimmer_t *skimmer, lane_t *lane, void (*read)(const void *, ws_reader_t *)) {
  ws_reader_t reader = {.start = lane->at, .at = lane->at, .end = lane->body_end};
  read(skimmer->decoder.context, &reader);
  lane->at = reader.at;
  if (reader.error) skimmer->failed = true;
}

// Decodes one instruction or starts another body. False when there is nothing more to do.
static bool step_over_other(skimmer_t *skimmer, lane_t *lane) {
  const ws_module_t *module = skimmer->module;
  if (lane->at > lane->body_end) skimmer->failed = true;
  if (skimmer->failed) return false;
  if (lane->at < lane->body_end) {
    decode(skimmer, lane, skimmer->decoder.read_instruction);
    return true;
  }
  if (skimmer->next_body == skimmer->body_limit) return false;
  ws_body_t body = module->bodies.items[skimmer->next_body++];
  const uint8_t *last_window = module->bytes.data + module->bytes.size - WINDOW_SIZE;
  lane->at = module->bytes.data + body.offset;
  lane->body_end = lane->at + body.size;
  lane->window_end = lane->body_end < last_window ? lane->body_end : last_window;
  decode(skimmer, lane, skimmer->decoder.read_locals);
  return true;
}

// `*inout_at` stands in for the lane's own cursor, so that it can stay in a register.
static inline bool step(skimmer_t *skimmer, const rules_t *rules, lane_t *lane,
                        const uint8_t **inout_at) {
  if (step_over_common(rules, inout_at, lane->window_end)) return true;
  lane->at = *inout_at;
  bool has_more = step_over_other(skimmer, lane);
  *inout_at = lane->at;
  return has_more;
}

static void *skim_share(void *share) {
  // A copy, because the shares lie in one cache line.
  skimmer_t skimmer = *(skimmer_t *)share;
  const rules_t *rules = skimmer.rules;
  const uint8_t *none = skimmer.module->bytes.data;
  lane_t lanes[LANE_COUNT];
  for (size_t i = 0; i < LANE_COUNT; i++) lanes[i] = (lane_t){none, none, none};

  const uint8_t *first = none;
  const uint8_t *second = none;
  const uint8_t *third = none;
  const uint8_t *fourth = none;
  while (step(&skimmer, rules, &lanes[0], &first) && step(&skimmer, rules, &lanes[1], &second) &&
         step(&skimmer, rules, &lanes[2], &third) && step(&skimmer, rules, &lanes[3], &fourth)) {
  }
  const uint8_t *cursors[LANE_COUNT] = {first, second, third, fourth};
  for (size_t i = 0; i < LANE_COUNT; i++) {
    while (step(&skimmer, rules, &lanes[i], &cursors[i])) continue;
  }
  *(skimmer_t *)share = skimmer;
  return NULL;
}

static size_t count_shares(size_t code_size) {
  size_t count = 1 + code_size / BYTES_WORTH_A_THREAD;
  cpu_set_t allowed;
  size_t processors =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
  if (count > processors) count = processors;
  return count < THREAD_LIMIT ? count : THREAD_LIMIT;
}

static bool skim_shares(skimmer_t *shares, size_t count) {
  pthread_t threads[THREAD_LIMIT];
  size_t started = 0;
  while (started + 1 < count &&
         pthread_create(&threads[started], NULL, skim_share, &shares[started]) == 0) {
    started++;
  }
  for (size_t i = started; i < count; i++) skim_share(&shares[i]);
  for (size_t i = 0; i < started; i++) pthread_join(threads[i], NULL);
  for (size_t i = 0; i < count; i++) {
    if (shares[i].failed) return false;
  }
  return true;
}

bool ws_skim_bodies(const ws_module_t *module, ws_skim_decoder_t decoder) {
  const ws_section_t *code = ws_module_section(module, WS_SECTION_CODE);
  if (!code) return true;
  rules_t rules = {0};
  for (unsigned opcode = 0; opcode < 256; opcode++) set_rule(&rules, module, opcode);

  skimmer_t shares[THREAD_LIMIT];
  size_t count = count_shares(code->payload.size);
  size_t body = 0;
  for (size_t i = 0; i < count; i++) {
    size_t first = body;
    uint64_t end = code->offset + (uint64_t)code->payload.size * (i + 1) / count;
    while (body < module->bodies.count && module->bodies.items[body].offset < end) body++;
    shares[i] = (skimmer_t){&rules, module, decoder, first, body, false};
  }
  return skim_shares(shares, count);
}
