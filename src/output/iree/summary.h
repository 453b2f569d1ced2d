// The dispatches of all modules, added up and ordered for the views. Nothing here prints.
#ifndef WS_OUTPUT_IREE_SUMMARY_H
#define WS_OUTPUT_IREE_SUMMARY_H

#include "profile/profile.h"

typedef struct ws_site_row_t {
  const ws_site_t *site;
  uint32_t module;
  uint32_t index;     // In the module.
  uint32_t function;  // The profile's id.
} ws_site_row_t;

typedef struct ws_dispatch_summary_t {
  WS_VECTOR(ws_work_t) functions;  // By id.
  WS_VECTOR(ws_site_row_t) sites;  // Those that were seen to run, most workgroups first.
  size_t site_count;               // With the others.
  ws_dispatches_t all;             // Without sites. Its processors rise by id.
  bool has_accesses;
} ws_dispatch_summary_t;

// Empty for a profile of another kind. Release the summary also after a failure.
WS_MUST_USE ws_status_t ws_dispatch_summary_make(const ws_profile_t *profile,
                                                 ws_dispatch_summary_t *out_summary);
void ws_dispatch_summary_release(ws_dispatch_summary_t *summary);

// The kinds of work below this one were recorded.
static inline size_t ws_known_work(const ws_dispatch_summary_t *summary) {
  return summary->has_accesses ? WS_WORK_KIND_COUNT : WS_LOADS;
}

#endif
