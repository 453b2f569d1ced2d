// mutate_debug MODULE ROUNDS
// Damages the module's DWARF in a fixed series of ways and reads all names and lines each time.
// Fails if that gives an error, several notices, or rows outside their function. Prints how many
// rounds gave a notice.
#include <stdio.h>

#include "support/binary_file.h"
#include "symbols/binary.h"

static uint32_t next_random(uint64_t *state, size_t limit) {
  *state = *state * UINT64_C(6364136223846793005) + 1;
  return (uint32_t)((*state >> 33) % limit);
}

static void count_notice(void *context, const char *message) {
  // Damage can also make a unit look split, which is a notice of its own.
  if (!strstr(message, "inlined calls will be missing")) ++*(size_t *)context;
}

static void mutate(const ws_module_t *module, uint64_t *random, uint8_t *bytes) {
  static const uint8_t extremes[] = {0, 1, 0x7f, 0x80, 0xff};
  const ws_section_t *section;
  do {
    section = &module->sections.items[next_random(random, module->sections.count)];
  } while (!ws_bytes_start_with(section->name, ws_bytes_of(".debug_")) || !section->payload.size);
  for (uint32_t count = 1 + next_random(random, 4); count > 0; count--) {
    uint32_t value = next_random(random, 512);
    size_t at = next_random(random, section->payload.size);
    for (uint32_t run = value < 448 ? 1 : 8; run > 0 && at < section->payload.size; run--) {
      bytes[section->offset + at++] = value < 256 ? (uint8_t)value : extremes[value % 5];
    }
  }
}

static ws_status_t check_functions(const ws_binary_t *binary) {
  for (uint32_t i = 0; i < binary->module.bodies.count; i++) {
    uint32_t function = binary->module.imported_function_count + i;
    ws_body_t body = binary->module.bodies.items[i];
    ws_name_t name;
    ws_line_table_t table;
    WS_TRY(ws_symbols_name(binary->symbols, function, &name));
    WS_TRY(ws_symbols_lines(binary->symbols, function, &table));
    uint32_t least = body.offset;
    for (size_t row = 0; row < table.count; row++) {
      uint32_t offset = table.rows[row].offset;
      if (offset < least || offset >= body.offset + body.size) {
        return ws_error("%s: row at 0x%x is out of place", name.text, offset);
      }
      least = offset + 1;
    }
  }
  return WS_OK;
}

static ws_status_t run_rounds(const ws_binary_t *original, unsigned long rounds) {
  uint64_t random = 1;
  size_t noticed = 0;
  for (unsigned long round = 0; round < rounds; round++) {
    ws_writer_t file = {0};
    ws_write_bytes(&file, original->module.bytes);
    if (file.data) mutate(&original->module, &random, file.data);
    size_t notices = 0;
    ws_binary_t *binary;
    WS_TRY(ws_binary_create("damaged", &file, (ws_notices_t){count_notice, &notices}, &binary));
    ws_status_t status = check_functions(binary);
    ws_binary_destroy(binary);
    if (!status && notices > 1) status = ws_error("%zu notices", notices);
    WS_TRY(ws_status_prefix(status, "round %lu", round));
    noticed += notices;
  }
  printf("%zu\n", noticed);
  return WS_OK;
}

int main(int count, char **arguments) {
  if (count != 3) return 2;
  ws_binary_t *original;
  ws_status_t status = load_binary(arguments[1], (ws_notices_t){0}, &original);
  if (!status) status = run_rounds(original, strtoul(arguments[2], NULL, 10));
  ws_binary_destroy(original);
  if (!status) return 0;
  fprintf(stderr, "%s\n", wasmscope_status_message(status));
  wasmscope_status_destroy(status);
  return 1;
}
