#include "host/browser/samples.h"

#include "interop/v8/cpuprofile.h"
#include "interop/v8/match.h"
#include "interop/v8/samples.h"
#include "resolve/disk.h"
#include "resolve/resolve.h"
#include "wasm/markers.h"

enum { NANOSECONDS_PER_MICROSECOND = 1000 };

typedef struct ws_covered_time_t {
  uint32_t thread;
  int64_t start;
  int64_t end;
} covered_t;

typedef WS_VECTOR(ws_binary_t *) binary_list_t;

static ws_status_t find_thread(ws_page_samples_t *samples, ws_page_thread_t thread,
                               uint32_t *out_id) {
  ws_v8_profile_t *profile = &samples->profile;
  WS_TRY(ws_strings_intern(&profile->strings, ws_bytes_of(thread.isolate), &thread.isolate));
  WS_TRY(ws_key_set_add(&samples->isolates, &thread.isolate, sizeof thread.isolate, out_id));
  if (*out_id < profile->threads.count) return WS_OK;
  WS_TRY(ws_strings_intern(&profile->strings, ws_bytes_of(thread.name), &thread.name));
  return WS_PUSH(&profile->threads,
                 (ws_thread_t){.process = "browser", .name = thread.name, .number = *out_id + 1});
}

static void drop_covered(ws_v8_profile_t *profile, size_t first, covered_t covered) {
  size_t kept = first;
  for (size_t i = first; i < profile->samples.count; i++) {
    ws_v8_sample_t sample = profile->samples.items[i];
    if (sample.time >= covered.start && sample.time <= covered.end) continue;
    profile->samples.items[kept++] = sample;
  }
  profile->samples.count = kept;
}

ws_status_t ws_page_samples_add(ws_page_samples_t *samples, ws_page_thread_t thread,
                                const json_t *cpuprofile) {
  if (json_array_size(json_object_get(cpuprofile, "samples")) == 0) return WS_OK;
  ws_v8_profile_t *profile = &samples->profile;
  size_t first = profile->samples.count;
  uint32_t id;
  WS_TRY(find_thread(samples, thread, &id));
  WS_TRY(ws_status_prefix(ws_v8_add_cpuprofile(profile, cpuprofile, id), "the profile of %s",
                          thread.name));
  covered_t added = {id, profile->samples.items[first].time,
                     profile->samples.items[profile->samples.count - 1].time};
  for (size_t i = 0; i < samples->covered.count; i++) {
    covered_t known = samples->covered.items[i];
    if (known.thread == id && known.start <= added.end && known.end >= added.start)
      drop_covered(profile, first, known);
  }
  return WS_PUSH(&samples->covered, added);
}

ws_status_t ws_page_samples_mark(ws_page_samples_t *samples, ws_page_thread_t thread, uint64_t time,
                                 const char *name) {
  ws_v8_mark_t mark = {.time = (int64_t)(time / NANOSECONDS_PER_MICROSECOND)};
  WS_TRY(find_thread(samples, thread, &mark.thread));
  WS_TRY(ws_strings_intern(&samples->profile.strings, ws_bytes_of(name), &mark.name));
  return WS_PUSH(&samples->profile.marks, mark);
}

static ws_status_t list_binaries(const ws_page_modules_t *modules, binary_list_t *list) {
  for (size_t i = 0; i < modules->all.count; i++) {
    if (modules->all.items[i]->binary) WS_TRY(WS_PUSH(list, modules->all.items[i]->binary));
  }
  return WS_OK;
}

// V8 gives a module that was compiled as it downloaded the address that it came from.
static void match_by_url(ws_v8_profile_t *profile, const ws_page_modules_t *modules,
                         binary_list_t list) {
  for (size_t i = 0; i < profile->scripts.count; i++) {
    ws_v8_script_t *script = &profile->scripts.items[i];
    const ws_page_module_t *module =
        script->url[0] ? ws_page_module_from(modules, script->url) : NULL;
    if (!module || !module->binary) continue;
    script->is_wasm = true;
    for (uint32_t at = 0; at < list.count; at++) {
      if (list.items[at] == module->binary) script->module = at;
    }
  }
  for (size_t i = 0; i < profile->functions.count; i++) {
    ws_v8_function_t *function = &profile->functions.items[i];
    uint32_t module = profile->scripts.items[function->script].module;
    if (module >= list.count || !ws_v8_is_body(profile, function)) continue;
    function->index = ws_v8_function_at(&list.items[module]->module, function->column);
  }
}

ws_status_t ws_page_samples_match(ws_page_samples_t *samples, const ws_page_modules_t *modules,
                                  bool *out_has_wasm) {
  ws_v8_profile_t *profile = &samples->profile;
  binary_list_t list = {0};
  ws_status_t status = list_binaries(modules, &list);
  if (!status) status = ws_v8_match_modules(profile, (ws_binaries_t){list.items, list.count});
  if (!status) match_by_url(profile, modules, list);
  WS_RELEASE(&list);
  *out_has_wasm = false;
  for (size_t i = 0; i < profile->functions.count; i++) {
    *out_has_wasm |= ws_v8_is_body(profile, &profile->functions.items[i]);
  }
  return status;
}

// The server's address differs from run to run, and would keep their functions apart.
static ws_status_t shorten_urls(ws_v8_profile_t *profile, const char *root) {
  for (size_t i = 0; i < profile->scripts.count; i++) {
    const char **url = &profile->scripts.items[i].url;
    if (strncmp(*url, root, strlen(root)) != 0) continue;
    const char *rest = *url + strlen(root);
    WS_TRY(ws_strings_intern(&profile->strings, ws_bytes_of(*rest ? rest : "index.html"), url));
  }
  return WS_OK;
}

// Renumbers the scripts' modules, as those with samples.
static ws_status_t list_used(ws_v8_profile_t *profile, const ws_page_modules_t *modules,
                             binary_list_t *used, binary_list_t *describing, ws_profile_t *output) {
  for (uint32_t i = 0, number = 0; i < modules->all.count; i++) {
    const ws_page_module_t *module = modules->all.items[i];
    if (!module->binary) continue;
    if (!ws_v8_renumber_module(profile, number++, (uint32_t)used->count)) continue;
    WS_TRY(WS_PUSH(used, module->binary));
    WS_TRY(WS_PUSH(describing, module->described_by));
    if (!ws_has_markers(&module->binary->module)) continue;
    WS_TRY(ws_profile_add_note(
        output, "The marks that %s sets itself were not seen: that takes --count.", module->name));
  }
  return WS_OK;
}

ws_status_t ws_page_samples_record(ws_page_samples_t *samples, const ws_page_modules_t *modules,
                                   ws_run_t run, bool without_sources, ws_recording_t *recording) {
  ws_v8_profile_t *profile = &samples->profile;
  if (modules->server) WS_TRY(shorten_urls(profile, ws_server_root(modules->server)));
  WS_TRY(ws_profile_add_note(recording->profile,
                             "For V8 to name the right functions, all wasm was optimized before it "
                             "ran, without inlining. So compiling, small calls and WasmGC took "
                             "longer than they normally do, and no time went to baseline code."));
  binary_list_t used = {0}, describing = {0};
  ws_status_t status = list_used(profile, modules, &used, &describing, recording->profile);
  for (size_t i = 0; i < describing.count && !status; i++) {
    status = ws_recording_look_near(recording, describing.items[i]->path);
  }
  if (!status) {
    status = ws_v8_add_samples(profile, (ws_binaries_t){used.items, used.count}, samples->rate, run,
                               recording);
  }
  if (!status) status = ws_recording_finish(recording);
  if (!status) {
    status = ws_resolve(recording, (ws_binaries_t){describing.items, describing.count},
                        without_sources ? WS_NO_TEXT : WS_TEXT_ALSO_FROM_DISK, modules->notices);
  }
  if (!status) ws_announce_left_out(recording->profile);
  WS_RELEASE(&used);
  WS_RELEASE(&describing);
  return status;
}

void ws_page_samples_release(ws_page_samples_t *samples) {
  ws_v8_profile_release(&samples->profile);
  ws_key_set_release(&samples->isolates);
  WS_RELEASE(&samples->covered);
}
