#include "symbols/source_map_fit.h"

#include "wasm/body.h"
#include "wasm/instruction.h"

// In another build about half of all offsets miss an instruction's start. In the right one a few
// can, where the map was made from the DWARF of optimised code.
enum { SAMPLED_FUNCTIONS = 512, ROWS_PER_TOLERATED_MISS = 16 };

typedef struct tally_t {
  size_t rows;
  size_t misses;
} tally_t;

static void tally_body(const ws_source_rows_t *rows, const ws_module_t *module, uint32_t defined,
                       tally_t *tally) {
  ws_reader_t reader = ws_body_reader(module, defined);
  ws_read_locals(&reader);
  size_t next = ws_source_rows_before(rows, (uint32_t)ws_reader_offset(&reader));
  for (ws_instruction_t instruction; ws_read_instruction(&reader, &instruction);) {
    uint32_t end = instruction.offset + instruction.size;
    for (; next < rows->count && rows->items[next].offset < end; next++) {
      tally->rows++;
      tally->misses += rows->items[next].offset != instruction.offset;
    }
  }
}

ws_status_t ws_source_map_check_fit(const ws_source_rows_t *rows, const ws_module_t *module) {
  const ws_section_t *code = ws_module_section(module, WS_SECTION_CODE);
  for (size_t i = 0; i < rows->count; i++) {
    ws_source_row_t row = rows->items[i];
    bool in_code =
        code && row.offset >= code->offset && row.offset - code->offset <= code->payload.size;
    if (row.file != WS_NONE && !in_code) {
      return ws_error("it does not fit the module (offset 0x%x is outside the code)", row.offset);
    }
  }
  tally_t tally = {0};
  size_t step = module->bodies.count / SAMPLED_FUNCTIONS + 1;
  for (size_t i = 0; i < module->bodies.count; i += step) {
    tally_body(rows, module, (uint32_t)i, &tally);
  }
  if (tally.misses <= tally.rows / ROWS_PER_TOLERATED_MISS) return WS_OK;
  return ws_error("it does not fit the module (%zu of %zu offsets are inside an instruction)",
                  tally.misses, tally.rows);
}
