#include "cli/run/feedback.h"

#include <stdio.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "cli/messages.h"
#include "output/figure.h"

void ws_show_compile_progress(void *context, uint64_t nanoseconds, bool finished) {
  ws_progress_t *progress = context;
  if (!progress->shown && (finished || nanoseconds < WS_NANOSECONDS_PER_SECOND)) return;
  if (!progress->shown) ws_say("compiling %s; later runs use the cache", progress->path);
  progress->shown = true;
  if (!isatty(STDERR_FILENO)) return;
  if (finished) {
    fprintf(stderr, "\r%12s\r", "");
  } else {
    fprintf(stderr, "\r%8.1f s", (double)nanoseconds / WS_NANOSECONDS_PER_SECOND);
  }
}

// Wasmtime does not say which module a frame is in. NULL unless just one fits.
static const ws_program_module_t *module_of(const ws_program_t *program,
                                            ws_backtrace_frame_t frame) {
  if (frame.module != WS_NONE) return &program->modules.items[frame.module];
  const ws_program_module_t *found = NULL;
  for (size_t i = 0; i < program->modules.count; i++) {
    const ws_program_module_t *module = &program->modules.items[i];
    uint32_t offset = frame.offset - module->binary->component_offset;
    if ((program->modules.count > 1 || ws_program_is_component(program)) &&
        ws_module_function_at(&module->binary->module, offset) != frame.function) {
      continue;
    }
    if (found) return NULL;
    found = module;
  }
  return found;
}

static ws_status_t explain_frame(const ws_program_t *program, ws_backtrace_frame_t frame) {
  const ws_program_module_t *module = module_of(program, frame);
  if (!module) {
    bool is_adapter = ws_program_is_component(program) && frame.offset != WS_NONE;
    ws_say("  in func[%u] of %s", frame.function,
           is_adapter ? "a component adapter" : "one of the modules");
    return WS_OK;
  }
  if (frame.offset != WS_NONE) frame.offset -= module->binary->component_offset;
  ws_binary_t *unstripped = module->unstripped;
  ws_name_t name;
  ws_line_table_t lines;
  WS_TRY(ws_symbols_name(unstripped->symbols, frame.function, &name));
  WS_TRY(ws_symbols_lines(unstripped->symbols, frame.function, &lines));
  const ws_position_t *position =
      frame.offset == WS_NONE
          ? NULL
          : ws_line_table_find(lines, frame.offset - module->binary->module.code_offset +
                                          unstripped->module.code_offset);
  do {
    const char *function = ws_source_name(position, name.text);
    if (ws_has_line(position)) {
      ws_say("  in %s at %s:%u", function, position->file, position->line);
    } else if (frame.offset != WS_NONE) {
      ws_say("  in %s at %s:0x%x", function, module->binary->name, frame.offset);
    } else {
      ws_say("  in %s", function);
    }
  } while (position && (position = position->inlined_at));
  return WS_OK;
}

ws_status_t ws_explain_outcome(const ws_program_t *program, const ws_outcome_t *outcome) {
  if (!outcome->failure) return WS_OK;
  const ws_binary_t *binary = outcome->module ? outcome->module : ws_program_main(program)->binary;
  ws_say("%s: %s", binary->path, wasmscope_status_message(outcome->failure));
  for (size_t i = 0, repeats; i < outcome->backtrace_depth; i += repeats) {
    const ws_backtrace_frame_t *frame = &outcome->backtrace[i];
    for (repeats = 1; i + repeats < outcome->backtrace_depth; repeats++) {
      if (memcmp(frame, frame + repeats, sizeof *frame) != 0) break;
    }
    WS_TRY(explain_frame(program, *frame));
    if (repeats > 1) ws_say("  (%zu times)", repeats);
  }
  if (outcome->backtrace_depth == WS_BACKTRACE_LIMIT) ws_say("  (Wasmtime keeps no more frames)");
  if (strstr(wasmscope_status_message(outcome->failure), "call stack exhausted")) {
    ws_say("if this depth is meant, give the guest more stack, as with -W max-wasm-stack=8000000");
  }
  return WS_OK;
}

void ws_describe_memory(ws_memory_size_t size) {
  if (size.count == 0) return;
  char parts[64] = "";
  if (size.count > 1) (void)snprintf(parts, sizeof parts, " in %zu memories", size.count);
  ws_say("memory at the end: %s (%s bytes)%s", ws_bytes_figure(size.bytes).text,
         ws_count_figure(size.bytes).text, parts);
}

void ws_describe_instrument_file(const char *path, size_t size) {
  if (size == 0) {
    ws_say("%s is empty: no module handed anything over through __query_instruments", path);
  } else {
    ws_say("wrote %zu bytes to %s; 'wasmscope report --module ORIGINAL' reads the counts in it",
           size, path);
  }
}
