// The samples that V8's profiler took of any number of threads.
#ifndef WS_INTEROP_V8_DATA_H
#define WS_INTEROP_V8_DATA_H

#include "base/text.h"
#include "profile/profile.h"
#include "symbols/binary.h"

enum { WS_V8_DEPTH_LIMIT = 2048 };

// A JavaScript file or a wasm module, as one thread saw it.
typedef struct ws_v8_script_t {
  const char *url;  // Empty for V8's own code.
  bool is_wasm;
  bool is_javascript;  // Neither, until something shows which.
  uint32_t module;     // Which of the given modules it is, or WS_NONE.
} ws_v8_script_t;

typedef struct ws_v8_function_t {
  const char *name;
  uint32_t script;
  uint32_t line;    // From 0, or WS_NONE.
  uint32_t column;  // The same. For wasm, the offset of the body in the module.
  uint32_t index;   // In the script's module, if that is known and this is a body.
} ws_v8_function_t;

typedef struct ws_v8_node_t {
  uint32_t parent;  // WS_NONE for a thread's root.
  uint32_t function;
  uint32_t thread;  // From 0.
} ws_v8_node_t;

// Times are microseconds of one clock.
typedef struct ws_v8_sample_t {
  int64_t time;
  int64_t gap;  // Since the thread's sample before; 0 for its first.
  uint32_t node;
} ws_v8_sample_t;

typedef struct ws_v8_mark_t {
  int64_t time;
  const char *name;
  uint32_t thread;
} ws_v8_mark_t;

// Zeroed, it is empty. Equal text is one pointer.
typedef struct ws_v8_profile_t {
  ws_strings_t strings;
  WS_VECTOR(ws_v8_script_t) scripts;
  WS_VECTOR(ws_v8_function_t) functions;
  WS_VECTOR(ws_v8_node_t) nodes;  // None is deeper than WS_V8_DEPTH_LIMIT.
  WS_VECTOR(ws_v8_sample_t) samples;
  WS_VECTOR(ws_v8_mark_t) marks;
  WS_VECTOR(ws_thread_t) threads;
  int64_t start_time;
  int64_t end_time;
  // Of samples that were left out: those of further profilers, and of profiles without a start.
  size_t duplicate_count;
  size_t startless_count;
} ws_v8_profile_t;

void ws_v8_profile_release(ws_v8_profile_t *profile);

// Orders the samples from `first` on by time.
void ws_v8_sort_samples(ws_v8_profile_t *profile, size_t first);

// Gives the scripts of a module a number that is no higher, and says whether there were any.
bool ws_v8_renumber_module(ws_v8_profile_t *profile, uint32_t module, uint32_t number);

// Whether V8 gives this name to the code through which JavaScript calls wasm.
bool ws_v8_enters_wasm(const char *name);

// Whether V8 made the function, to cross between JavaScript and wasm.
bool ws_v8_is_wrapper(const ws_v8_profile_t *profile, const ws_v8_function_t *function);

// Whether a wasm module defines the function.
bool ws_v8_is_body(const ws_v8_profile_t *profile, const ws_v8_function_t *function);

// The index in a name that V8 made up, such as "wasm-function[7]", or WS_NONE.
uint32_t ws_v8_index_in_name(const char *name);

#endif
