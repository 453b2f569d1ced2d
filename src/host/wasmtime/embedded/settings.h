// The keys of -W, as `wasmtime run` has them.
#ifndef WS_HOST_WASMTIME_EMBEDDED_SETTINGS_H
#define WS_HOST_WASMTIME_EMBEDDED_SETTINGS_H

#include "base/writer.h"

struct wasm_config_t;

enum { WS_SETTING_LIMIT = 40 };

// Zeroed, it holds Wasmtime's defaults.
typedef struct ws_settings_t {
  bool given[WS_SETTING_LIMIT];
  uint64_t values[WS_SETTING_LIMIT];  // 0 or 1 for a switch, nanoseconds for a duration.
} ws_settings_t;

// `text` is KEY[=VALUE], or several with commas.
WS_MUST_USE ws_status_t ws_settings_parse(ws_settings_t *settings, const char *text);

bool ws_setting_given(const ws_settings_t *settings, const char *key);
uint64_t ws_setting(const ws_settings_t *settings, const char *key, uint64_t fallback);

// The native stack that the guest's thread needs.
size_t ws_settings_stack_size(const ws_settings_t *settings);

void ws_settings_configure(const ws_settings_t *settings, struct wasm_config_t *config);

// Equal for settings that give the same compiled code.
uint64_t ws_settings_code_hash(const ws_settings_t *settings);

// One line for each key.
void ws_settings_write_keys(ws_writer_t *writer);

#endif
