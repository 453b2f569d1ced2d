#include "host/wasmtime/sampler/frames.h"

#include "host/wasmtime/origins.h"
#include "host/wasmtime/sampler/callees.h"
#include "sample/skid.h"

#define ENGINE_NAME "wasmtime"
#define START_UP_NAME "instantiation"
#define ADAPTER_NAME "component adapter"
#define OMITTED_NAME "[truncated]"
#define BROKEN_NAME "[incomplete]"

typedef struct function_t {
  uint32_t id;
  ws_address_rows_t rows;  // Empty until the recorder has the function.
  ws_skid_t skid;
} function_t;

typedef struct module_t {
  ws_callees_t callees;
  uint32_t id;
} module_t;

// A compiled module or component.
typedef struct unit_t {
  ws_image_t image;
  size_t first_module;
  WS_VECTOR(function_t) functions;  // By the index of their code in the image.
} unit_t;

// An address in compiled code. Frames are WS_NONE until they are needed.
typedef struct place_t {
  uintptr_t address;
  unit_t *unit;
  const ws_code_t *code;  // NULL between functions.
  uint32_t frame;
  uint32_t host_frame;  // Of the host code that is called from here.
  bool is_forwarding;   // Set with `host_frame`: only the caller knows which import is meant.
} place_t;

struct ws_frames_t {
  ws_recorder_t *recorder;
  WS_VECTOR(module_t) modules;
  WS_VECTOR(unit_t) units;
  ws_key_set_t addresses;
  WS_VECTOR(place_t) places;  // By the ids of `addresses`.
  ws_key_set_t named_functions;
  WS_VECTOR(uint32_t) named_frames;  // By the ids of `named_functions`.
  ws_writer_t name;
  // Filled from the end, since a walk starts with the innermost frame.
  uint32_t stack[WS_WALK_LIMIT + 1];
  size_t depth;
};

ws_status_t ws_frames_create(ws_recorder_t *recorder, ws_frames_t **out_frames) {
  *out_frames = calloc(1, sizeof **out_frames);
  if (!*out_frames) return ws_out_of_memory();
  (*out_frames)->recorder = recorder;
  return WS_OK;
}

void ws_frames_destroy(ws_frames_t *frames) {
  if (!frames) return;
  for (size_t i = 0; i < frames->units.count; i++) {
    unit_t *unit = &frames->units.items[i];
    ws_image_release(&unit->image);
    for (size_t j = 0; j < unit->functions.count; j++) {
      WS_RELEASE(&unit->functions.items[j].rows);
      ws_skid_release(&unit->functions.items[j].skid);
    }
    WS_RELEASE(&unit->functions);
  }
  WS_RELEASE(&frames->units);
  for (size_t i = 0; i < frames->modules.count; i++) {
    ws_callees_release(&frames->modules.items[i].callees);
  }
  WS_RELEASE(&frames->modules);
  ws_key_set_release(&frames->addresses);
  WS_RELEASE(&frames->places);
  ws_key_set_release(&frames->named_functions);
  WS_RELEASE(&frames->named_frames);
  ws_writer_release(&frames->name);
  free(frames);
}

static ws_range_t text_of(const unit_t *unit) {
  return (ws_range_t){(uintptr_t)unit->image.text.data, unit->image.text.size};
}

ws_status_t ws_frames_add_module(ws_frames_t *frames, const ws_module_t *module,
                                 uint32_t recorded_module) {
  return WS_PUSH(&frames->modules, (module_t){.callees.module = module, .id = recorded_module});
}

ws_status_t ws_frames_add_image(ws_frames_t *frames, ws_image_t *image, size_t first_module) {
  ws_status_t status =
      WS_PUSH(&frames->units, (unit_t){.image = *image, .first_module = first_module});
  if (status) ws_image_release(image);
  WS_TRY(status);
  return WS_RESIZE(&frames->units.items[frames->units.count - 1].functions, image->codes.count);
}

// The place is valid until the next call. The walk has checked that the address is in an image.
static ws_status_t find_place(ws_frames_t *frames, uintptr_t address, place_t **out_place) {
  uint32_t id = 0;
  WS_TRY(ws_key_set_add(&frames->addresses, &address, sizeof address, &id));
  if (id == frames->places.count) {
    unit_t *unit = frames->units.items;
    unit_t *last = unit + frames->units.count - 1;
    while (unit < last && !ws_range_has(text_of(unit), address)) unit++;
    const ws_code_t *code = ws_image_code_at(&unit->image, address);
    WS_TRY(WS_PUSH(&frames->places, (place_t){address, unit, code, WS_NONE, WS_NONE, false}));
  }
  *out_place = &frames->places.items[id];
  return WS_OK;
}

static function_t *function_of(const place_t *place) {
  return &place->unit->functions.items[place->code - place->unit->image.codes.items];
}

// The place's code must be a module's.
static module_t *module_of(const ws_frames_t *frames, const place_t *place) {
  return &frames->modules.items[place->unit->first_module + place->code->module];
}

// Moves from the interrupted address to the instruction that was holding the processor up.
static ws_status_t undo_skid(ws_frames_t *frames, place_t **inout_place) {
  const place_t *place = *inout_place;
  const ws_code_t *code = place->code;
  if (code->kind != WS_CODE_FUNCTION) return WS_OK;
  uint32_t native_offset = (uint32_t)(place->address - code->address);
  WS_TRY(ws_skid_undo(&function_of(place)->skid, place->unit->image.isa,
                      (ws_bytes_t){ws_memory_at(code->address), code->size}, &native_offset));
  return find_place(frames, code->address + native_offset, inout_place);
}

static ws_status_t named_frame(ws_frames_t *frames, ws_function_kind_t kind, const char *name,
                               uint32_t *out_frame) {
  uint32_t function = 0;
  uint32_t id = 0;
  WS_TRY(ws_recorder_add_named_function(frames->recorder, kind, name, &function));
  WS_TRY(ws_key_set_add(&frames->named_functions, &function, sizeof function, &id));
  if (id == frames->named_frames.count) {
    WS_TRY(ws_recorder_add_frame(frames->recorder, function, WS_NONE, WS_NONE, out_frame));
    WS_TRY(WS_PUSH(&frames->named_frames, *out_frame));
  }
  *out_frame = frames->named_frames.items[id];
  return WS_OK;
}

static uint32_t offset_of(const place_t *place) {
  return ws_image_offset_at(&place->unit->image, place->code, place->address);
}

static ws_status_t add_guest_frame(ws_frames_t *frames, place_t *place) {
  module_t *module = module_of(frames, place);
  const ws_code_t *code = place->code;
  function_t *function = function_of(place);
  if (function->rows.count == 0) {
    uint32_t body = ws_module_body(module->callees.module, code->index)->offset;
    ws_native_code_t native;
    WS_TRY(ws_native_code_with_origins(&place->unit->image, code, body, &function->rows, &native));
    WS_TRY(ws_recorder_add_function(frames->recorder, module->id, code->index, &native,
                                    &function->id));
  }
  uint32_t native_offset = (uint32_t)(place->address - code->address);
  return ws_recorder_add_frame(frames->recorder, function->id,
                               ws_origin_at(&function->rows, native_offset), native_offset,
                               &place->frame);
}

// Helpers are called directly, each through a trampoline of its own. Imports share theirs.
static ws_status_t add_host_frame(ws_frames_t *frames, place_t *call) {
  if (!call->code || call->code->kind == WS_CODE_ENTRY) {
    return named_frame(frames, WS_FUNCTION_HOST, WS_UNKNOWN_IMPORT_NAME, &call->host_frame);
  }
  if (call->code->module == WS_NONE) {
    return named_frame(frames, WS_FUNCTION_ENGINE, ENGINE_NAME, &call->host_frame);
  }
  module_t *module = module_of(frames, call);
  uintptr_t target = ws_direct_callee(call->unit->image.isa, call->address + 1);
  const ws_code_t *callee = ws_image_code_at(&call->unit->image, target);
  if (callee && callee->kind == WS_CODE_BUILTIN && callee->address == target) {
    const char *name = ws_helper_name(module->callees.module, offset_of(call), callee->name);
    return named_frame(frames, WS_FUNCTION_ENGINE, name, &call->host_frame);
  }
  call->is_forwarding = ws_is_forwarder(module->callees.module, call->code->index);
  frames->name.size = 0;
  WS_TRY(ws_write_import_name(&module->callees, offset_of(call), frames->modules.count == 1,
                              &frames->name));
  const char *name = ws_writer_text(&frames->name);
  WS_TRY(ws_writer_status(&frames->name));
  return named_frame(frames, WS_FUNCTION_HOST, name, &call->host_frame);
}

static void push(ws_frames_t *frames, uint32_t frame) {
  frames->stack[WS_COUNT_OF(frames->stack) - ++frames->depth] = frame;
}

static ws_status_t push_named(ws_frames_t *frames, ws_function_kind_t kind, const char *name) {
  uint32_t frame = 0;
  WS_TRY(named_frame(frames, kind, name, &frame));
  push(frames, frame);
  return WS_OK;
}

static bool is_address(uintptr_t word) {
  return word > WS_WALK_BROKEN;
}

// The next two words of the walk.
typedef struct callers_t {
  uintptr_t inner;
  uintptr_t outer;
} callers_t;

static ws_status_t find_host_call(ws_frames_t *frames, uintptr_t return_address,
                                  place_t **out_call) {
  WS_TRY(find_place(frames, return_address - 1, out_call));
  return (*out_call)->host_frame == WS_NONE ? add_host_frame(frames, *out_call) : WS_OK;
}

static ws_status_t push_host(ws_frames_t *frames, callers_t callers) {
  if (!is_address(callers.inner)) return push_named(frames, WS_FUNCTION_ENGINE, ENGINE_NAME);
  place_t *call = NULL;
  WS_TRY(find_place(frames, callers.inner - 1, &call));
  // A resource is dropped through two trampolines, and the outer one gives the frame.
  if (call->code && call->code->kind == WS_CODE_EXIT) return WS_OK;
  WS_TRY(find_host_call(frames, callers.inner, &call));
  if (call->is_forwarding && is_address(callers.outer)) {
    WS_TRY(find_host_call(frames, callers.outer, &call));
  }
  push(frames, call->host_frame);
  return WS_OK;
}

static ws_status_t push_code(ws_frames_t *frames, place_t *place, callers_t callers) {
  switch (place->code->kind) {
    case WS_CODE_FUNCTION:
      if (place->frame == WS_NONE) WS_TRY(add_guest_frame(frames, place));
      push(frames, place->frame);
      return WS_OK;
    case WS_CODE_EXIT:
    case WS_CODE_BUILTIN:
      return push_host(frames, callers);
    case WS_CODE_ADAPTER:
      return push_named(frames, WS_FUNCTION_ENGINE, ADAPTER_NAME);
    case WS_CODE_START_UP:
      return push_named(frames, WS_FUNCTION_ENGINE, START_UP_NAME);
    default:
      return frames->depth == 0 ? push_named(frames, WS_FUNCTION_ENGINE, ENGINE_NAME) : WS_OK;
  }
}

// An entry trampoline, and nothing else, is called by the host. A walk that says otherwise has
// gone wrong there.
static ws_status_t push_walk(ws_frames_t *frames, const uintptr_t *words, size_t count,
                             bool is_retrying, bool *out_is_whole) {
  *out_is_whole = false;
  for (size_t i = 0; i < count; i++) {
    uintptr_t caller = i + 1 < count ? words[i + 1] : WS_WALK_HOST;
    callers_t callers = {caller, i + 2 < count ? words[i + 2] : WS_WALK_HOST};
    if (words[i] == WS_WALK_BROKEN) return WS_OK;
    if (words[i] == WS_WALK_OMITTED) WS_TRY(push_named(frames, WS_FUNCTION_MARKER, OMITTED_NAME));
    if (words[i] == WS_WALK_HOST) WS_TRY(push_host(frames, callers));
    if (!is_address(words[i])) continue;
    place_t *place = NULL;
    WS_TRY(find_place(frames, i == 0 ? words[i] : words[i] - 1, &place));
    if (!place->code) return WS_OK;
    if (i == 0 && !is_retrying) WS_TRY(undo_skid(frames, &place));
    bool is_entry = place->code->kind == WS_CODE_ENTRY;
    WS_TRY(push_code(frames, place, callers));
    if (caller != WS_WALK_OMITTED && is_entry != (caller == WS_WALK_HOST)) return WS_OK;
  }
  *out_is_whole = true;
  return WS_OK;
}

ws_status_t ws_frames_of_walk(ws_frames_t *frames, const uintptr_t *words, size_t word_count,
                              bool is_retrying, ws_sample_t *sample) {
  frames->depth = 0;
  bool is_whole = false;
  WS_TRY(push_walk(frames, words, word_count, is_retrying, &is_whole));
  if (!is_whole) WS_TRY(push_named(frames, WS_FUNCTION_MARKER, BROKEN_NAME));
  sample->frames = frames->stack + WS_COUNT_OF(frames->stack) - frames->depth;
  sample->depth = frames->depth;
  return WS_OK;
}
