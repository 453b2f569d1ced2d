#include "host/node/sampling/host.h"

#include "host/node/marks.h"
#include "host/node/sampling/bodies.h"
#include "host/node/sampling/names.h"
#include "host/node/sampling/notes.h"

enum { JUMP_SIZE = 5 };

// Code that is no wasm function.
typedef struct named_code_t {
  const char *name;
  bool is_javascript;
  bool is_preload;
  bool is_interpreter;  // All interpreted functions run in this code.
  bool is_rewind;  // Emscripten enters suspended wasm again from here, whoever called it at first.
} named_code_t;

typedef struct node_process_t {
  ws_code_log_t log;
  bool is_node;
  uint64_t jump;          // The address of the region that see_jump made for the last tick, or 0.
  size_t unlogged_ticks;  // In generated code, while there is no log.
  ws_arena_t arena;       // Of named_code_t.
} node_process_t;

typedef struct node_host_t {
  ws_host_t host;
  ws_host_options_t options;
  ws_node_folder_t folder;
  ws_status_t no_folder;  // Why there is none. It matters only if Node runs.
  ws_node_bodies_t bodies;
  ws_strings_t names;
  ws_writer_t buffer;
  ws_writer_t text;
  bool has_seen_node;
  size_t unlogged_count;  // Of Node processes.
} node_host_t;

static node_process_t *data_of(const node_host_t *node, const ws_process_t *process) {
  return process->host_data[node->host.slot];
}

static ws_status_t start_process(ws_host_t *host, ws_process_t *process) {
  process->host_data[host->slot] = calloc(1, sizeof(node_process_t));
  return process->host_data[host->slot] ? WS_OK : ws_out_of_memory();
}

static ws_status_t see_mapping(ws_host_t *host, ws_process_t *process,
                               const ws_mapping_t *mapping) {
  node_host_t *node = (node_host_t *)host;
  if (ws_node_is_own_file(mapping->path)) {
    node->has_seen_node = data_of(node, process)->is_node = true;
  }
  return WS_OK;
}

// On x86-64, Liftoff may have a builtin build the frame: `mov r12d, N; call`.
static uint32_t frameless_size_of(ws_bytes_t code) {
  enum { SIZE = 11 };
  bool calls_builtin = code.size > SIZE && memcmp(code.data, "\x41\xbc", 2) == 0;
  return calls_builtin && code.data[SIZE - JUMP_SIZE] == 0xe8 ? SIZE : 0;
}

static ws_status_t load_region(node_host_t *node, const ws_process_t *process, ws_isa_t isa,
                               ws_region_t *region) {
  if (region->data) return WS_OK;
  node_process_t *data = data_of(node, process);
  ws_code_t code;
  WS_TRY(ws_code_log_read(&data->log, region, &node->buffer, &code));
  if (region->is_wasm) {
    ws_node_body_t *body;
    WS_TRY(ws_node_bodies_find(&node->bodies, isa, &code, &body));
    region->code = ws_node_body_code(body);
    region->data = body;
    region->frameless_size = frameless_size_of(code.machine_code);
    return WS_OK;
  }
  named_code_t *named = ws_arena_array(&data->arena, 1, sizeof *named);
  if (!named) return ws_out_of_memory();
  node->text.size = 0;
  named->is_javascript = ws_v8_write_name(code.name, &node->text);
  WS_TRY(ws_writer_status(&node->text));
  WS_TRY(ws_strings_intern(&node->names, ws_writer_bytes(&node->text), &named->name));
  named->is_preload = strstr(named->name, strrchr(node->folder.path, '/')) != NULL;
  named->is_interpreter = strcmp(named->name, "InterpreterEntryTrampoline") == 0;
  named->is_rewind = ws_bytes_start_with(ws_bytes_of(named->name), ws_bytes_of("doRewind "));
  region->is_stub = !named->is_javascript;
  region->data = named;
  return WS_OK;
}

// Calls go through a table of jumps, of which V8 tells nothing. For one tick, a jump to a wasm
// function counts as that function's start.
static ws_status_t see_jump(node_host_t *node, ws_process_t *process, const ws_tick_t *tick) {
  uint64_t pc = tick->registers.pc;
  const ws_mapping_t *mapping = ws_process_mapping_at(process, pc);
  uint8_t jump[JUMP_SIZE];
  if (tick->registers.isa != WS_ISA_X86_64 || !mapping || *mapping->path ||
      ws_process_read(process, pc, jump, sizeof jump) != sizeof jump || jump[0] != 0xe9) {
    return WS_OK;
  }
  int32_t distance;
  memcpy(&distance, jump + 1, sizeof distance);
  uint64_t start = pc + JUMP_SIZE + (uint64_t)(int64_t)distance;
  ws_region_t *target = ws_code_map_find(&process->code, start);
  if (!target || target->host != &node->host || !target->is_wasm || target->start != start) {
    return WS_OK;
  }
  WS_TRY(load_region(node, process, tick->registers.isa, target));
  ws_region_t region = *target;
  region.start = data_of(node, process)->jump = pc;
  region.size = region.frameless_size = 1;
  return ws_code_map_add(&process->code, &region);
}

static ws_status_t see_tick(ws_host_t *host, ws_process_t *process, const ws_tick_t *tick) {
  node_host_t *node = (node_host_t *)host;
  node_process_t *data = data_of(node, process);
  if (node->no_folder || process->is_fork) return WS_OK;
  uint64_t pc = tick->registers.pc;
  if (data->jump) ws_code_map_remove(&process->code, data->jump, 1);
  data->jump = 0;
  WS_TRY(ws_code_log_apply(&data->log, &node->folder, host, process, tick->time, pc));
  if (data->log.is_open) process->code.late_host = host;
  if (data->is_node && !data->log.is_open) {
    const ws_mapping_t *mapping = ws_process_mapping_at(process, pc);
    data->unlogged_ticks += mapping && !*mapping->path;
  }
  // The unwinder needs to know the innermost code.
  ws_region_t *region = ws_code_map_find(&process->code, pc);
  if (!region && data->log.is_open) return see_jump(node, process, tick);
  if (!region || region->host != host) return WS_OK;
  return load_region(node, process, tick->registers.isa, region);
}

static bool is_innermost_region(const ws_trace_t *trace, size_t step) {
  while (step > 0 && !trace->steps.items[step - 1].region) step--;
  return step == 0;
}

// The interpreter's frame holds a pointer to the bytecode and, in the upper half of the next word,
// how far from that it has come. That is one short of the first bytecode as the function starts.
static ws_region_t *find_bytecode(const ws_code_log_t *log, const ws_trace_t *trace, size_t index) {
  enum { BYTECODE_BELOW_FP = 32, POSITION_BELOW_FP = 40 };
  const ws_trace_step_t *step = &trace->steps.items[index];
  bool has_no_frame = index + 1 < trace->steps.count && step[1].fp == step->fp;
  uintptr_t bytecode, position;
  if (has_no_frame || !ws_tick_word(trace->tick, step->fp - BYTECODE_BELOW_FP, &bytecode) ||
      !ws_tick_word(trace->tick, step->fp - POSITION_BELOW_FP, &position) || (uint32_t)position) {
    return NULL;
  }
  uint64_t address = bytecode + (position >> 32);
  ws_region_t *region = ws_code_map_find(&log->bytecode, address + 1);
  return region ? region : ws_code_map_find(&log->bytecode, address);
}

static ws_status_t push_frames(ws_host_t *host, const ws_trace_t *trace, size_t index,
                               ws_stack_t *stack) {
  node_host_t *node = (node_host_t *)host;
  const ws_trace_step_t *step = &trace->steps.items[index];
  WS_TRY(load_region(node, trace->process, trace->tick->registers.isa, step->region));
  if (step->region->is_wasm) {
    return ws_node_bodies_push(&node->bodies, step->region->data, step, trace->tick, stack);
  }
  const named_code_t *named = step->region->data;
  if (named->is_interpreter) {
    ws_region_t *bytecode = find_bytecode(&data_of(node, trace->process)->log, trace, index);
    if (bytecode) {
      WS_TRY(load_region(node, trace->process, trace->tick->registers.isa, bytecode));
      named = bytecode->data;
    } else if (!step->is_interrupted) {
      return ws_stack_push_named(stack, WS_FUNCTION_HOST, "(unknown JavaScript)");
    }
  }
  if (named->is_rewind) return ws_stack_start_again(stack);
  if (named->is_javascript && !named->is_preload) {
    return ws_stack_push_named(stack, WS_FUNCTION_HOST, named->name);
  }
  // Trampolines and wrappers lie between any two functions, and matter only where time is spent.
  if (!is_innermost_region(trace, index)) return WS_OK;
  return ws_stack_push_named(stack, WS_FUNCTION_ENGINE,
                             named->is_preload ? "(wasmscope's preload)" : named->name);
}

static void end_process(ws_host_t *host, ws_process_t *process) {
  node_host_t *node = (node_host_t *)host;
  node_process_t *data = data_of(node, process);
  if (!data) return;
  node->unlogged_count += !data->log.is_open && data->unlogged_ticks > 0;
  ws_code_log_close(&data->log, &node->folder, process);
  ws_arena_release(&data->arena);
  free(data);
}

static ws_status_t finish(ws_host_t *host) {
  node_host_t *node = (node_host_t *)host;
  if (node->no_folder) {
    if (!node->has_seen_node) return WS_OK;
    return ws_error("cannot name Node's code: %s", wasmscope_status_message(node->no_folder));
  }
  WS_TRY(ws_node_folder_list(&node->folder));
  WS_TRY(ws_node_folder_failure(&node->folder));
  ws_node_marks_t marks = {.recorder = node->options.recorder, .start_time = host->start_time};
  ws_status_t status = ws_node_marks_read(&marks, &node->folder);
  ws_node_marks_release(&marks);
  WS_TRY(status);
  return ws_node_add_notes(&node->options, &node->folder, &node->bodies, node->unlogged_count);
}

static void destroy(ws_host_t *host) {
  node_host_t *node = (node_host_t *)host;
  ws_node_bodies_release(&node->bodies);
  ws_node_folder_release(&node->folder);
  wasmscope_status_destroy(node->no_folder);
  ws_strings_release(&node->names);
  ws_writer_release(&node->buffer);
  ws_writer_release(&node->text);
  free(node);
}

ws_status_t ws_node_host_create(const ws_host_options_t *options, ws_host_t **out_host) {
  node_host_t *node = calloc(1, sizeof *node);
  if (!node) return ws_out_of_memory();
  node->host = (ws_host_t){.start_process = start_process,
                           .see_mapping = see_mapping,
                           .see_tick = see_tick,
                           .push_frames = push_frames,
                           .end_process = end_process,
                           .finish = finish,
                           .destroy = destroy};
  node->options = *options;
  node->bodies.modules = (ws_node_modules_t){.options = &node->options, .folder = &node->folder};
  node->no_folder = ws_node_check_command(options->argv);
  if (!node->no_folder) node->no_folder = ws_node_folder_fill(options->folder, "", &node->folder);
  *out_host = &node->host;
  return WS_OK;
}
