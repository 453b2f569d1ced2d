#include "sample/unwind.h"

#include "sample/host.h"

enum { CODE_REACH = 48, CODE_MARGIN = 16 };

// AArch64 may sign return addresses in their high bits.
#define ARM_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

// The code around a pc, with zeros where there is none.
typedef struct window_t {
  uint8_t bytes[2 * (CODE_REACH + CODE_MARGIN)];
} window_t;

static const uint8_t *read_window(const ws_process_t *process, const ws_trace_step_t *step,
                                  window_t *window) {
  *window = (window_t){0};
  const ws_region_t *region = step->region;
  const ws_mapping_t *mapping = ws_process_mapping_at(process, step->address);
  uint64_t start = region ? region->start : mapping->start;
  uint64_t end = start + (region ? region->size : mapping->size);
  uint64_t before = step->address - start < CODE_REACH ? step->address - start : CODE_REACH;
  uint64_t after = end - step->address < CODE_REACH ? end - step->address : CODE_REACH;
  uint8_t *pc = window->bytes + sizeof window->bytes / 2;
  if (region && region->code) {
    memcpy(pc - before, region->code + (step->address - before - start), before + after);
  } else {
    ws_process_read(process, step->address - before, pc - before, before + after);
  }
  return pc;
}

// x86-64 has two encodings of a move, and engines differ.
static bool x86_has_no_frame(const uint8_t *pc) {
  return pc[0] == 0xc3 || pc[0] == 0xc2 || memcmp(pc, "\x55\x48\x8b\xec", 4) == 0 ||
         memcmp(pc - 4, "\x48\x8b\xe5\x5d", 4) == 0;
}

// Code of which nothing is known may be a stub without a frame. Then the top of the stack is the
// return address into the generated code that called it.
static bool is_called_stub(const ws_trace_t *trace, const ws_registers_t *registers) {
  uintptr_t top = 0;
  if (!ws_tick_word(trace->tick, registers->sp, &top)) return false;
  const ws_region_t *caller = ws_code_map_find(&trace->process->code, top - 1);
  if (!caller) return false;
  window_t window;
  const uint8_t *after =
      read_window(trace->process,
                  &(ws_trace_step_t){.address = top - 1, .region = (ws_region_t *)caller}, &window);
  after++;
  bool calls_register = after[-2] == 0xff && (after[-1] & 0xf8) == 0xd0;
  bool calls_through_memory = (after[-3] == 0xff && (after[-2] & 0xf8) == 0x50) ||
                              (after[-6] == 0xff && (after[-5] & 0x38) == 0x10);
  return after[-5] == 0xe8 || calls_register || calls_through_memory;
}

// Generated code without a region is mostly a function that is yet to be named, with old return
// addresses in its frame. But it may be a table of jumps.
static bool may_be_stub(const ws_trace_t *trace, const ws_trace_step_t *step, const uint8_t *pc) {
  if (step->region) return step->region->is_stub;
  if (ws_process_mapping_at(trace->process, step->address)->inode != 0) return true;
  return pc[0] == 0xe9 || (pc[0] == 0xff && pc[1] == 0x25);
}

static ws_caller_t find_caller(const ws_trace_t *trace, const ws_trace_step_t *step,
                               const ws_registers_t *registers) {
  if (!step->is_interrupted) return (ws_caller_t){WS_CALLER_IN_RECORD, registers->fp};
  bool is_x86 = registers->isa == WS_ISA_X86_64;
  ws_caller_t frameless = {is_x86 ? WS_CALLER_ON_STACK : WS_CALLER_IN_LINK, registers->sp};
  const ws_region_t *region = step->region;
  if (region && step->address - region->start < region->frameless_size) return frameless;
  window_t window;
  const uint8_t *pc = read_window(trace->process, step, &window);
  if (is_x86 && (x86_has_no_frame(pc) ||
                 (may_be_stub(trace, step, pc) && is_called_stub(trace, registers)))) {
    return frameless;
  }
  if (is_x86 && memcmp(pc - 1, "\x55\x48\x8b\xec", 4) == 0) {
    return (ws_caller_t){WS_CALLER_IN_RECORD, registers->sp};
  }
  ws_registers_t local = *registers;
  local.pc = (uintptr_t)pc;
  return ws_find_caller(&local);
}

static ws_unwound_t unwind_by_frame_pointer(const ws_trace_t *trace, const ws_trace_step_t *step,
                                            ws_registers_t *registers) {
  ws_caller_t caller = find_caller(trace, step, registers);
  if (caller.place == WS_CALLER_IN_LINK) {
    registers->pc = registers->link;
    return WS_UNWOUND_CALLER;
  }
  if (caller.address == 0 && !step->region) return WS_UNWOUND_OUTERMOST;
  if (caller.address % sizeof(uintptr_t) || caller.address - registers->sp > WS_FRAME_SIZE_LIMIT) {
    return WS_UNWOUND_FAILED;
  }
  uintptr_t at = caller.address;
  if (caller.place == WS_CALLER_IN_RECORD) {
    if (!ws_tick_word(trace->tick, at, &registers->fp)) return WS_UNWOUND_PAST_COPY;
    at += WS_RECORD_RETURN_ADDRESS;
  }
  if (!ws_tick_word(trace->tick, at, &registers->pc)) return WS_UNWOUND_PAST_COPY;
  registers->sp = at + sizeof(uintptr_t);
  return WS_UNWOUND_CALLER;
}

// The first step in native code since the last region that has no table, or that leaves the stack
// as the start of a fiber does. What follows is mere chance, unless it leads to a region.
typedef struct doubt_t {
  size_t step_count;  // Up to and with that step. 0 if there is none.
  ws_registers_t registers;
} doubt_t;

static ws_status_t unwind_step(ws_native_files_t *files, const ws_trace_t *trace,
                               const ws_trace_step_t *step, ws_registers_t *registers,
                               doubt_t *doubt, ws_unwound_t *out_result) {
  *out_result = WS_UNWOUND_NO_RULE;
  if (!step->region) {
    ws_native_place_t place;
    WS_TRY(ws_native_place(files, trace->process->id,
                           ws_process_mapping_at(trace->process, step->address), step->address,
                           &place));
    if (place.file) {
      WS_TRY(ws_unwind_by_table(ws_native_unwind_table(place.file), place.address,
                                !step->is_interrupted, trace->tick, registers, out_result));
    }
  }
  if (step->region) doubt->step_count = 0;
  if (*out_result == WS_UNWOUND_NO_RULE) {
    if (!step->region && !doubt->step_count) *doubt = (doubt_t){trace->steps.count, *registers};
    *out_result = unwind_by_frame_pointer(trace, step, registers);
  }
  if (registers->isa == WS_ISA_AARCH64) registers->pc &= ARM_ADDRESS_MASK;
  return WS_OK;
}

static ws_status_t walk(ws_native_files_t *files, ws_trace_t *trace, ws_registers_t registers,
                        doubt_t *doubt, bool *out_met_unknown) {
  trace->end = WS_TRACE_BROKEN;
  ws_region_t *region = NULL;
  for (ws_unwound_t result = trace->steps.count ? WS_UNWOUND_CALLER : WS_UNWOUND_INTERRUPTED;;) {
    ws_trace_step_t step = {.is_interrupted = result == WS_UNWOUND_INTERRUPTED, .fp = registers.fp};
    step.address = registers.pc - !step.is_interrupted;
    if (!region || step.address - region->start >= region->size) {
      region = ws_code_map_find(&trace->process->code, step.address);
    }
    step.region = region;
    *out_met_unknown = !step.region && !ws_process_mapping_at(trace->process, step.address);
    if (!*out_met_unknown || trace->steps.count == 0) WS_TRY(WS_PUSH(&trace->steps, step));
    if (*out_met_unknown) return WS_OK;

    ws_registers_t before = registers;
    uintptr_t sp = registers.sp;
    WS_TRY(unwind_step(files, trace, &step, &registers, doubt, &result));
    bool has_caller = result == WS_UNWOUND_CALLER || result == WS_UNWOUND_INTERRUPTED;
    if (result == WS_UNWOUND_FAILED && !step.region && !doubt->step_count) {
      *doubt = (doubt_t){trace->steps.count, before};
    }
    if (result == WS_UNWOUND_PAST_COPY) trace->end = WS_TRACE_CUT;
    if (result == WS_UNWOUND_OUTERMOST || (has_caller && registers.pc == 0)) {
      trace->end = WS_TRACE_WHOLE;
      return WS_OK;
    }
    // Every step but that from a leaf goes up the stack, so the walk ends.
    bool is_leaf = trace->steps.count == 1;
    if (!has_caller || registers.sp < sp || (registers.sp == sp && !is_leaf)) return WS_OK;
  }
}

static bool scan_for_region(const ws_trace_t *trace, ws_registers_t *inout_registers) {
  ws_registers_t caller = *inout_registers;
  for (uintptr_t at = caller.sp; ws_tick_word(trace->tick, at, &caller.pc); at += sizeof at) {
    const ws_region_t *region = ws_code_map_find(&trace->process->code, caller.pc - 1);
    caller.sp = at + sizeof at;
    if (region && region->host->find_live_frame &&
        region->host->find_live_frame(trace, region, &caller)) {
      *inout_registers = caller;
      return true;
    }
  }
  return false;
}

ws_status_t ws_unwind(ws_native_files_t *files, ws_trace_t *trace, bool *out_met_unknown) {
  trace->steps.count = 0;
  for (ws_registers_t registers = trace->tick->registers;;) {
    doubt_t doubt = {0};
    WS_TRY(walk(files, trace, registers, &doubt, out_met_unknown));
    if (!doubt.step_count || !trace->process->code.is_worth_scanning) return WS_OK;
    registers = doubt.registers;
    if (scan_for_region(trace, &registers)) {
      trace->steps.count = doubt.step_count;
      continue;
    }
    // Only the host's own frames are missing, and outside a region those are not shown.
    for (size_t i = 0; i < doubt.step_count; i++) {
      if (!trace->steps.items[i].region) continue;
      trace->end = WS_TRACE_WHOLE;
      *out_met_unknown = false;
    }
    return WS_OK;
  }
}
