#include <inttypes.h>
#include <jansson.h>

#include "interop/format.h"

static const struct {
  const char *name;
  const char *unit;
} kinds[WS_WORK_KIND_COUNT] = {
    {"workgroups", "workgroups"}, {"dispatches", "dispatches"}, {"loads", "loads"},
    {"loaded_bytes", "bytes"},    {"stores", "stores"},         {"stored_bytes", "bytes"},
};

typedef struct site_row_t {
  const ws_site_t *site;
  uint32_t module;
  uint32_t index;
} site_row_t;

typedef struct placer_t {
  ws_profile_t *profile;
  size_t kind_count;  // Without accesses, only those below WS_LOADS.
  uint32_t metrics[WS_WORK_KIND_COUNT];
  ws_dispatches_t all;  // Without sites.
  WS_VECTOR(site_row_t) sites;
  size_t site_count;  // With those that never ran.
} placer_t;

static bool has_accesses(const ws_work_t *work) {
  return work->of[WS_LOADS] || work->of[WS_STORES];
}

static ws_status_t add_work(placer_t *placer, uint32_t frame, const ws_work_t *work) {
  uint32_t node;
  WS_TRY(ws_profile_add_node(placer->profile, WS_NONE, frame, WS_ANY_THREAD, &node));
  for (size_t kind = 0; kind < placer->kind_count; kind++) {
    WS_TRY(ws_profile_add_value(placer->profile, placer->metrics[kind], node, work->of[kind]));
  }
  return WS_OK;
}

static ws_status_t gather(placer_t *placer, uint32_t module, const ws_dispatches_t *dispatches) {
  ws_dispatches_t rest = *dispatches;
  rest.sites.count = 0;
  WS_TRY(ws_dispatches_add(&placer->all, &rest));
  placer->site_count += dispatches->sites.count;
  for (uint32_t i = 0; i < dispatches->sites.count; i++) {
    const ws_site_t *site = &dispatches->sites.items[i];
    if (has_accesses(&site->work)) placer->kind_count = WS_WORK_KIND_COUNT;
    WS_TRY(WS_PUSH(&placer->sites, (site_row_t){site, module, i}));
  }
  return WS_OK;
}

static ws_status_t add_metrics(placer_t *placer) {
  ws_profile_t *profile = placer->profile;
  if (has_accesses(&placer->all.without_site)) placer->kind_count = WS_WORK_KIND_COUNT;
  for (size_t kind = 0; kind < placer->kind_count; kind++) {
    ws_metric_t metric = {.name = kinds[kind].name,
                          .unit = kinds[kind].unit,
                          .method = WS_DISPATCH_METHOD,
                          .accuracy = placer->all.lost_bytes ? WS_BOUNDED : WS_EXACT,
                          .is_complete = true};
    WS_TRY(ws_profile_add_metric(profile, metric, &placer->metrics[kind]));
  }
  uint32_t frame;
  for (size_t i = 0; i < placer->sites.count; i++) {
    const site_row_t *row = &placer->sites.items[i];
    uint32_t function = ws_profile_find_function(profile, row->module, row->site->function);
    WS_TRY(ws_profile_add_frame(profile, ws_frame_of(function), &frame));
    WS_TRY(add_work(placer, frame, &row->site->work));
  }
  if (!has_accesses(&placer->all.without_site)) return WS_OK;
  WS_TRY(ws_profile_add_named_frame(profile, WS_FUNCTION_MARKER, "[workgroup lost]", &frame));
  return add_work(placer, frame, &placer->all.without_site);
}

// These two consume their values, and give NULL if memory ran out.
static json_t *with(json_t *object, const char *key, json_t *value) {
  if (json_object_set_new(object, key, value) == 0) return object;
  json_decref(object);
  return NULL;
}

static json_t *with_item(json_t *list, json_t *item) {
  if (json_array_append_new(list, item) == 0) return list;
  json_decref(list);
  return NULL;
}

static json_t *with_work(const placer_t *placer, json_t *object, const ws_work_t *work,
                         size_t first) {
  for (size_t kind = first; kind < placer->kind_count; kind++) {
    object = with(object, kinds[kind].name, json_integer((json_int_t)work->of[kind]));
  }
  return object;
}

static int compare_sites(const void *first, const void *second) {
  const site_row_t *a = first, *b = second;
  int order = WS_COMPARE(b->site->work.of[WS_WORKGROUPS], a->site->work.of[WS_WORKGROUPS]);
  if (!order) order = WS_COMPARE(a->module, b->module);
  return order ? order : WS_COMPARE(a->index, b->index);
}

static int compare_processors(const void *first, const void *second) {
  return WS_COMPARE(((const ws_processor_t *)first)->id, ((const ws_processor_t *)second)->id);
}

static json_t *sites_of(placer_t *placer) {
  const ws_profile_t *profile = placer->profile;
  WS_SORT(&placer->sites, compare_sites);
  json_t *list = json_array();
  for (size_t i = 0; i < placer->sites.count && placer->sites.items[i].site->work.of[WS_WORKGROUPS];
       i++) {
    const site_row_t *row = &placer->sites.items[i];
    const ws_site_t *site = row->site;
    uint32_t function = ws_profile_find_function(profile, row->module, site->function);
    json_t *item = json_pack(
        "{s:s, s:I, s:I, s:s, s:I}", "module", profile->modules.items[row->module].name, "site",
        (json_int_t)row->index, "index", (json_int_t)site->function, "function",
        profile->functions.items[function].name, "self", (json_int_t)site->work.of[WS_WORKGROUPS]);
    const uint32_t *along = site->grid.along;
    if (along[0]) {
      item = with(
          item, "grid",
          json_pack("[I, I, I]", (json_int_t)along[0], (json_int_t)along[1], (json_int_t)along[2]));
    }
    list = with_item(list, with_work(placer, item, &site->work, WS_DISPATCHES));
  }
  return list;
}

static ws_status_t add_details(placer_t *placer) {
  ws_dispatches_t *all = &placer->all;
  ws_work_t totals = {0};
  for (size_t kind = 0; kind < placer->kind_count; kind++) {
    totals.of[kind] = placer->profile->metrics.items[placer->metrics[kind]].total;
  }
  json_t *work = with_work(placer, json_object(), &totals, WS_DISPATCHES);
  work = with(work, "record_bytes", json_integer((json_int_t)all->read_bytes));
  work = with(work, "lost_record_bytes", json_integer((json_int_t)all->lost_bytes));
  if (placer->kind_count > WS_LOADS) {
    work =
        with(work, "without_site", with_work(placer, json_object(), &all->without_site, WS_LOADS));
  }
  WS_SORT(&all->processors, compare_processors);
  json_t *processors = json_array();
  for (size_t i = 0; i < all->processors.count; i++) {
    const ws_processor_t *processor = &all->processors.items[i];
    processors =
        with_item(processors, json_pack("{s:I, s:I}", "processor", (json_int_t)processor->id,
                                        "self", (json_int_t)processor->workgroups));
  }
  json_t *details = with(with(json_object(), "work", work), "sites", sites_of(placer));
  placer->profile->metric_of_details = placer->metrics[WS_WORKGROUPS];
  placer->profile->details = with(details, "processors", processors);
  return placer->profile->details ? WS_OK : ws_out_of_memory();
}

static ws_status_t add_notes(const placer_t *placer) {
  ws_profile_t *profile = placer->profile;
  uint64_t lost = placer->all.lost_bytes;
  if (lost) {
    const char *text = ws_arena_format(
        &profile->arena, "Lost: %" PRIu64 " bytes of records, %.1f%% of those written.", lost,
        100 * (double)lost / (double)(lost + placer->all.read_bytes));
    return text ? ws_profile_add_warning(profile, text) : ws_out_of_memory();
  }
  if (profile->metrics.items[placer->metrics[WS_WORKGROUPS]].total || profile->notes.count)
    return WS_OK;
  return ws_profile_add_note(
      profile, "%s",
      placer->site_count
          ? "No records: nothing was dispatched, or it ran on a backend other than llvm-cpu."
          : "No functions: the program has no dispatch that IREE instruments.");
}

static ws_status_t place(placer_t *placer, const ws_recording_t *recording) {
  for (uint32_t module = 0; module < recording->dispatches.count; module++) {
    WS_TRY(gather(placer, module, &recording->dispatches.items[module]));
  }
  WS_TRY(add_metrics(placer));
  WS_TRY(add_details(placer));
  return add_notes(placer);
}

ws_status_t ws_place_dispatches(ws_recording_t *recording) {
  if (recording->dispatches.count == 0) return WS_OK;
  placer_t placer = {.profile = recording->profile, .kind_count = WS_LOADS};
  ws_status_t status = place(&placer, recording);
  ws_dispatches_release(&placer.all);
  WS_RELEASE(&placer.sites);
  return status;
}
