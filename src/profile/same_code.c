#include "profile/same_code.h"

#include "symbols/debug_only.h"

ws_profile_module_t ws_profile_module_of(const ws_binary_t *binary) {
  return (ws_profile_module_t){.name = binary->name,
                               .path = binary->path,
                               .hash = binary->hash,
                               .code_hash = binary->code_hash,
                               .code_offset = binary->module.code_offset,
                               .imported_function_count = binary->module.imported_function_count,
                               .defined_function_count = (uint32_t)binary->module.bodies.count};
}

bool ws_has_same_code(const ws_profile_module_t *module, const ws_binary_t *candidate) {
  return module->code_hash == candidate->code_hash &&
         module->imported_function_count == candidate->module.imported_function_count &&
         module->defined_function_count == candidate->module.bodies.count;
}

ws_binary_t *ws_find_same_code(ws_binaries_t candidates, const ws_binary_t *binary) {
  ws_profile_module_t module = ws_profile_module_of(binary);
  for (size_t i = 0; i < candidates.count; i++) {
    ws_binary_t *candidate = candidates.items[i];
    if (ws_has_same_code(&module, candidate) || ws_complete_debug_only(candidate, binary))
      return candidate;
  }
  return NULL;
}
