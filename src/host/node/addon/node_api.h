// The few functions of Node-API and libuv that the addon calls. Their ABI is stable, and Node's
// executable defines them. Each gives 0 on success.
#ifndef WS_HOST_NODE_ADDON_NODE_API_H
#define WS_HOST_NODE_ADDON_NODE_API_H

#include <stddef.h>

typedef struct napi_env__ *napi_env;
typedef struct napi_value__ *napi_value;
typedef struct napi_callback_info__ *napi_callback_info;
typedef napi_value napi_callback(napi_env env, napi_callback_info info);

int napi_create_function(napi_env env, const char *name, size_t size, napi_callback *function,
                         void *data, napi_value *out_function);
int napi_set_named_property(napi_env env, napi_value object, const char *name, napi_value value);
int napi_get_cb_info(napi_env env, napi_callback_info info, size_t *inout_count,
                     napi_value *out_arguments, napi_value *out_self, void **out_data);
int napi_get_value_double(napi_env env, napi_value value, double *out_number);
int napi_get_value_string_utf8(napi_env env, napi_value value, char *out_text, size_t capacity,
                               size_t *out_size);
int napi_get_arraybuffer_info(napi_env env, napi_value value, void **out_data, size_t *out_size);
int napi_get_typedarray_info(napi_env env, napi_value value, int *out_type, size_t *out_length,
                             void **out_data, napi_value *out_buffer, size_t *out_offset);
int napi_create_double(napi_env env, double number, napi_value *out_value);
int napi_add_env_cleanup_hook(napi_env env, void (*hook)(void *context), void *context);
int napi_get_uv_event_loop(napi_env env, void **out_loop);

enum { UV_PREPARE = 9 };

size_t uv_handle_size(int type);
int uv_prepare_init(void *loop, void *handle);
int uv_prepare_start(void *handle, void (*callback)(void *handle));
void uv_unref(void *handle);
void uv_close(void *handle, void (*callback)(void *handle));

// What Node calls in each thread that loads the addon.
__attribute__((visibility("default"))) napi_value napi_register_module_v1(napi_env env,
                                                                          napi_value exports);

#endif
