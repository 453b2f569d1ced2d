#include <fnmatch.h>
#include <inttypes.h>

#include "disasm/pulley.h"
#include "interop/format.h"
#include "interop/pulley/data.h"
#include "profile/same_code.h"

#define EARLY_END_HINT                                                            \
  "Wasmtime drops what it has not yet written if the guest calls exit or traps; " \
  "a lower PULLEY_SAMPLING_FLUSH_AMT loses less"

bool ws_recognise_pulley(const ws_foreign_file_t *start) {
  const char *slash = strrchr(start->path, '/');
  const char *name = slash ? slash + 1 : start->path;
  return fnmatch("pulley-*.data", name, 0) == 0 || fnmatch("pulley-*.data.gz", name, 0) == 0;
}

static ws_status_t refuse_useless(const ws_pulley_data_t *data) {
  if (data->damage_offset == 0 && !data->damage) {
    return ws_error(
        "the file is empty: Wasmtime is still running, or ended before it wrote "
        "any. " EARLY_END_HINT);
  }
  const char *lack = NULL;
  if (data->hits.count + data->stray_count + data->ambiguous_count == 0) lack = "samples";
  if (data->functions.count == 0) lack = "functions";
  if (!lack) return WS_OK;
  if (data->damage) {
    return ws_error("the Pulley profile has no %s before the record at offset 0x%zx, and %s%s",
                    lack, data->damage_offset, data->damage,
                    data->damage == ws_pulley_cut_off ? ". " EARLY_END_HINT : "");
  }
  return ws_error("the Pulley profile has no %s: %s", lack,
                  data->functions.count
                      ? "the run was too short, did not use --target pulley64, or ended before "
                        "Wasmtime wrote them"
                      : "no module was loaded");
}

static ws_status_t add_notes(const ws_pulley_data_t *data, const char *path,
                             ws_profile_t *profile) {
  WS_TRY(ws_profile_add_note(
      profile,
      "Pulley records no callers, and charges time in the host to the "
      "instruction that ran last. Its bytecode is assumed to be that of " WS_PULLEY_VERSIONS "."));
  if (data->damage) {
    WS_TRY(ws_profile_add_note(
        profile, "%s ends early: reading stopped in the record at offset 0x%zx, since %s.", path,
        data->damage_offset, data->damage));
  }
  if (data->stray_count) {
    WS_TRY(ws_profile_add_note(
        profile, "Samples of %s that are in no function count as [unknown]: %" PRIu64 ".", path,
        data->stray_count));
  }
  if (data->ambiguous_count == 0) return WS_OK;
  return ws_profile_add_note(
      profile,
      "Samples of %s that may be of either of two functions with one address count as "
      "[unknown]: %" PRIu64 ". A lower PULLEY_SAMPLING_FLUSH_AMT leaves fewer.",
      path, data->ambiguous_count);
}

// A module without functions stands for all the bytecode, so that a merge can tell builds apart.
// It ignores order and repeats, which depend on the host.
static ws_status_t add_identity(const ws_pulley_data_t *data, ws_recording_t *recording) {
  ws_profile_module_t module = {.name = "Pulley bytecode"};
  ws_key_set_t bodies = {0};
  ws_status_t status = WS_OK;
  for (size_t i = 0; i < data->functions.count && !status; i++) {
    ws_bytes_t code = data->functions.items[i].code;
    uint64_t hash = ws_hash(code.data, code.size);
    size_t known = bodies.count;
    uint32_t id;
    status = ws_key_set_add(&bodies, &hash, sizeof hash, &id);
    if (bodies.count > known) module.hash ^= hash;
  }
  ws_key_set_release(&bodies);
  uint32_t id;
  return status ? status : ws_recording_add_module(recording, module, &id);
}

// Resolving refuses a --module that the recording does not have.
static ws_status_t use_modules(ws_pulley_data_t *data, ws_binaries_t modules,
                               ws_recording_t *recording) {
  const ws_binary_t *namer;
  WS_TRY(ws_pulley_take_names(data, modules, &namer));
  for (uint32_t i = 0, id; i < modules.count; i++) {
    WS_TRY(ws_recording_add_module(recording, ws_profile_module_of(modules.items[i]), &id));
  }
  if (modules.count == 0) return WS_OK;
  if (!namer) {
    return ws_profile_add_note(recording->profile,
                               "--module adds nothing to a Pulley profile that has its names.");
  }
  return ws_profile_add_note(recording->profile,
                             "Names are from %s, which has the right number of functions. A Pulley "
                             "profile cannot prove that it is the same build.",
                             namer->name);
}

static ws_status_t add_function(ws_profile_t *profile, const ws_pulley_function_t *function,
                                ws_isa_t isa, ws_frame_t *out_frame) {
  ws_function_t named = {.kind = WS_FUNCTION_FOREIGN, .name = function->name, .origin = "pulley"};
  *out_frame = ws_frame_of(WS_NONE);
  WS_TRY(ws_profile_add_function(profile, named, &out_frame->function));
  if (!function->is_listed) return WS_OK;
  ws_native_code_t bytecode = {.isa = isa, .bytes = function->code};
  return ws_profile_add_body(profile, out_frame->function, bytecode, &out_frame->body);
}

static ws_status_t add_count(ws_profile_t *profile, uint32_t metric, uint32_t frame,
                             uint64_t count) {
  uint32_t node;
  WS_TRY(ws_profile_add_node(profile, WS_NONE, frame, WS_ANY_THREAD, &node));
  return ws_profile_add_value(profile, metric, node, count);
}

// Pulley samples by the wall clock, at a rate that the file does not give.
static ws_status_t add_samples(const ws_pulley_data_t *data, ws_recording_t *recording) {
  ws_profile_t *profile = recording->profile;
  ws_metric_t wall = ws_time_metric(true, 0, WS_RESOLUTION_INSTRUCTION);
  wall.includes = NULL;
  wall.has_stacks = false;
  uint32_t metric, frame_id;
  WS_TRY(ws_recording_add_metric(recording, wall, &metric));
  ws_frame_t frame;
  for (size_t i = 0; i < data->hits.count; i++) {
    const ws_pulley_hit_t *hit = &data->hits.items[i];
    if (i == 0 || hit->function != hit[-1].function) {
      WS_TRY(add_function(profile, &data->functions.items[hit->function], data->isa, &frame));
    }
    frame.native_offset = hit->offset;
    WS_TRY(ws_profile_add_frame(profile, frame, &frame_id));
    WS_TRY(add_count(profile, metric, frame_id, hit->count));
  }
  if (data->stray_count + data->ambiguous_count == 0) return WS_OK;
  WS_TRY(ws_profile_add_named_frame(profile, WS_FUNCTION_MARKER, "[unknown]", &frame_id));
  return add_count(profile, metric, frame_id, data->stray_count + data->ambiguous_count);
}

static ws_status_t add_data(ws_pulley_data_t *data, const ws_foreign_file_t *start,
                            ws_recording_t *recording) {
  WS_TRY(refuse_useless(data));
  WS_TRY(add_notes(data, start->path, recording->profile));
  WS_TRY(add_identity(data, recording));
  WS_TRY(use_modules(data, start->modules, recording));
  WS_TRY(ws_pulley_number_namesakes(data));
  WS_TRY(ws_pulley_check_code(data, recording->profile));
  WS_TRY(add_samples(data, recording));
  ws_run_t run = {.method = WS_SAMPLING_METHOD, .count = 1, .has_gaps = data->damage != NULL};
  uint32_t id;
  return ws_profile_add_run(recording->profile, run, &id);
}

ws_status_t ws_import_pulley(const ws_foreign_file_t *start, ws_stream_t *stream,
                             ws_recording_t *recording) {
  ws_pulley_data_t data = {0};
  ws_status_t status = ws_pulley_data_read(stream, &data);
  if (!status) status = ws_status_prefix(add_data(&data, start, recording), "%s", start->path);
  ws_pulley_data_release(&data);
  return status;
}
