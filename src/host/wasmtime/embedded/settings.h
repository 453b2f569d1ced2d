// The keys of -W, -O, -C and -S, as `wasmtime run` has them. A group is such an option's letter.
#ifndef WS_HOST_WASMTIME_EMBEDDED_SETTINGS_H
#define WS_HOST_WASMTIME_EMBEDDED_SETTINGS_H

#include "base/writer.h"

struct wasm_config_t;

enum { WS_SETTING_LIMIT = 160, WS_CRANELIFT_FLAGS_LIMIT = 4096 };

// Zeroed, it holds Wasmtime's defaults.
typedef struct ws_settings_t {
  bool given[WS_SETTING_LIMIT];
  uint64_t values[WS_SETTING_LIMIT];     // 0 or 1 for a switch, nanoseconds for a duration.
  char flags[WS_CRANELIFT_FLAGS_LIMIT];  // Cranelift's: a name and a value, each with its NUL.
  size_t flags_size;
} ws_settings_t;

// `text` is KEY[=VALUE], or several with commas.
WS_MUST_USE ws_status_t ws_settings_parse(ws_settings_t *settings, char group, const char *text);

// Parsing takes all of the command's keys. This fails for one that the library cannot honour.
WS_MUST_USE ws_status_t ws_settings_check_keys(const ws_settings_t *settings);

// Whether any key is given that could keep Wasmtime from making an engine.
bool ws_settings_reach_engine(const ws_settings_t *settings);

// These two are for keys that the library can honour.
bool ws_setting_given(const ws_settings_t *settings, const char *key);
uint64_t ws_setting(const ws_settings_t *settings, const char *key, uint64_t fallback);

// For a guest that counts, whose frames are larger: makes room for the calls that fit without.
void ws_settings_widen_stack(ws_settings_t *settings);

// The native stack that the guest's thread needs.
size_t ws_settings_stack_size(const ws_settings_t *settings);

void ws_settings_configure(const ws_settings_t *settings, struct wasm_config_t *config);

// Equal for settings that give the same compiled code.
uint64_t ws_settings_code_hash(const ws_settings_t *settings);

// One line for each key that it can honour.
void ws_settings_write_keys(char group, ws_writer_t *writer);

#endif
