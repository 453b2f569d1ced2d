#include "symbols/debug_only.h"

#include "symbols/dwarf/units.h"
#include "symbols/linked_file.h"

bool ws_is_debug_only(const ws_binary_t *binary) {
  return binary->module.function_types.count == 0 &&
         ws_module_custom_section(&binary->module, ".debug_info");
}

static bool fits(const ws_module_t *debug, const ws_module_t *code) {
  ws_positions_t positions = {0};
  ws_dwarf_t dwarf = {0};
  ws_status_t status = ws_check_same_build(code, debug);
  if (!status) status = ws_dwarf_open(code, debug, &positions, &dwarf);
  bool describes_code = !status && dwarf.describes_code;
  wasmscope_status_destroy(status);
  ws_dwarf_close(&dwarf);
  ws_positions_release(&positions);
  return describes_code;
}

static bool is_dwarf(const ws_section_t *section) {
  return ws_bytes_start_with(section->name, ws_bytes_of(".debug_"));
}

static void write_section(ws_writer_t *file, const ws_module_t *module,
                          const ws_section_t *section) {
  size_t size = section->offset - section->start + section->payload.size;
  ws_write_bytes(file, (ws_bytes_t){module->bytes.data + section->start, size});
}

// Of two sections with one name, the first counts.
static void write_both(ws_writer_t *file, const ws_module_t *code, const ws_module_t *debug) {
  ws_write_bytes(file, (ws_bytes_t){code->bytes.data, code->sections.items[0].start});
  for (size_t i = 0; i < code->sections.count; i++) {
    if (!is_dwarf(&code->sections.items[i])) write_section(file, code, &code->sections.items[i]);
  }
  for (size_t i = 0; i < debug->sections.count; i++) {
    const ws_section_t *section = &debug->sections.items[i];
    if (section->id == WS_SECTION_CUSTOM) write_section(file, debug, section);
  }
}

bool ws_complete_debug_only(ws_binary_t *debug, const ws_binary_t *stripped) {
  if (!ws_is_debug_only(debug) || !fits(&debug->module, &stripped->module)) return false;
  ws_writer_t file = {0};
  write_both(&file, &stripped->module, &debug->module);
  ws_module_t module;
  ws_status_t status = ws_writer_status(&file);
  if (!status) status = ws_module_read(ws_writer_bytes(&file), &module);
  if (status) {
    wasmscope_status_destroy(status);
    ws_writer_release(&file);
    return false;
  }
  // The symbols can stay: without functions, they have had nothing to read.
  ws_module_release(&debug->module);
  ws_writer_release(&debug->file);
  debug->module = module;
  debug->file = file;
  debug->hash = ws_hash(file.data, file.size);
  debug->code_hash = stripped->code_hash;
  debug->split_hash = 0;
  return true;
}

void ws_pair_debug_only(ws_binaries_t binaries) {
  for (size_t i = 0; i < binaries.count; i++) {
    for (size_t other = 0; other < binaries.count && ws_is_debug_only(binaries.items[i]); other++) {
      ws_complete_debug_only(binaries.items[i], binaries.items[other]);
    }
  }
}
