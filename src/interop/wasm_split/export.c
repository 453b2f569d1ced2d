#include "interop/wasm_split/export.h"

#include "base/writer.h"

static ws_status_t check(const ws_profile_t *profile) {
  if (!profile->executions.method) {
    return ws_error(
        "a wasm-split profile must list every function that ran, and this profile has no counts; "
        "record with --count order");
  }
  if (profile->modules.count != 1) {
    return ws_error("a wasm-split profile is about one module, and this profile has %zu",
                    profile->modules.count);
  }
  if (profile->modules.items[0].split_hash == 0) {
    return ws_error(
        "the profile lacks wasm-split's hash of %s; add --module with the very file that was "
        "profiled",
        profile->modules.items[0].name);
  }
  return WS_OK;
}

ws_status_t ws_export_wasm_split(const ws_profile_t *profile, FILE *stream) {
  WS_TRY(check(profile));
  const ws_profile_module_t *module = &profile->modules.items[0];
  ws_writer_t file = {0};
  ws_write_fixed(&file, module->split_hash, sizeof(uint64_t));
  ws_status_t status = WS_OK;
  for (uint32_t i = 0; !status && i < module->defined_function_count; i++) {
    uint32_t index = module->imported_function_count + i;
    uint32_t id = ws_profile_find_function(profile, 0, index);
    if (id == WS_NONE) {
      status = ws_error("the profile is cut off: it does not say whether function %u ran", index);
    } else {
      ws_write_fixed(&file, profile->functions.items[id].counts.first_call, sizeof(uint32_t));
    }
  }
  if (!status) status = ws_writer_status(&file);
  if (!status) fwrite(file.data, 1, file.size, stream);
  ws_writer_release(&file);
  return status;
}
