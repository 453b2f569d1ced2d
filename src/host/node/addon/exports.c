// The addon that the preload loads into each thread. js/node/addon.js has the types of its
// functions. None of them throws.
#include <limits.h>

#include "host/node/addon/code_events.h"
#include "host/node/addon/counters.h"
#include "host/node/addon/heaps.h"
#include "host/node/addon/stack.h"

enum { MOST_ARGUMENTS = 6 };

typedef struct call_t {
  napi_env env;
  napi_value arguments[MOST_ARGUMENTS];
  char path[PATH_MAX];  // The first argument, if it is a string.
} call_t;

static void read_call(napi_env env, napi_callback_info info, call_t *out_call) {
  size_t count = MOST_ARGUMENTS;
  *out_call = (call_t){.env = env};
  napi_get_cb_info(env, info, &count, out_call->arguments, NULL, NULL);
  napi_get_value_string_utf8(env, out_call->arguments[0], out_call->path, PATH_MAX, NULL);
}

static uint64_t number_at(const call_t *call, size_t index) {
  double number = 0;
  napi_get_value_double(call->env, call->arguments[index], &number);
  return (uint64_t)number;
}

static napi_value value_of(napi_env env, int64_t number) {
  napi_value value = NULL;
  napi_create_double(env, (double)number, &value);
  return value;
}

static napi_value log_code(napi_env env, napi_callback_info info) {
  call_t call;
  read_call(env, info, &call);
  return value_of(env, ws_code_events_start(call.path, number_at(&call, 1) != 0));
}

static napi_value create_store(napi_env env, napi_callback_info info) {
  call_t call;
  read_call(env, info, &call);
  return value_of(env, (int64_t)ws_store_create(env, call.path));
}

static napi_value take_memory(napi_env env, napi_callback_info info) {
  call_t call;
  read_call(env, info, &call);
  void *data = NULL;
  size_t size = 0;
  napi_get_arraybuffer_info(env, call.arguments[2], &data, &size);
  return value_of(env, ws_store_take_memory(call.path, number_at(&call, 1), data, size));
}

static napi_value take_globals(napi_env env, napi_callback_info info) {
  call_t call;
  read_call(env, info, &call);
  uint64_t count = 0;
  int64_t first = ws_store_take_globals(call.path, number_at(&call, 1), call.arguments[2],
                                        number_at(&call, 3), number_at(&call, 4), &count);
  return value_of(env, first < 0 ? 0 : first << 32 | (int64_t)count);
}

static napi_value take_heap(napi_env env, napi_callback_info info) {
  call_t call;
  read_call(env, info, &call);
  void *data = NULL;
  size_t size = 0;
  napi_get_arraybuffer_info(env, call.arguments[1], &data, &size);
  return value_of(env, ws_heap_take(call.path, data, size, number_at(&call, 2)));
}

static void *array_at(const call_t *call, size_t index) {
  void *data = NULL;
  napi_get_typedarray_info(call->env, call->arguments[index], NULL, NULL, &data, NULL, NULL);
  return data;
}

static napi_value share_heap(napi_env env, napi_callback_info info) {
  call_t call;
  read_call(env, info, &call);
  void *data = NULL;
  size_t size = 0;
  napi_get_arraybuffer_info(env, call.arguments[1], &data, &size);
  ws_heap_key_t key = {array_at(&call, 4), number_at(&call, 5)};
  return value_of(
      env, ws_heap_share(call.path, data, size, number_at(&call, 2), number_at(&call, 3), key));
}

static napi_value forget_heaps(napi_env env, napi_callback_info info) {
  call_t call;
  read_call(env, info, &call);
  ws_heaps_forget(array_at(&call, 0));
  return NULL;
}

static napi_value watch(napi_env env, napi_callback_info info) {
  call_t call;
  read_call(env, info, &call);
  ws_store_watch(number_at(&call, 0), number_at(&call, 1), number_at(&call, 2),
                 number_at(&call, 3) != 0);
  return NULL;
}

static napi_value settle(napi_env env, napi_callback_info info) {
  (void)env;
  (void)info;
  ws_stores_settle();
  return NULL;
}

static napi_value widen_stack(napi_env env, napi_callback_info info) {
  call_t call;
  read_call(env, info, &call);
  ws_stack_widen(number_at(&call, 0), number_at(&call, 1));
  return NULL;
}

napi_value napi_register_module_v1(napi_env env, napi_value exports) {
  static const struct {
    const char *name;
    napi_callback *callback;
  } functions[] = {
      {"logCode", log_code},
      {"createStore", create_store},
      {"takeMemory", take_memory},
      {"takeGlobals", take_globals},
      {"takeHeap", take_heap},
      {"shareHeap", share_heap},
      {"forgetHeaps", forget_heaps},
      {"watch", watch},
      {"settle", settle},
      {"widenStack", widen_stack},
  };
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
    napi_value function;
    if (napi_create_function(env, NULL, 0, functions[i].callback, NULL, &function) != 0) continue;
    napi_set_named_property(env, exports, functions[i].name, function);
  }
  return exports;
}
