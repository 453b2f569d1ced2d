#include "output/listing.h"

typedef struct callees_t {
  const ws_names_t *names;
  uint32_t module;
} callees_t;

static const char *callee_name(const void *context, uint32_t index) {
  const callees_t *callees = context;
  const ws_profile_t *profile = callees->names->profile;
  uint32_t id = ws_profile_find_function(profile, callees->module, index);
  if (id != WS_NONE && callees->names->raw) return profile->functions.items[id].raw_name;
  return ws_profile_callee_name(profile, callees->module, index);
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
