#include "host/wasmtime/embedded/guest/image.h"

#include <unistd.h>

#include "host/wasmtime/code/mapped_image.h"
#include "host/wasmtime/code/match.h"
#include "sample/machine.h"
#include "sample/proc.h"

#define TEXT_OF(number) #number
#define EXPANDED_TEXT_OF(number) TEXT_OF(number)
#define MAJOR_VERSION EXPANDED_TEXT_OF(WASMTIME_VERSION_MAJOR)

static ws_status_t read_image(ws_bytes_t elf, ws_image_t *out_image) {
  WS_TRY(ws_image_read(elf, out_image));
  if (ws_bytes_are(out_image->version, MAJOR_VERSION)) return WS_OK;
  ws_image_release(out_image);
  return ws_error("the Wasmtime library is version %.*s, but this build needs " MAJOR_VERSION,
                  WS_BYTES_ARGUMENTS(out_image->version));
}

ws_status_t ws_module_image(const ws_guest_module_t *module, const ws_module_t *original,
                            ws_image_t *out_image) {
  void *start = NULL;
  void *end = NULL;
  wasmtime_module_image_range(module->compiled, &start, &end);
  WS_TRY(read_image((ws_bytes_t){start, (size_t)((char *)end - (char *)start)}, out_image));
  for (size_t i = 0; i < out_image->codes.count; i++) {
    ws_code_t *code = &out_image->codes.items[i];
    uint32_t defined = code->index - original->imported_function_count;
    if (code->kind != WS_CODE_FUNCTION || defined >= module->hook.shifts.count) continue;
    code->module_start = module->hook.shifts.items[defined];
  }
  return WS_OK;
}

ws_status_t ws_component_image(ws_bytes_t elf, const ws_program_t *program, ws_image_t *out_image) {
  WS_VECTOR(ws_binary_t *) modules = {0};
  WS_TRY(WS_RESIZE(&modules, program->modules.count));
  for (size_t i = 0; i < modules.count; i++) modules.items[i] = program->modules.items[i].binary;
  ws_status_t status = read_image(elf, out_image);
  if (!status && !ws_image_bind(out_image, (ws_binaries_t){modules.items, modules.count}, NULL)) {
    ws_image_release(out_image);
    status = ws_error("Wasmtime's compiled code does not fit the component's core modules");
  }
  WS_RELEASE(&modules);
  return status;
}

// Loading the image from a file would make it easier to find, but perf would then ignore the map
// for it.
ws_status_t ws_find_component_elf(ws_bytes_t *out_elf) {
  ws_process_t process = {.id = getpid()};
  ws_writer_t maps = {0};
  char *rest = ws_proc_read(process.id, "maps", &maps);
  *out_elf = (ws_bytes_t){0};
  for (ws_mapping_t mapping; out_elf->size == 0 && ws_proc_next_mapping(&rest, &mapping);) {
    ws_mapped_image_t found = ws_find_mapped_image(&process, mapping.start);
    *out_elf = (ws_bytes_t){ws_memory_at(found.address), found.size};
  }
  ws_writer_release(&maps);
  return out_elf->size ? WS_OK : ws_error("cannot find the code that Wasmtime compiled for it");
}
