#include "symbols/source_map.h"

#include "wasm/body.h"
#include "wasm/instruction.h"

// In another build about half of all offsets miss an instruction's start. In the right one a few
// can, where the map was made from the DWARF of optimised code.
enum { FEW = 3, ROWS_PER_MISS_IN_MAP = 16, ROWS_PER_MISS_IN_FUNCTION = 4 };

typedef struct tally_t {
  size_t rows;
  size_t misses;
} tally_t;

static bool is_unfit(tally_t tally, size_t rows_per_miss) {
  return tally.misses > FEW ? tally.misses > tally.rows / rows_per_miss
                            : tally.misses * 2 > tally.rows;
}

static tally_t tally_body(const ws_source_rows_t *rows, const ws_module_t *module,
                          uint32_t defined) {
  tally_t tally = {0};
  ws_reader_t reader = ws_body_reader(module, defined);
  ws_read_locals(&reader);
  size_t next = ws_source_rows_before(rows, (uint32_t)ws_reader_offset(&reader));
  for (ws_instruction_t instruction; ws_read_instruction(&reader, &instruction);) {
    uint32_t end = instruction.offset + instruction.size;
    for (; next < rows->count && rows->items[next].offset < end; next++) {
      tally.rows++;
      tally.misses += rows->items[next].offset != instruction.offset;
    }
  }
  return tally;
}

static size_t count_outside(const ws_source_rows_t *rows, const ws_module_t *module) {
  const ws_section_t *code = ws_module_section(module, WS_SECTION_CODE);
  size_t count = 0;
  for (size_t i = 0; i < rows->count; i++) {
    ws_source_row_t row = rows->items[i];
    bool in_code =
        code && row.offset >= code->offset && row.offset - code->offset <= code->payload.size;
    count += row.file != WS_NONE && !in_code;
  }
  return count;
}

ws_status_t ws_source_map_check_fit(ws_source_map_t *map, const ws_module_t *module) {
  ws_source_rows_t *rows = &map->rows;
  size_t outside = count_outside(rows, module);
  tally_t all = {outside, outside};
  for (uint32_t i = 0; i < module->bodies.count; i++) {
    ws_body_t body = module->bodies.items[i];
    size_t first = ws_source_rows_before(rows, body.offset);
    size_t end = ws_source_rows_before(rows, body.offset + body.size);
    if (first == end) continue;
    tally_t tally = tally_body(rows, module, i);
    all.rows += tally.rows;
    all.misses += tally.misses;
    if (!is_unfit(tally, ROWS_PER_MISS_IN_FUNCTION)) continue;
    map->unfit_functions++;
    for (size_t row = first; row < end; row++) rows->items[row].file = WS_NONE;
  }
  map->is_unchecked = rows->count > 0 && all.rows - all.misses <= FEW;
  if (!is_unfit(all, ROWS_PER_MISS_IN_MAP)) return WS_OK;
  return ws_error("it does not fit the module (%zu of %zu offsets are %sinside an instruction)",
                  all.misses, all.rows, outside ? "outside the code or " : "");
}
