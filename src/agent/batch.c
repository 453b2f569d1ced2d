#include "agent/batch.h"

#include <limits.h>
#include "base/versioned.h"

#define CODE_SIZE_LIMIT ((size_t)INT32_MAX)

typedef struct place_t {
  uintptr_t address;
  wasmscope_code_t *code;
} place_t;

// The array's stride is the caller's size of the struct.
static ws_status_t copy_codes(ws_code_batch_t *batch, const wasmscope_code_module_t *module) {
  WS_TRY(WS_RESERVE(&batch->codes, module->code_count));
  const uint8_t *given = (const uint8_t *)module->codes;
  for (size_t i = 0; i < module->code_count; i++) {
    wasmscope_code_t code = {0};
    WS_TRY(ws_copy_versioned(given, "wasmscope_code_t", &code, sizeof code));
    if (!code.name || !*code.name) return ws_error("piece %zu of the code has no name", i);
    if (!code.address) return ws_error("piece %zu of the code has no address", i);
    WS_TRY(WS_PUSH(&batch->codes, code));
    given += code.size;
  }
  return WS_OK;
}

// A radix sort, so that the cost is linear. `spare` is as long as `places`. Gives whichever of the
// two holds the result.
static place_t *sort_places(place_t *places, place_t *spare, size_t count) {
  uintptr_t differing = 0;
  for (size_t i = 0; i < count; i++) differing |= places[i].address ^ places[0].address;
  for (unsigned shift = 0; shift < CHAR_BIT * sizeof differing; shift += CHAR_BIT) {
    if ((uint8_t)(differing >> shift) == 0) continue;
    size_t starts[UINT8_MAX + 2] = {0};
    for (size_t i = 0; i < count; i++) starts[(uint8_t)(places[i].address >> shift) + 1]++;
    for (size_t digit = 0; digit < UINT8_MAX; digit++) starts[digit + 1] += starts[digit];
    for (size_t i = 0; i < count; i++) {
      spare[starts[(uint8_t)(places[i].address >> shift)]++] = places[i];
    }
    place_t *sorted = spare;
    spare = places;
    places = sorted;
  }
  return places;
}

// A piece without a size reaches to the next higher address, or to `end` if that comes first.
static void measure_gaps(const place_t *sorted, size_t count, uintptr_t end) {
  uintptr_t next = end;
  for (size_t i = count; i-- > 0;) {
    uintptr_t above = i + 1 < count ? sorted[i + 1].address : 0;
    if (above > sorted[i].address && (!end || above < end)) next = above;
    if (sorted[i].code->code_size) continue;
    if (next > sorted[i].address) sorted[i].code->code_size = next - sorted[i].address;
  }
}

static ws_status_t fill_sizes(wasmscope_code_t *codes, size_t count, uintptr_t end) {
  size_t first_missing = 0;
  while (first_missing < count && codes[first_missing].code_size) first_missing++;
  if (first_missing == count) return WS_OK;
  place_t *places = calloc(count, 2 * sizeof *places);
  if (!places) return ws_out_of_memory();
  for (size_t i = 0; i < count; i++) places[i] = (place_t){(uintptr_t)codes[i].address, &codes[i]};
  measure_gaps(sort_places(places, places + count, count), count, end);
  free(places);
  return WS_OK;
}

// What is wrong with it, or NULL.
static const char *fault_of(const wasmscope_code_t *code) {
  if (code->code_size == 0) return "has no size, and no end above it";
  if (code->code_size > CODE_SIZE_LIMIT) return "is 2 GiB or larger";
  if (code->line_count && !code->lines) return "has a count of lines but no lines";
  for (size_t i = 0; i < code->line_count; i++) {
    const wasmscope_line_t *line = &code->lines[i];
    if (line->offset >= code->code_size) return "has a line beyond its end";
    if (i > 0 && line->offset <= line[-1].offset) return "has lines whose offsets do not rise";
    if (line->line && (!line->file || !*line->file)) return "has a line without a file";
  }
  return NULL;
}

ws_status_t ws_batch_fill(ws_code_batch_t *batch, const wasmscope_code_module_t *module) {
  WS_TRY(copy_codes(batch, module));
  WS_TRY(fill_sizes(batch->codes.items, batch->codes.count, (uintptr_t)module->end));
  for (size_t i = 0; i < batch->codes.count; i++) {
    const char *fault = fault_of(&batch->codes.items[i]);
    if (fault) return ws_error("piece %zu of the code %s", i, fault);
  }
  return WS_OK;
}

void ws_write_full_label(ws_writer_t *writer, const char *module_name, const char *name) {
  if (module_name) {
    ws_write_printable(writer, module_name);
    ws_write_bytes(writer, ws_bytes_of("::"));
  }
  ws_write_printable(writer, name);
}

const char *ws_first_file(const wasmscope_code_t *code) {
  for (size_t i = 0; i < code->line_count; i++) {
    if (code->lines[i].line) return code->lines[i].file;
  }
  return NULL;
}
