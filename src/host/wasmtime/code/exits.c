// The stack also holds what earlier calls have left. So a return address counts only if a whole
// chain of frames leads from it to an entry trampoline, and each direct call in it goes where it
// should.
#include "host/wasmtime/code/exits.h"

#include "host/wasmtime/code/frames.h"

typedef struct site_t {
  const ws_image_t *image;
  const ws_code_t *code;  // NULL if it is in no image.
  uint32_t return_offset;
} site_t;

static site_t site_of(const ws_trace_t *trace, const ws_host_t *host, uint64_t return_address) {
  const ws_region_t *region = ws_code_map_find(&trace->process->code, return_address - 1);
  if (!region || region->host != host) return (site_t){0};
  const ws_image_t *image = &((const ws_image_frames_t *)region->data)->image;
  uint32_t offset = (uint32_t)(return_address - region->start);
  return (site_t){image, ws_image_code_at(image, offset - 1), offset};
}

static bool is_exit(const ws_code_t *code) {
  return code->kind == WS_CODE_EXIT || code->kind == WS_CODE_BUILTIN;
}

// The N of the prologue's `sub rsp, N`, if it has one.
static uint32_t x86_frame_size(site_t site) {
  enum { LONGEST_PROLOGUE = 40 };
  const uint8_t *start = site.image->text.data + site.code->start;
  ws_bytes_t before_call = {start, site.return_offset - site.code->start};
  for (uint32_t at = 0; at < LONGEST_PROLOGUE; at++) {
    ws_reader_t reader = ws_reader_of(before_call, 0, NULL);
    ws_read_bytes(&reader, at);
    uint64_t opcode = ws_read_fixed(&reader, 3);
    if (opcode == 0xec8348) return ws_read_byte(&reader);
    if (opcode == 0xec8148) return (uint32_t)ws_read_fixed(&reader, 4);
  }
  return 0;
}

// A function that was called may have gone on to another by a tail call, but seldom has.
static bool can_have_called(site_t caller, site_t callee) {
  const ws_code_t *target = ws_image_direct_callee(caller.image, caller.return_offset);
  if (callee.code->kind == WS_CODE_BUILTIN) return target == callee.code;
  return !target || target == callee.code;
}

static bool leads_to_entry(const ws_trace_t *trace, const ws_host_t *host, site_t callee,
                           uintptr_t fp) {
  enum { CONVINCING_DEPTH = 8 };
  for (size_t depth = 0; callee.code->kind != WS_CODE_ENTRY; depth++) {
    uintptr_t next = 0;
    uintptr_t return_address = 0;
    if (!ws_tick_word(trace->tick, fp, &next) ||
        !ws_tick_word(trace->tick, fp + WS_RECORD_RETURN_ADDRESS, &return_address)) {
      return depth >= CONVINCING_DEPTH;
    }
    site_t caller = site_of(trace, host, return_address);
    if (!caller.code || next <= fp || !can_have_called(caller, callee)) return false;
    if (is_exit(caller.code) && !is_exit(callee.code)) return false;
    callee = caller;
    fp = next;
  }
  return true;
}

bool ws_find_live_exit(const ws_trace_t *trace, const ws_region_t *region,
                       ws_registers_t *inout_registers) {
  site_t site = site_of(trace, region->host, inout_registers->pc);
  if (!site.code || !is_exit(site.code) || site.image->isa != WS_ISA_X86_64) return false;
  inout_registers->fp = inout_registers->sp + x86_frame_size(site);
  return leads_to_entry(trace, region->host, site, inout_registers->fp);
}
