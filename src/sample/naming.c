#include "sample/naming.h"

#include "sample/host.h"

// A deeper stack keeps this many frames at each end. Go programs really are thousands deep.
enum { END_DEPTH = 4096 };

static ws_status_t push_native(ws_native_files_t *files, const ws_trace_t *trace, uint64_t address,
                               ws_stack_t *stack) {
  const ws_mapping_t *mapping = ws_process_mapping_at(trace->process, address);
  ws_native_place_t place = {0};
  if (mapping) WS_TRY(ws_native_place(files, trace->process->id, mapping, address, &place));
  const char *name = WS_UNKNOWN_CODE_NAME;
  if (place.file) WS_TRY(ws_native_name(files, place, &name));
  uint32_t frame = 0;
  WS_TRY(ws_stack_native_frame(stack, name, &frame));
  // One frame stands for all of a file's functions that have no names.
  size_t depth = stack->frames.count;
  if (name[0] == '[' && depth > 0 && stack->frames.items[depth - 1] == frame) return WS_OK;
  return ws_stack_push(stack, frame);
}

ws_status_t ws_name_trace(ws_native_files_t *files, const ws_trace_t *trace, ws_stack_t *stack) {
  const ws_trace_step_t *steps = trace->steps.items;
  size_t count = trace->steps.count;
  size_t native_count = 0;
  while (native_count < count && !steps[native_count].region) native_count++;

  stack->frames.count = 0;
  if (trace->end != WS_TRACE_WHOLE) {
    const char *name = trace->end == WS_TRACE_CUT ? WS_TRUNCATED_NAME : WS_INCOMPLETE_NAME;
    WS_TRY(ws_stack_push_named(stack, WS_FUNCTION_MARKER, name));
  }
  while (count > native_count && !steps[count - 1].region) count--;
  size_t inner_end = native_count + 1 + END_DEPTH;
  size_t outer_start = count > END_DEPTH ? count - END_DEPTH : 0;
  bool has_gap = trace->gap > 0 && trace->gap < count;
  if (has_gap && inner_end > trace->gap) inner_end = trace->gap;
  if (has_gap && outer_start < trace->gap) outer_start = trace->gap;
  for (size_t i = count; i-- > 0;) {
    if (i + 1 == outer_start && (has_gap || inner_end < outer_start)) {
      WS_TRY(ws_stack_push_named(stack, WS_FUNCTION_MARKER, WS_TRUNCATED_NAME));
      i = inner_end - 1;
    }
    if (steps[i].region) {
      ws_host_t *host = steps[i].region->host;
      WS_TRY(host->push_frames(host, trace, i, stack));
    } else if (i < native_count && i < END_DEPTH && !files->without_names) {
      WS_TRY(push_native(files, trace, steps[i].address, stack));
    }
  }
  if (stack->frames.count > 0) return WS_OK;
  return ws_stack_push_named(stack, WS_FUNCTION_HOST, WS_UNKNOWN_CODE_NAME);
}
