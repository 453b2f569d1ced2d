#include "sample/late.h"

#include "sample/go/stacks.h"
#include "sample/naming.h"

#define PLACE_BIT WS_FIRST_PLACE

typedef struct place_t {
  uint64_t address;
  uint16_t isa;
  uint16_t is_innermost;
  uint16_t is_interrupted;
  uint16_t is_retrying;
} place_t;

static ws_status_t push_place(ws_host_t *host, const ws_trace_t *trace, size_t index,
                              ws_stack_t *stack) {
  const ws_trace_step_t *step = &trace->steps.items[index];
  const ws_registers_t *registers = &trace->tick->registers;
  place_t place = {step->address, (uint16_t)registers->isa, index == 0, step->is_interrupted,
                   index == 0 && registers->is_retrying};
  uint32_t id = 0;
  WS_TRY(ws_key_set_add(&((ws_late_t *)host)->places, &place, sizeof place, &id));
  return ws_stack_push(stack, PLACE_BIT | id);
}

bool ws_late_mark(ws_late_t *late, ws_trace_t *trace) {
  if (!trace->process->code.late_host) return false;
  late->host.push_frames = push_place;
  late->region.host = &late->host;
  bool is_late = false;
  for (size_t i = 0; i < trace->steps.count; i++) {
    ws_trace_step_t *step = &trace->steps.items[i];
    const ws_mapping_t *mapping =
        step->region ? NULL : ws_process_mapping_at(trace->process, step->address);
    if (!mapping || mapping->inode != 0 || strcmp(mapping->path, "[vdso]") == 0) continue;
    step->region = &late->region;
    is_late = true;
  }
  return is_late;
}

static const place_t *place_of(const ws_late_t *late, uint32_t frame) {
  return (const place_t *)late->places.keys + (frame & ~PLACE_BIT);
}

static ws_region_t *region_of(const ws_late_t *late, const ws_process_t *process, uint32_t frame) {
  ws_region_t *region = ws_code_map_find(&process->code, place_of(late, frame)->address);
  return region && region->host == process->code.late_host ? region : NULL;
}

static ws_status_t push_named_place(ws_late_t *late, ws_process_t *process, uint32_t frame,
                                    ws_stack_t *stack) {
  ws_region_t *region = region_of(late, process, frame);
  if (!region) return ws_stack_push_named(stack, WS_FUNCTION_HOST, WS_UNKNOWN_CODE_NAME);
  const place_t *place = place_of(late, frame);
  ws_trace_step_t steps[] = {{.region = &late->region},
                             {place->address, place->is_interrupted, region, 0}};
  ws_tick_t tick = {.process = process->id,
                    .registers = {(ws_isa_t)place->isa, .is_retrying = place->is_retrying}};
  size_t index = !place->is_innermost;
  ws_trace_t trace = {process, &tick, .steps = {steps + 1 - index, index + 1, index + 1}};
  return region->host->push_frames(region->host, &trace, index, stack);
}

static bool has_names(const ws_late_t *late, const ws_process_t *process,
                      const ws_sample_t *sample) {
  for (size_t i = 0; i < sample->depth; i++) {
    if (sample->frames[i] & PLACE_BIT && !region_of(late, process, sample->frames[i])) return false;
  }
  return true;
}

static ws_status_t name_sample(ws_late_t *late, ws_process_t *process, ws_stack_t *stack,
                               ws_sample_t *sample) {
  stack->frames.count = 0;
  for (size_t i = 0; i < sample->depth; i++) {
    uint32_t frame = sample->frames[i];
    WS_TRY(frame & PLACE_BIT ? push_named_place(late, process, frame, stack)
                             : ws_stack_push(stack, frame));
  }
  if (stack->frames.count == 0) {
    WS_TRY(ws_stack_push_named(stack, WS_FUNCTION_HOST, WS_UNKNOWN_CODE_NAME));
  }
  WS_TRY(ws_go_complete_stack(stack, (ws_bytes_t){0}, &(ws_go_outcome_t){0}));
  sample->frames = stack->frames.items;
  sample->depth = stack->frames.count;
  return WS_OK;
}

static ws_status_t go_through(ws_late_t *late, ws_backlog_t *held, ws_process_t *process,
                              bool is_last, ws_stack_t *stack, ws_late_receiver_t receiver) {
  for (size_t i = 0; i < held->samples.count; i++) {
    uint32_t thread = held->samples.items[i].thread;
    ws_sample_t sample;
    WS_TRY(ws_backlog_get(held, i, &sample));
    if (is_last || has_names(late, process, &sample)) {
      WS_TRY(name_sample(late, process, stack, &sample));
      WS_TRY(receiver.receive(receiver.context, thread, &sample));
    } else {
      WS_TRY(ws_backlog_add(&late->samples, thread, &sample));
    }
  }
  return WS_OK;
}

ws_status_t ws_late_resolve(ws_late_t *late, ws_process_t *process, bool is_last, ws_stack_t *stack,
                            ws_late_receiver_t receiver) {
  size_t named_count = 0;
  for (uint32_t id = 0; id < late->places.count; id++) {
    named_count += region_of(late, process, id) != NULL;
  }
  if (named_count == late->named_count && !is_last) return WS_OK;
  late->named_count = named_count;
  ws_backlog_t held = late->samples;
  late->samples = (ws_backlog_t){0};
  ws_status_t status = go_through(late, &held, process, is_last, stack, receiver);
  ws_backlog_release(&held);
  if (late->samples.samples.count == 0) ws_late_release(late);
  return status;
}

void ws_late_release(ws_late_t *late) {
  ws_key_set_release(&late->places);
  ws_backlog_release(&late->samples);
  *late = (ws_late_t){0};
}
