#include "output/iree/summary.h"

static int compare_sites(const void *first, const void *second) {
  const ws_site_row_t *a = first, *b = second;
  int order = WS_COMPARE(b->site->work.of[WS_WORKGROUPS], a->site->work.of[WS_WORKGROUPS]);
  if (!order) order = WS_COMPARE(a->module, b->module);
  return order ? order : WS_COMPARE(a->index, b->index);
}

static int compare_processors(const void *first, const void *second) {
  return WS_COMPARE(((const ws_processor_t *)first)->id, ((const ws_processor_t *)second)->id);
}

static uint64_t capped_sum(uint64_t a, uint64_t b) {
  return a + b > INT64_MAX ? INT64_MAX : a + b;
}

static ws_status_t add_module(const ws_profile_t *profile, uint32_t module,
                              ws_dispatch_summary_t *summary) {
  const ws_dispatches_t *dispatches = &profile->dispatches.items[module];
  for (uint32_t i = 0; i < dispatches->sites.count; i++) {
    const ws_site_t *site = &dispatches->sites.items[i];
    if (!site->work.of[WS_WORKGROUPS]) continue;
    uint32_t function = ws_profile_find_function(profile, module, site->function);
    ws_work_add(&summary->functions.items[function], &site->work);
    WS_TRY(WS_PUSH(&summary->sites, (ws_site_row_t){site, module, i, function}));
  }
  for (size_t i = 0; i < dispatches->processors.count; i++) {
    WS_TRY(ws_dispatches_add_processor(&summary->all, dispatches->processors.items[i]));
  }
  summary->site_count += dispatches->sites.count;
  ws_work_add(&summary->all.without_site, &dispatches->without_site);
  summary->all.read_bytes = capped_sum(summary->all.read_bytes, dispatches->read_bytes);
  summary->all.lost_bytes = capped_sum(summary->all.lost_bytes, dispatches->lost_bytes);
  return WS_OK;
}

ws_status_t ws_dispatch_summary_make(const ws_profile_t *profile,
                                     ws_dispatch_summary_t *out_summary) {
  *out_summary = (ws_dispatch_summary_t){.has_accesses = profile->work.of[WS_LOADS] ||
                                                         profile->work.of[WS_STORES]};
  if (!ws_has_dispatches(profile)) return WS_OK;
  WS_TRY(WS_RESIZE(&out_summary->functions, profile->functions.count));
  for (uint32_t module = 0; module < profile->dispatches.count; module++) {
    WS_TRY(add_module(profile, module, out_summary));
  }
  WS_SORT(&out_summary->sites, compare_sites);
  WS_SORT(&out_summary->all.processors, compare_processors);
  return WS_OK;
}

void ws_dispatch_summary_release(ws_dispatch_summary_t *summary) {
  WS_RELEASE(&summary->functions);
  WS_RELEASE(&summary->sites);
  ws_dispatches_release(&summary->all);
}
