#include "host/node/addon/wasm_code.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/status.h"
#include "host/node/addon/peek.h"

enum {
  STACK_WORDS = 192,
  CODE_WORDS = 12,
  MODULE_WORDS = 48,
  LARGEST_TABLE = 1 << 26,
  LARGEST_MODULE = 1 << 30,
};

// A WasmCode starts with its NativeModule and the address of its machine code. Further on are a
// pointer to its tables, and these sizes.
enum { CODE_SIZE, RELOCATIONS_SIZE, POSITIONS_SIZE, CALLS_SIZE, MORE_SIZES };

typedef struct layout_t {
  unsigned protected_size;  // Its place among the sizes. The function's index is next.
  unsigned offset_shift;    // The flags in the low bits of a position's distance.
  unsigned call_size;       // Of a row of inlined calls: the callee first, its position last.
} layout_t;

static const layout_t layouts[] = {
    {MORE_SIZES + 1, 1, 13}, {MORE_SIZES + 1, 0, 13}, {MORE_SIZES, 0, 13}, {MORE_SIZES, 0, 12}};

static ws_log_place_t place_of(uint64_t position) {
  return (ws_log_place_t){.call = (uint32_t)(position >> 31 & 0xffff),
                          .offset = (uint32_t)(position >> 1 & 0x3fffffff) - 1};
}

static bool read_zigzag(ws_bytes_t *rest, int64_t *out_value) {
  uint64_t bits = 0;
  for (unsigned shift = 0; shift < 64 && rest->size > 0; shift += 7) {
    uint8_t byte = *rest->data++;
    rest->size--;
    bits |= (uint64_t)(byte & 0x7f) << shift;
    *out_value = (int64_t)(bits >> 1 ^ (0 - (bits & 1)));
    if (byte < 0x80) return true;
  }
  return false;
}

// Each entry is two differences from the one before.
static bool match_positions(ws_bytes_t table, const layout_t *layout, ws_wasm_code_t *code) {
  uint64_t native_offset = UINT64_MAX, position = 0;
  for (uint32_t i = 0; i < code->position_count; i++) {
    int64_t distance, change;
    if (!read_zigzag(&table, &distance) || !read_zigzag(&table, &change)) return false;
    native_offset += (uint64_t)(distance < 0 ? ~distance : distance) >> layout->offset_shift;
    position += (uint64_t)change;
    ws_log_position_t *told = &code->positions[i];
    ws_log_place_t place = place_of(position);
    if (native_offset != told->native_offset || place.offset != told->place.offset) return false;
    if (place.call > code->call_count) return false;
    told->place = place;
  }
  return table.size == 0;
}

static bool read_calls(const uint8_t *table, const layout_t *layout, ws_wasm_code_t *code) {
  free(code->calls);
  code->calls = calloc(code->call_count + 1, sizeof *code->calls);
  if (!code->calls) return false;
  for (uint32_t i = 0; i < code->call_count; i++, table += layout->call_size) {
    uint64_t position;
    memcpy(&code->calls[i].callee, table, sizeof(uint32_t));
    memcpy(&position, table + layout->call_size - sizeof position, sizeof position);
    code->calls[i].place = place_of(position);
    if (code->calls[i].place.call > i) return false;
  }
  return true;
}

// The tables lie in a row: protected instructions, relocations, positions, inlined calls.
static bool try_layout(uint64_t tables, const uint32_t *sizes, const layout_t *layout,
                       ws_wasm_code_t *code) {
  uint64_t size = (uint64_t)sizes[POSITIONS_SIZE] + sizes[CALLS_SIZE];
  if (size > LARGEST_TABLE || sizes[CALLS_SIZE] % layout->call_size != 0) return false;
  code->call_count = sizes[CALLS_SIZE] / layout->call_size;
  code->function = sizes[layout->protected_size + 1];
  if (code->named_function != WS_NONE && code->function != code->named_function) return false;
  code->accesses = tables;
  code->accesses_size = sizes[layout->protected_size];
  if (code->accesses_size > LARGEST_TABLE) return false;
  uint8_t *copy = malloc(size + 1);
  bool fits =
      copy &&
      ws_peek(tables + sizes[layout->protected_size] + sizes[RELOCATIONS_SIZE], copy, size) &&
      match_positions((ws_bytes_t){copy, sizes[POSITIONS_SIZE]}, layout, code) &&
      read_calls(copy + sizes[POSITIONS_SIZE], layout, code);
  free(copy);
  return fits;
}

// A small function may fit several layouts, so those that fit decide only if they agree. One that
// failed where another did not is never tried again.
static bool try_layouts(uint64_t tables, const uint32_t *sizes, ws_wasm_code_t *code) {
  static unsigned ruled_out;
  unsigned failed = ruled_out;
  const layout_t *chosen = NULL;
  uint32_t function = 0, call_count = 0;
  for (unsigned i = 0; i < WS_COUNT_OF(layouts); i++) {
    if (ruled_out >> i & 1) continue;
    if (!try_layout(tables, sizes, &layouts[i], code)) {
      failed |= 1U << i;
      continue;
    }
    if (chosen && (function != code->function || call_count != code->call_count)) return false;
    chosen = &layouts[i];
    function = code->function;
    call_count = code->call_count;
  }
  if (chosen && code->named_function != WS_NONE) ruled_out = failed;
  return chosen && try_layout(tables, sizes, chosen, code);
}

static bool read_tables(const uint64_t *words, ws_wasm_code_t *code) {
  uint32_t sizes[8];
  for (size_t at = 3; at * sizeof *words + sizeof sizes <= CODE_WORDS * sizeof *words; at++) {
    memcpy(sizes, &words[at], sizeof sizes);
    if (sizes[CODE_SIZE] == code->size && try_layouts(words[at - 1], sizes, code)) return true;
  }
  return false;
}

// A word of the NativeModule points to the address and the size of the module's bytes.
static bool leads_to_bytes(uint64_t word, ws_wasm_code_t *code) {
  static const uint8_t magic[] = {0, 'a', 's', 'm', 1, 0, 0, 0};
  uint64_t vector[2];
  uint8_t start[sizeof magic];
  if (!ws_may_be_pointer(word) || !ws_peek(word, vector, sizeof vector)) return false;
  if (vector[1] <= sizeof magic || vector[1] > LARGEST_MODULE) return false;
  if (!ws_peek(vector[0], start, sizeof start) || memcmp(start, magic, sizeof magic) != 0) {
    return false;
  }
  code->module_address = vector[0];
  code->module_size = vector[1];
  return true;
}

static bool find_module(uint64_t native_module, ws_wasm_code_t *code) {
  static size_t place = SIZE_MAX;  // The same in every module, once it is known.
  uint64_t words[MODULE_WORDS];
  if (!ws_may_be_pointer(native_module) || !ws_peek(native_module, words, sizeof words)) {
    return false;
  }
  if (place != SIZE_MAX) return leads_to_bytes(words[place], code);
  for (size_t i = 0; i < MODULE_WORDS; i++) {
    if (!leads_to_bytes(words[i], code)) continue;
    place = i;
    return true;
  }
  return false;
}

static bool try_word(uint64_t word, ws_wasm_code_t *code) {
  uint64_t words[CODE_WORDS];
  if (!ws_may_be_pointer(word) || !ws_peek(word, words, sizeof words)) return false;
  if (words[1] != code->start || !find_module(words[0], code)) return false;
  code->is_proved = read_tables(words, code);
  return true;
}

void ws_wasm_code_read(ws_wasm_code_t *inout_code) {
  static size_t last_place;
  uint64_t stack[STACK_WORDS];
  if (!ws_peek((uintptr_t)__builtin_frame_address(0), stack, sizeof stack)) return;
  for (size_t i = 0; i < STACK_WORDS; i++) {
    size_t place = (last_place + i) % STACK_WORDS;
    if (!try_word(stack[place], inout_code)) continue;
    last_place = place;
    return;
  }
}
