#include "output/listing.h"

typedef struct callees_t {
  const ws_names_t *names;
  uint32_t module;
} callees_t;

static const char *callee_name(const void *context, uint32_t index) {
  const callees_t *callees = context;
  const ws_function_name_t *name =
      ws_profile_find_name(callees->names->profile, callees->module, index);
  if (!name) return NULL;
  return callees->names->raw && name->raw ? name->raw : name->text;
}

ws_status_t ws_list_function(const ws_names_t *names, const ws_function_t *function,
                             ws_listing_t *out_listing) {
  callees_t callees = {names, function->module};
  ws_listing_request_t request = {.isa = function->isa,
                                  .code = function->code,
                                  .offset = function->code_offset,
                                  .function_name = callee_name,
                                  .context = &callees};
  return ws_listing_make(&request, out_listing);
}
