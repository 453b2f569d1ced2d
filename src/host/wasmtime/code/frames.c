#include "host/wasmtime/code/frames.h"

#include <stdio.h>

#include "host/wasmtime/code/inlining.h"
#include "host/wasmtime/code/origins.h"
#include "sample/skid.h"
#include "symbols/demangle.h"

#define START_UP_NAME "instantiation"
#define ADAPTER_NAME "component adapter"
#define UNNAMED_NAME "wasm without symbols"

typedef struct ws_compiled_function_t {
  uint32_t id;
  ws_address_rows_t rows;  // Empty until the recorder has the function.
  ws_skid_t skid;
} function_t;

// An offset in the text. Frames are WS_NONE until they are needed.
typedef struct ws_code_place_t {
  ws_image_frames_t *frames;
  uint32_t text_offset;
  const ws_code_t *code;  // NULL between functions.
  uint32_t frame;
  uint32_t host_frame;  // Of the host code that is called from here.
  bool is_forwarding;   // Set with `host_frame`: only the caller knows which import is meant.
} place_t;

ws_status_t ws_image_frames_add_module(ws_image_frames_t *frames, const ws_module_t *module,
                                       uint32_t recorded_id, bool is_alone) {
  ws_image_module_t added = {{.module = module, .is_alone = is_alone}, recorded_id};
  return WS_PUSH(&frames->modules, added);
}

ws_region_t ws_image_region(ws_image_frames_t *frames, struct ws_host_t *host,
                            uint64_t text_address) {
  return (ws_region_t){.start = text_address,
                       .size = frames->image.text.size,
                       .host = host,
                       .is_wasm = true,
                       .is_worth_scanning = true,
                       .code = frames->image.text.data,
                       .data = frames};
}

void ws_image_frames_release(ws_image_frames_t *frames) {
  ws_image_release(&frames->image);
  for (size_t i = 0; i < frames->modules.count; i++) {
    ws_callees_release(&frames->modules.items[i].callees);
  }
  WS_RELEASE(&frames->modules);
  for (size_t i = 0; i < frames->functions.count; i++) {
    WS_RELEASE(&frames->functions.items[i].rows);
    ws_skid_release(&frames->functions.items[i].skid);
  }
  WS_RELEASE(&frames->functions);
  ws_key_set_release(&frames->text_offsets);
  WS_RELEASE(&frames->places);
}

// The place is valid until the next call.
static ws_status_t find_place(ws_image_frames_t *frames, uint32_t text_offset,
                              place_t **out_place) {
  uint32_t id = 0;
  if (frames->functions.count == 0)
    WS_TRY(WS_RESIZE(&frames->functions, frames->image.codes.count));
  WS_TRY(WS_RESERVE(&frames->places, frames->places.count + 1));
  WS_TRY(ws_key_set_add(&frames->text_offsets, &text_offset, sizeof text_offset, &id));
  if (id == frames->places.count) {
    const ws_code_t *code = ws_image_code_at(&frames->image, text_offset);
    frames->places.items[frames->places.count++] =
        (place_t){frames, text_offset, code, WS_NONE, WS_NONE, false};
  }
  *out_place = &frames->places.items[id];
  return WS_OK;
}

static ws_status_t place_of(const ws_trace_step_t *step, place_t **out_place) {
  return find_place(step->region->data, (uint32_t)(step->address - step->region->start), out_place);
}

static bool has_caller(const ws_trace_t *trace, const ws_trace_step_t *step) {
  size_t next = (size_t)(step - trace->steps.items) + 1;
  return next < trace->steps.count && next != trace->gap;
}

// NULL unless there is such a step, and it is in an image.
static const ws_trace_step_t *caller_of(const ws_trace_t *trace, const ws_trace_step_t *step) {
  const ws_trace_step_t *caller = step + 1;
  bool is_there = has_caller(trace, step) && caller->region;
  return is_there && caller->region->host == step->region->host ? caller : NULL;
}

static function_t *function_of(const place_t *place) {
  return &place->frames->functions.items[place->code - place->frames->image.codes.items];
}

// NULL if the code is no module's, or the module is not at hand.
static ws_image_module_t *module_of(const place_t *place) {
  uint32_t number = place->code->module;
  return number < place->frames->modules.count ? &place->frames->modules.items[number] : NULL;
}

// Moves from the interrupted address to the instruction that was holding the processor up.
static ws_status_t undo_skid(place_t **inout_place) {
  const place_t *place = *inout_place;
  const ws_image_t *image = &place->frames->image;
  const ws_code_t *code = place->code;
  uint32_t native_offset = place->text_offset - code->start;
  WS_TRY(ws_skid_undo(&function_of(place)->skid, image->isa,
                      (ws_bytes_t){image->text.data + code->start, code->size}, &native_offset));
  return find_place(place->frames, code->start + native_offset, inout_place);
}

static ws_status_t add_frame_from_symbol(ws_stack_t *stack, place_t *place) {
  const char *name = ws_code_function_name(place->code);
  char numbered[sizeof "func[4294967295]"];
  snprintf(numbered, sizeof numbered, "func[%u]", place->code->index);
  ws_strings_t strings = {0};
  ws_status_t status = ws_demangle(&strings, name ? name : numbered, &name);
  if (!status) status = ws_stack_named_frame(stack, WS_FUNCTION_FOREIGN, name, &place->frame);
  ws_strings_release(&strings);
  return status;
}

// Inlined code would be charged to the instruction that follows it, so there the gaps stay.
static ws_status_t read_code(ws_image_frames_t *frames, const ws_code_t *code,
                             const ws_module_t *module, ws_address_rows_t *rows,
                             ws_native_code_t *out_native) {
  bool has_inlined = false;
  if (frames->may_inline) {
    WS_TRY(ws_image_native_code(&frames->image, code, rows, out_native));
    WS_TRY(ws_has_inlined_calls(&frames->image, code, out_native, module, &has_inlined));
  }
  frames->has_inlined |= has_inlined;
  if (has_inlined) return WS_OK;
  uint32_t body = ws_module_body(module, code->index)->offset;
  return ws_native_code_with_origins(&frames->image, code, body, rows, out_native);
}

static ws_status_t add_guest_frame(ws_stack_t *stack, place_t *place) {
  const ws_image_module_t *module = module_of(place);
  if (!module) return add_frame_from_symbol(stack, place);
  const ws_code_t *code = place->code;
  function_t *function = function_of(place);
  if (function->rows.count == 0) {
    ws_native_code_t native;
    WS_TRY(read_code(place->frames, code, module->callees.module, &function->rows, &native));
    WS_TRY(ws_recorder_add_function(stack->recorder, module->recorded_id, code->index, &native,
                                    &function->id));
  }
  uint32_t native_offset = place->text_offset - code->start;
  return ws_recorder_add_frame(stack->recorder, function->id,
                               ws_origin_at(&function->rows, native_offset), native_offset,
                               &place->frame);
}

// Helpers are called directly, each through a trampoline of its own. Imports share theirs.
static ws_status_t add_host_frame(ws_stack_t *stack, place_t *call) {
  const ws_image_t *image = &call->frames->image;
  ws_image_module_t *module = module_of(call);
  const ws_module_t *wasm = module ? module->callees.module : NULL;
  uint32_t offset = ws_image_offset_at(image, call->code, call->text_offset);
  const ws_code_t *callee = ws_image_direct_callee(image, call->text_offset + 1);
  if (callee && callee->kind == WS_CODE_BUILTIN) {
    const char *name = ws_helper_name(wasm, offset, callee->name);
    return ws_stack_named_frame(stack, WS_FUNCTION_ENGINE, name, &call->host_frame);
  }
  if (call->code->module == WS_NONE && call->code->kind != WS_CODE_ENTRY) {
    return ws_stack_named_frame(stack, WS_FUNCTION_ENGINE, WS_ENGINE_NAME, &call->host_frame);
  }
  if (!module || call->code->kind == WS_CODE_ENTRY) {
    return ws_stack_named_frame(stack, WS_FUNCTION_HOST, WS_UNKNOWN_IMPORT_NAME, &call->host_frame);
  }
  call->is_forwarding = ws_is_forwarder(wasm, call->code->index);
  ws_writer_t writer = {0};
  ws_status_t status = ws_write_import_name(&module->callees, offset, &writer);
  const char *name = ws_writer_text(&writer);
  if (!status) status = ws_writer_status(&writer);
  if (!status) status = ws_stack_named_frame(stack, WS_FUNCTION_HOST, name, &call->host_frame);
  ws_writer_release(&writer);
  return status;
}

// For the host code that `step` has called. Accepts NULL.
static ws_status_t push_host(const ws_trace_t *trace, const ws_trace_step_t *step,
                             ws_stack_t *stack) {
  uint32_t frame = WS_NONE;
  for (int tries = 2; tries > 0 && step; tries--, step = caller_of(trace, step)) {
    place_t *call = NULL;
    WS_TRY(place_of(step, &call));
    if (!call->code) break;
    // A resource is dropped through two trampolines, and the outer one gives the frame.
    if (call->code->kind == WS_CODE_EXIT && frame == WS_NONE) return WS_OK;
    if (call->host_frame == WS_NONE) WS_TRY(add_host_frame(stack, call));
    frame = call->host_frame;
    if (!call->is_forwarding) break;
  }
  if (frame == WS_NONE) return ws_stack_push_named(stack, WS_FUNCTION_ENGINE, WS_ENGINE_NAME);
  return ws_stack_push(stack, frame);
}

static ws_status_t push_function(const ws_trace_t *trace, const ws_trace_step_t *step,
                                 place_t *place, ws_stack_t *stack) {
  if (step == trace->steps.items && !trace->tick->registers.is_retrying) WS_TRY(undo_skid(&place));
  if (place->frame == WS_NONE) WS_TRY(add_guest_frame(stack, place));
  WS_TRY(ws_stack_push(stack, place->frame));
  // A walk by frame pointers misses the trampoline if the host's function has no frame.
  bool calls_host = !step->is_interrupted && !step[-1].region;
  return calls_host ? push_host(trace, step, stack) : WS_OK;
}

// The host enters wasm only through a trampoline. A trace that says otherwise has gone wrong there,
// as it can in the instant when an exception is thrown.
static bool has_lost_its_way(const ws_trace_t *trace, const ws_trace_step_t *step,
                             const place_t *place) {
  if (!place->code) return true;
  return place->code->kind == WS_CODE_FUNCTION && has_caller(trace, step) && !step[1].region;
}

ws_status_t ws_push_image_frames(const ws_trace_t *trace, size_t index, ws_stack_t *stack) {
  const ws_trace_step_t *step = &trace->steps.items[index];
  place_t *place = NULL;
  WS_TRY(place_of(step, &place));
  if (place->frames->image.codes.count == 0) {
    if (index > 0 && step[-1].region == step->region) return WS_OK;
    return ws_stack_push_named(stack, WS_FUNCTION_FOREIGN, UNNAMED_NAME);
  }
  if (has_lost_its_way(trace, step, place)) {
    WS_TRY(ws_stack_start_again(stack));
    if (!place->code) return WS_OK;
  }
  switch (place->code->kind) {
    case WS_CODE_FUNCTION:
      return push_function(trace, step, place, stack);
    case WS_CODE_EXIT:
    case WS_CODE_BUILTIN:
      return push_host(trace, caller_of(trace, step), stack);
    case WS_CODE_ADAPTER:
      return ws_stack_push_named(stack, WS_FUNCTION_ENGINE, ADAPTER_NAME);
    case WS_CODE_START_UP:
      return ws_stack_push_named(stack, WS_FUNCTION_ENGINE, START_UP_NAME);
    default:
      if (index > 0 && step[-1].region) return WS_OK;
      return ws_stack_push_named(stack, WS_FUNCTION_ENGINE, WS_ENGINE_NAME);
  }
}
