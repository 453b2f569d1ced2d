#include "host/node/sampling/bodies.h"

#include "host/node/sampling/names.h"
#include "host/node/sampling/spread.h"
#include "sample/skid.h"

struct ws_node_body_t {
  ws_isa_t isa;
  ws_writer_t code;
  ws_writer_t name;  // Only if the module or the function is not known.
  uint32_t module;   // These two in the recorder.
  uint32_t function;
  ws_v8_table_t table;       // Empty if it does not fit the module.
  ws_v8_positions_t spread;  // The same.
  ws_skid_t skid;
  const char *tier;  // NULL if unknown.
  bool hides_a_callee;
};

typedef struct frame_key_t {
  uint32_t function;
  uint32_t offset;
  uint32_t native_offset;
} frame_key_t;

static ws_recorder_t *recorder_of(const ws_node_bodies_t *bodies) {
  return bodies->modules.options->recorder;
}

static ws_status_t add_function(ws_node_bodies_t *bodies, ws_node_body_t *body, uint32_t index) {
  WS_VECTOR(ws_address_row_t) rows = {0};
  WS_TRY(WS_RESERVE(&rows, body->spread.count));
  for (size_t i = 0; i < body->spread.count; i++) {
    ws_v8_place_t place = body->spread.items[i].place;
    while (place.call != 0) place = body->table.calls.items[place.call].place;
    rows.items[rows.count++] =
        (ws_address_row_t){body->spread.items[i].native_offset, place.offset};
  }
  ws_native_code_t native = {.isa = body->isa,
                             .bytes = ws_writer_bytes(&body->code),
                             .rows = rows.items,
                             .row_count = rows.count,
                             .label = body->tier};
  ws_status_t status =
      ws_recorder_add_function(recorder_of(bodies), body->module, index, &native, &body->function);
  WS_RELEASE(&rows);
  return status;
}

static ws_status_t find_hidden_callee(ws_node_body_t *body) {
  const ws_v8_table_t *table = &body->table;
  bool *is_placed = calloc(table->calls.count, sizeof *is_placed);
  if (!is_placed) return ws_out_of_memory();
  for (size_t i = 0; i < table->positions.count; i++) {
    is_placed[table->positions.items[i].place.call] = true;
  }
  for (size_t i = 1; i < table->calls.count; i++) body->hides_a_callee |= !is_placed[i];
  free(is_placed);
  return WS_OK;
}

// Decoding is most of what a body costs, so one listing serves for both.
static ws_status_t read_machine_code(ws_node_body_t *body, ws_v8_place_t start) {
  ws_listing_request_t request = {
      .isa = body->isa, .code = ws_writer_bytes(&body->code), .omit_text = true};
  ws_listing_t listing;
  WS_TRY(ws_listing_make(&request, &listing));
  ws_status_t status = ws_v8_spread_positions(body->isa, request.code, &listing,
                                              &body->table.positions, start, &body->spread);
  if (!status) status = ws_skid_measure(&body->skid, &listing, request.code.size);
  ws_listing_release(&listing);
  return status;
}

// V8 cuts a long name short, and then only its private tables have the index.
static ws_status_t describe(ws_node_bodies_t *bodies, const ws_code_t *code, ws_node_body_t *body) {
  ws_wasm_name_t name = ws_v8_wasm_name(code->name);
  ws_node_module_t module;
  WS_TRY(ws_node_modules_find(&bodies->modules, code->event.module, &module));
  bool fits = false;
  if (module.binary && (name.index == WS_NONE || name.index == code->event.function)) {
    WS_TRY(ws_v8_table_read(code, &module.binary->module, &body->table, &fits));
  }
  uint32_t index = fits ? code->event.function : name.index;
  const ws_body_t *wasm = module.binary ? ws_module_body(&module.binary->module, index) : NULL;
  if (fits && wasm) {
    WS_TRY(read_machine_code(body, (ws_v8_place_t){0, wasm->offset}));
    WS_TRY(find_hidden_callee(body));
    WS_TRY(ws_recorder_limit_resolution(recorder_of(bodies), WS_RESOLUTION_APPROXIMATE_LINE));
  } else {
    ws_v8_table_release(&body->table);
    bodies->unplaced_count++;
  }
  body->module = module.id;
  body->tier = name.tier;
  if (wasm) return add_function(bodies, body, index);
  body->function = WS_NONE;
  ws_write_bytes(&body->name, name.function);
  return ws_writer_status(&body->name);
}

ws_status_t ws_node_bodies_find(ws_node_bodies_t *bodies, ws_isa_t isa, const ws_code_t *code,
                                ws_node_body_t **out_body) {
  const uint64_t key[] = {code->event.module, code->event.function,
                          ws_hash(code->name.data, code->event.size - sizeof code->event)};
  uint32_t id;
  WS_TRY(WS_RESERVE(&bodies->all, bodies->hashes.count + 1));
  WS_TRY(ws_key_set_add(&bodies->hashes, key, sizeof key, &id));
  if (id == bodies->all.count) {
    ws_node_body_t *body = calloc(1, sizeof *body);
    if (!body) return ws_out_of_memory();
    bodies->all.items[bodies->all.count++] = body;
    body->isa = isa;
    ws_write_bytes(&body->code, code->machine_code);
    WS_TRY(ws_writer_status(&body->code));
    WS_TRY(describe(bodies, code, body));
  }
  *out_body = bodies->all.items[id];
  return WS_OK;
}

const uint8_t *ws_node_body_code(const ws_node_body_t *body) {
  return body->code.data;
}

static ws_status_t push_frame(ws_node_bodies_t *bodies, frame_key_t key, ws_stack_t *stack) {
  uint32_t id;
  WS_TRY(WS_RESERVE(&bodies->frames, bodies->frame_keys.count + 1));
  WS_TRY(ws_key_set_add(&bodies->frame_keys, &key, sizeof key, &id));
  if (id == bodies->frames.count) {
    WS_TRY(ws_recorder_add_frame(recorder_of(bodies), key.function, key.offset, key.native_offset,
                                 &bodies->frames.items[bodies->frames.count++]));
  }
  return ws_stack_push(stack, bodies->frames.items[id]);
}

static ws_status_t find_inlined(ws_node_bodies_t *bodies, uint32_t module, uint32_t index,
                                uint32_t *out_function) {
  const uint32_t key[] = {module, index};
  uint32_t id;
  WS_TRY(WS_RESERVE(&bodies->inlined_functions, bodies->inlined_keys.count + 1));
  WS_TRY(ws_key_set_add(&bodies->inlined_keys, key, sizeof key, &id));
  if (id == bodies->inlined_functions.count) {
    bodies->inlined_functions.count++;
    WS_TRY(ws_recorder_add_function(recorder_of(bodies), module, index, NULL,
                                    &bodies->inlined_functions.items[id]));
  }
  *out_function = bodies->inlined_functions.items[id];
  return WS_OK;
}

static ws_status_t push_place(ws_node_bodies_t *bodies, const ws_node_body_t *body,
                              ws_v8_place_t place, uint32_t native_offset, ws_stack_t *stack) {
  size_t first = stack->frames.count;
  for (; place.call != 0; place = body->table.calls.items[place.call].place) {
    uint32_t function;
    WS_TRY(
        find_inlined(bodies, body->module, body->table.calls.items[place.call].callee, &function));
    WS_TRY(push_frame(bodies, (frame_key_t){function, place.offset, WS_NONE}, stack));
  }
  WS_TRY(push_frame(bodies, (frame_key_t){body->function, place.offset, native_offset}, stack));
  uint32_t *frames = stack->frames.items;
  for (size_t last = stack->frames.count - 1; first < last; first++, last--) {
    uint32_t inner = frames[first];
    frames[first] = frames[last];
    frames[last] = inner;
  }
  return WS_OK;
}

ws_status_t ws_node_bodies_push(ws_node_bodies_t *bodies, ws_node_body_t *body,
                                const ws_trace_step_t *step, const ws_tick_t *tick,
                                ws_stack_t *stack) {
  if (step->is_interrupted) {
    uint32_t count = tick->running ? tick->running : 1;  // A tick that is named late has none.
    bodies->samples += count;
    if (body->tier && strcmp(body->tier, WS_V8_LIFTOFF) == 0) bodies->liftoff_samples += count;
    if (body->hides_a_callee) bodies->hiding_samples += count;
  }
  if (body->function == WS_NONE) {
    return ws_stack_push_named(stack, WS_FUNCTION_FOREIGN, ws_writer_text(&body->name));
  }
  uint32_t native_offset = (uint32_t)(step->address - step->region->start);
  if (step->is_interrupted && !tick->registers.is_retrying) {
    WS_TRY(ws_skid_undo(&body->skid, body->isa, ws_writer_bytes(&body->code), &native_offset));
  }
  // A call has a position of its own.
  const ws_v8_position_t *position = ws_v8_position_at(
      step->is_interrupted ? &body->spread : &body->table.positions, native_offset);
  return push_place(bodies, body, position ? position->place : (ws_v8_place_t){0, WS_NONE},
                    native_offset, stack);
}

void ws_node_bodies_release(ws_node_bodies_t *bodies) {
  for (size_t i = 0; i < bodies->all.count; i++) {
    ws_node_body_t *body = bodies->all.items[i];
    ws_writer_release(&body->code);
    ws_writer_release(&body->name);
    ws_v8_table_release(&body->table);
    WS_RELEASE(&body->spread);
    ws_skid_release(&body->skid);
    free(body);
  }
  WS_RELEASE(&bodies->all);
  ws_key_set_release(&bodies->hashes);
  ws_key_set_release(&bodies->frame_keys);
  WS_RELEASE(&bodies->frames);
  ws_key_set_release(&bodies->inlined_keys);
  WS_RELEASE(&bodies->inlined_functions);
  ws_node_modules_release(&bodies->modules);
}
