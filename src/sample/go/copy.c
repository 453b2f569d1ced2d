#include "sample/go/copy.h"

#include <errno.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "sample/machine.h"
#include "sample/process.h"
#include "wasm/body.h"
#include "wasm/instruction.h"

enum {
  WORD = sizeof(uint64_t),
  PAGE = 4096,
  REGISTER_LIMIT = 32,
  STACK_WORDS = 32,
  NEAR_STACK = 16 << 10,   // Frames have the address of the memory too, but are no instance.
  INSTANCE_BELOW_FP = 16,  // In V8's frames.
  // How many words from its start an instance has the address of its memory, or of its globals.
  HEAD_WORDS = 128,
  // Wasmtime has the globals themselves there, 16 bytes apart and after the imports.
  WORDS_PER_IMPORT = 6,
  INSTANCE_WORD_LIMIT = 1 << 13,
  // After so many searches in a row that find nothing, each earns a multiple of its time as rest.
  FREE_SEARCHES = 32,
  SEARCH_REST = 20,
};

// The first words of the runtime's record of a goroutine, which have not changed since Go 1.18.
enum { STACK_BOTTOM, STACK_TOP, ITS_THREAD = 6, SAVED_SP, GOROUTINE_WORDS };

typedef struct instance_t {
  uint64_t pointer;  // 0 for none.
  const ws_go_layout_t *layout;
  uint64_t memory_at;   // These two are addresses within the instance.
  uint64_t globals_at;  // Of the globals, or of a pointer to them.
  bool is_indirect;
  uint32_t header_size;  // Of what that pointer leads to.
} instance_t;

struct ws_goroutine_reader_t {
  ws_go_layout_t layouts[WS_GO_LAYOUT_LIMIT];
  size_t layout_count;
  instance_t instance;  // The last that was found.
  uint64_t first_memory;
  bool has_several;
  uint64_t failures;  // Of searches, in a row.
  uint64_t rest_end;
  uint64_t words[INSTANCE_WORD_LIMIT];
};

// What an instance is doing.
typedef struct state_t {
  uint64_t memory;
  bool is_on_goroutine;  // Rather than on the scheduler's stack, or between the two.
  ws_goroutine_t goroutine;
} state_t;

// systemstack is written in assembly, and reads no other field that is so far in.
bool ws_go_layout_of(const ws_go_table_t *table, ws_go_layout_t *out_layout) {
  const ws_module_t *module = table->module;
  const ws_go_function_t *function = table->functions.items,
                         *end = function + table->functions.count;
  while (function < end && function->role != WS_GO_SYSTEMSTACK) function++;
  if (function == end) return false;
  *out_layout = (ws_go_layout_t){table->address, .import_count = module->imported_function_count};
  memcpy(out_layout->header, table->memory.items + table->address, WS_GO_HEADER_SIZE);
  ws_reader_t reader = ws_body_reader(module, function->index - module->imported_function_count);
  ws_read_locals(&reader);
  for (ws_instruction_t next = {0}; ws_read_instruction(&reader, &next);) {
    if (next.opcode != WS_OP_I64_LOAD || next.bits <= (uint64_t)GOROUTINE_WORDS * WORD) continue;
    out_layout->current_offset = (uint32_t)next.bits;
    return true;
  }
  return false;
}

ws_status_t ws_goroutine_reader_add(ws_goroutine_reader_t **inout_reader,
                                    const ws_go_layout_t *layout) {
  if (!*inout_reader) *inout_reader = calloc(1, sizeof **inout_reader);
  ws_goroutine_reader_t *reader = *inout_reader;
  if (!reader) return ws_out_of_memory();
  if (reader->layout_count < WS_GO_LAYOUT_LIMIT) reader->layouts[reader->layout_count++] = *layout;
  return WS_OK;
}

static bool read_all(pid_t thread, uint64_t address, void *out_bytes, size_t size) {
  return ws_read_memory(thread, address, out_bytes, size) == size;
}

// 0 if it cannot be read.
static uint64_t word_at(pid_t thread, uint64_t address) {
  uint64_t word = 0;
  return read_all(thread, address, &word, sizeof word) ? word : 0;
}

static bool may_be_guest_pointer(uint64_t word) {
  return word > 0 && word <= UINT32_MAX && word % WORD == 0;
}

static bool may_be_host_pointer(uint64_t word) {
  return word >= 1 << 16 && word >> 56 == 0;
}

// V8 marks pointers to its objects in the lowest bit.
static uint64_t untagged(uint64_t pointer) {
  return pointer - pointer % WORD;
}

static bool has_table(pid_t thread, uint64_t memory, const ws_go_layout_t *layout) {
  uint8_t header[WS_GO_HEADER_SIZE];
  return may_be_host_pointer(memory) && memory % PAGE == 0 &&
         read_all(thread, memory + layout->table_address, header, sizeof header) &&
         memcmp(header, layout->header, sizeof header) == 0;
}

// False unless `sp` and `current` can be Go's globals.
static bool read_goroutine(pid_t thread, const ws_go_layout_t *layout, uint32_t sp,
                           uint64_t current, state_t *state) {
  uint64_t record[GOROUTINE_WORDS];
  if (!may_be_guest_pointer(sp) || !may_be_guest_pointer(current) ||
      !read_all(thread, state->memory + current, record, sizeof record) ||
      !may_be_guest_pointer(record[ITS_THREAD])) {
    return false;
  }
  uint64_t its_thread = state->memory + record[ITS_THREAD];
  uint64_t running = word_at(thread, its_thread + layout->current_offset);
  state->is_on_goroutine =
      running == current && sp >= record[STACK_BOTTOM] && sp < record[STACK_TOP];
  state->goroutine = (ws_goroutine_t){0};
  if (running != current) {
    if (word_at(thread, its_thread) != current) return false;
    if (!may_be_guest_pointer(running)) return true;
    if (!read_all(thread, state->memory + running, record, sizeof record)) return false;
  }
  uint64_t at = state->is_on_goroutine ? sp : record[SAVED_SP];
  if (may_be_guest_pointer(at) && may_be_guest_pointer(record[STACK_TOP]) &&
      at >= record[STACK_BOTTOM] && at < record[STACK_TOP]) {
    state->goroutine = (ws_goroutine_t){(uint32_t)at, (uint32_t)record[STACK_TOP], false};
  }
  return true;
}

static size_t goroutine_word(bool is_indirect) {
  return (size_t)WS_GO_GOROUTINE_GLOBAL * (is_indirect ? 1 : 2);
}

static bool read_globals(pid_t thread, const instance_t *instance, state_t *state) {
  uint64_t globals[2 * WS_GO_GOROUTINE_GLOBAL + 1], at = instance->globals_at;
  if (instance->is_indirect) at = untagged(word_at(thread, at)) + instance->header_size;
  size_t last = goroutine_word(instance->is_indirect);
  return read_all(thread, at, globals, (last + 1) * WORD) &&
         read_goroutine(thread, instance->layout, (uint32_t)globals[0], globals[last], state);
}

// The instance may have moved or ended, so nothing is taken for granted.
static bool read_state(pid_t thread, const instance_t *instance, state_t *out_state) {
  if (!instance->pointer) return false;
  out_state->memory = word_at(thread, instance->memory_at);
  return has_table(thread, out_state->memory, instance->layout) &&
         read_globals(thread, instance, out_state);
}

// Among the first `size` bytes that `pointer` leads to.
static bool look_for_memory(ws_goroutine_reader_t *reader, pid_t thread, uint64_t pointer,
                            size_t size, instance_t *out_instance) {
  if (!may_be_host_pointer(pointer) || pointer % WORD > 1) return false;
  size_t count = ws_read_memory(thread, untagged(pointer), reader->words, size) / WORD;
  for (size_t i = 0; i < count; i++) {
    for (size_t j = 0; j < reader->layout_count; j++) {
      if (!has_table(thread, reader->words[i], &reader->layouts[j])) continue;
      *out_instance =
          (instance_t){pointer, &reader->layouts[j], .memory_at = untagged(pointer) + i * WORD};
      return true;
    }
  }
  return false;
}

static bool look_for_globals(ws_goroutine_reader_t *reader, pid_t thread, instance_t *instance,
                             state_t *state) {
  uint64_t start = untagged(instance->pointer);
  size_t count = HEAD_WORDS + (size_t)instance->layout->import_count * WORDS_PER_IMPORT;
  if (count > INSTANCE_WORD_LIMIT) count = INSTANCE_WORD_LIMIT;
  count = ws_read_memory(thread, start, reader->words, count * WORD) / WORD;
  const uint64_t *words = reader->words;
  state->memory = word_at(thread, instance->memory_at);
  for (size_t i = 0; i + goroutine_word(false) < count; i++) {
    instance->globals_at = start + i * WORD;
    uint64_t current = words[i + goroutine_word(false)];
    if (read_goroutine(thread, instance->layout, (uint32_t)words[i], current, state) &&
        state->is_on_goroutine) {
      return true;
    }
  }
  instance->is_indirect = true;
  for (size_t i = 0; i < count && i < HEAD_WORDS; i++) {
    if (!may_be_host_pointer(words[i])) continue;
    instance->globals_at = start + i * WORD;
    uint32_t longest_header = words[i] % WORD ? 2 * WORD : 0;
    for (instance->header_size = 0; instance->header_size <= longest_header;
         instance->header_size += WORD) {
      if (read_globals(thread, instance, state) && state->is_on_goroutine) return true;
    }
  }
  return false;
}

// The first of the pointers is from the frame. V8's others may be left from an earlier call.
static bool is_stale(const uint64_t *pointers, size_t index) {
  return index > 0 && pointers[index] != untagged(pointers[index]);
}

// A pointer to somewhere before an instance leads there too, so the nearest is taken.
static bool search(ws_goroutine_reader_t *reader, pid_t thread, const uint64_t *pointers,
                   size_t count, uint64_t sp, state_t *out_state) {
  uint64_t start = ws_clock_now(CLOCK_MONOTONIC);
  if (start < reader->rest_end) return false;
  instance_t found = {0};
  for (size_t i = 0, size = (size_t)HEAD_WORDS * WORD; i < count; i++) {
    instance_t next;
    state_t state = {0};
    if (is_stale(pointers, i) || pointers[i] - sp < NEAR_STACK ||
        !look_for_memory(reader, thread, pointers[i], size, &next) ||
        !look_for_globals(reader, thread, &next, &state)) {
      continue;
    }
    found = next;
    *out_state = state;
    size = found.memory_at - untagged(found.pointer);
  }
  if (!found.pointer) {
    if (++reader->failures <= FREE_SEARCHES) return false;
    // The thread may have been kept waiting.
    enum { LONGEST_SEARCH = 200 * 1000 };
    uint64_t time = ws_clock_now(CLOCK_MONOTONIC) - start;
    reader->rest_end = start + SEARCH_REST * (time < LONGEST_SEARCH ? time : LONGEST_SEARCH);
    return false;
  }
  reader->instance = found;
  reader->failures = 0;
  if (!reader->first_memory) reader->first_memory = out_state->memory;
  reader->has_several |= out_state->memory != reader->first_memory;
  return true;
}

// A function that has no use for the pointer may have put it on the stack. But old ones lie there
// too, so that is the last resort.
static bool find_state(ws_goroutine_reader_t *reader, pid_t thread, ws_register_words_t registers,
                       state_t *out_state) {
  uint64_t pointers[1 + REGISTER_LIMIT + STACK_WORDS] = {
      word_at(thread, registers.fp - INSTANCE_BELOW_FP)};
  size_t count = 1 + (registers.count < REGISTER_LIMIT ? registers.count : REGISTER_LIMIT);
  memcpy(pointers + 1, registers.words, (count - 1) * WORD);
  bool is_known = read_state(thread, &reader->instance, out_state);
  for (size_t i = 0; is_known && i < count; i++) {
    if (pointers[i] != reader->instance.pointer || is_stale(pointers, i)) continue;
    out_state->goroutine.may_be_idle = reader->has_several;
    return true;
  }
  if (!is_known) {
    count +=
        ws_read_memory(thread, registers.sp, pointers + count, (size_t)STACK_WORDS * WORD) / WORD;
  }
  state_t found = {0};
  bool is_found = search(reader, thread, pointers, count, registers.sp, &found);
  if (is_found) *out_state = found;
  out_state->goroutine.may_be_idle = reader->has_several || !is_found;
  return is_known || is_found;
}

size_t ws_goroutine_copy(ws_goroutine_reader_t *reader, pid_t thread, ws_register_words_t registers,
                         uint8_t out_copy[WS_GOROUTINE_COPY_LIMIT]) {
  state_t state = {0};
  if (!find_state(reader, thread, registers, &state)) return 0;
  ws_goroutine_t head = state.goroutine;
  memcpy(out_copy, &head, sizeof head);
  if (head.sp == 0) return sizeof head;
  size_t size = (size_t)head.top - head.sp + WORD, room = WS_GOROUTINE_COPY_LIMIT - sizeof head;
  if (size > room) size = room;
  bool is_read = read_all(thread, state.memory + head.sp - WORD, out_copy + sizeof head, size);
  return is_read ? sizeof head + size : 0;
}

size_t ws_goroutine_copy_own(ws_goroutine_reader_t *reader, const void *context,
                             uint8_t out_copy[WS_GOROUTINE_COPY_LIMIT]) {
  const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
  ws_registers_t known = ws_registers_of(context);
#if defined(__x86_64__)
  ws_register_words_t registers = {machine->gregs, REG_RSP, known.sp, known.fp};
#else
  ws_register_words_t registers = {machine->regs, WS_COUNT_OF(machine->regs), known.sp, known.fp};
#endif
  int error_number = errno;
  size_t size = ws_goroutine_copy(reader, gettid(), registers, out_copy);
  errno = error_number;
  return size;
}
