#include "instrument/counters/heap_stacks.h"

#include "instrument/passes/heap/allocator/call_graph.h"
#include "profile/profile.h"
#include "symbols/go/code.h"

enum { WORD = 4, LONG = 8 };

typedef struct reader_t {
  ws_heap_places_t *places;
  const ws_counters_t *counters;
  ws_heap_stacks_t *stacks;
  uint8_t *doubts;  // For each record.
} reader_t;

// About a record, after a call by the host was taken for the module's (see
// passes/stacks/callers.h).
enum {
  CALLER_IN_DOUBT = 1,  // That call's recursion may have been folded into it.
  SITE_IN_DOUBT = 2,    // That call went under it.
};

static size_t record_at(uint64_t offset) {
  return offset % WS_RECORD_SIZE || offset < WS_AT_OVERFLOW
             ? SIZE_MAX
             : (offset - WS_AT_OVERFLOW) / WS_RECORD_SIZE;
}

uint32_t ws_heap_owner_at(const ws_heap_stacks_t *stacks, uint64_t offset) {
  size_t record = record_at(offset);
  return record < stacks->owners.count ? stacks->owners.items[record] : WS_NONE;
}

// `*inout_stack` is its parent, and then itself.
static ws_status_t push(reader_t *reader, ws_heap_stack_t stack, uint32_t *inout_stack) {
  stack.parent = *inout_stack;
  *inout_stack = (uint32_t)reader->stacks->heap.stacks.count;
  return WS_PUSH(&reader->stacks->heap.stacks, stack);
}

static ws_status_t push_named(reader_t *reader, ws_function_kind_t kind, ws_bytes_t name,
                              uint32_t *inout_stack) {
  ws_heap_stack_t stack = {.kind = kind};
  WS_TRY(ws_strings_intern(&reader->places->names, name, &stack.name));
  return push(reader, stack, inout_stack);
}

static ws_status_t push_host_frames(reader_t *reader, uint32_t number, uint32_t *inout_stack) {
  const ws_host_frames_t *host = reader->places->host;
  uint32_t id = host ? ws_key_set_find(&host->numbers, &number, sizeof number) : WS_NONE;
  ws_bytes_t text = id == WS_NONE ? (ws_bytes_t){0} : host->texts.items[id];
  uint32_t parent = *inout_stack;
  for (size_t start = 0, end = 0; start < text.size; start = ++end) {
    while (end < text.size && text.data[end] != '\n') end++;
    ws_bytes_t name = {text.data + start, end - start};
    if (name.size) WS_TRY(push_named(reader, WS_FUNCTION_HOST, name, inout_stack));
  }
  if (*inout_stack != parent) return WS_OK;
  return push_named(reader, WS_FUNCTION_MARKER, ws_bytes_of(WS_HEAP_OUTSIDE), inout_stack);
}

// Damage costs only the names from there on.
static ws_status_t read_type_names(ws_heap_places_t *places) {
  WS_TRY(WS_RESIZE(&places->type_names, places->module->types.count));
  ws_reader_t names = ws_module_names(places->module, WS_SUBSECTION_TYPES);
  for (uint32_t left = ws_read_count(&names, 2); left > 0; left--) {
    uint32_t type = ws_read_u32(&names);
    ws_bytes_t name = ws_read_sized(&names);
    if (!names.error && type < places->type_names.count) places->type_names.items[type] = name;
  }
  return WS_OK;
}

// Adds a frame for the type, if the instruction at `offset` makes an object.
static ws_status_t push_type(reader_t *reader, uint32_t offset, uint32_t *inout_stack) {
  enum { NAME_LIMIT = 1024 };
  ws_heap_places_t *places = reader->places;
  ws_reader_t code = ws_reader_at(places->module->bytes, offset);
  ws_instruction_t made;
  if (ws_reader_remaining(&code) == 0 || *code.at != WS_FIRST_PREFIX ||
      !ws_read_instruction(&code, &made) || !ws_makes_object(made.opcode) ||
      made.index >= places->module->types.count) {
    return WS_OK;
  }
  if (!places->type_names.count) WS_TRY(read_type_names(places));
  ws_bytes_t name = places->type_names.items[made.index];
  if (name.size > NAME_LIMIT) name.size = NAME_LIMIT;
  ws_writer_t text = {0};
  ws_write_format(&text, "%s ", made.opcode < WS_OP_ARRAY_NEW ? "struct" : "array");
  if (name.size) ws_write_format(&text, "$%.*s", WS_BYTES_ARGUMENTS(name));
  if (!name.size) ws_write_format(&text, "type[%u]", made.index);
  ws_status_t status = ws_writer_status(&text);
  if (!status) status = push_named(reader, WS_FUNCTION_ENGINE, ws_writer_bytes(&text), inout_stack);
  ws_writer_release(&text);
  return status;
}

static ws_status_t add_go_call(ws_heap_places_t *places, uint32_t function, uint32_t pc,
                               uint32_t offset) {
  const uint32_t key[] = {function, pc};
  uint32_t id;
  WS_TRY(ws_key_set_add(&places->go_returns, key, sizeof key, &id));
  return id == places->go_calls.count ? WS_PUSH(&places->go_calls, offset) : WS_OK;
}

static ws_status_t read_go_calls(ws_heap_places_t *places, uint32_t index) {
  if (!places->has_read_go) WS_TRY(ws_go_table_read(places->module, &places->go));
  places->has_read_go = true;
  const ws_go_function_t *function = ws_go_function(&places->go, index);
  ws_go_code_t code = {0};
  ws_status_t status = function ? ws_go_code_read(&code, &places->go, function) : WS_OK;
  for (size_t i = 0; !status && i < code.calls.count; i++) {
    status = add_go_call(places, index, code.calls.items[i].return_pc, code.calls.items[i].offset);
  }
  ws_go_code_release(&code);
  return status ? status : add_go_call(places, index, WS_NONE, 0);
}

// Turns a pc into the offset of its call in the body, or into 0, where no line is.
static ws_status_t find_go_call(ws_heap_places_t *places, uint32_t function, uint32_t *inout_site) {
  const uint32_t all[] = {function, WS_NONE}, key[] = {function, *inout_site};
  if (ws_key_set_find(&places->go_returns, all, sizeof all) == WS_NONE)
    WS_TRY(read_go_calls(places, function));
  uint32_t id = ws_key_set_find(&places->go_returns, key, sizeof key);
  *inout_site = id == WS_NONE
                    ? 0
                    : places->go_calls.items[id] - ws_module_body(places->module, function)->offset;
  return WS_OK;
}

static ws_status_t push_site(reader_t *reader, uint32_t site, uint32_t *inout_stack) {
  if (site & WS_SITE_OF_HOST) return push_host_frames(reader, site & ~WS_SITE_OF_HOST, inout_stack);
  if (site == WS_SITE_UNMATCHED) {
    return push_named(reader, WS_FUNCTION_MARKER, ws_bytes_of(WS_HEAP_UNMATCHED), inout_stack);
  }
  const ws_module_t *module = reader->places->module;
  bool is_pc = site & WS_SITE_IN_GO;
  site &= ~WS_SITE_IN_GO;
  uint32_t offset = module->code_offset + site, function = ws_module_function_at(module, offset);
  if (offset < site || function == WS_NONE) return ws_error("a heap's stack lies outside the code");
  ws_heap_stack_t stack = {.function = function - module->imported_function_count,
                           .site = offset - ws_module_body(module, function)->offset};
  if (is_pc) WS_TRY(find_go_call(reader->places, function, &stack.site));
  WS_TRY(push(reader, stack, inout_stack));
  return is_pc ? WS_OK : push_type(reader, offset, inout_stack);
}

// A root has a frame only once it is needed. The host has none above its callees.
static ws_status_t push_root(reader_t *reader, size_t root, bool is_caller, uint32_t *inout_stack) {
  static const char *const names[] = {WS_HEAP_TOO_MANY, WS_HEAP_OUTSIDE, WS_HEAP_UNKNOWN,
                                      WS_HEAP_INCOMPLETE};
  if (*inout_stack != WS_NONE || (is_caller && root == record_at(WS_AT_HOST))) return WS_OK;
  return push_named(reader, WS_FUNCTION_MARKER, ws_bytes_of(names[root]), inout_stack);
}

static ws_heap_stack_t read_counts(const ws_counters_t *counters, size_t at) {
  ws_heap_stack_t read = {
      .counts = {
          [WS_HEAP_ALLOCATIONS] = ws_heap_number_at(counters, at + WS_RECORD_ALLOCATIONS, LONG),
          [WS_HEAP_ALLOCATED] = ws_heap_number_at(counters, at + WS_RECORD_ALLOCATED, LONG),
          [WS_HEAP_FREED] = ws_heap_number_at(counters, at + WS_RECORD_FREED, LONG),
          [WS_HEAP_GROWN] = ws_heap_number_at(counters, at + WS_RECORD_GROWN, LONG),
          [WS_HEAP_BAD_FREES] = ws_heap_number_at(counters, at + WS_RECORD_BAD_FREES, WORD),
      }};
  if (!(counters->traits & WS_HEAP_HAS_FREES)) return read;
  bool has_changed = ws_heap_number_at(counters, at + WS_RECORD_EPOCH, LONG) ==
                     ws_heap_number_at(counters, WS_AT_PEAK, LONG);
  read.peak = has_changed ? ws_heap_number_at(counters, at + WS_RECORD_PEAK, LONG)
                          : read.counts[WS_HEAP_ALLOCATED] - read.counts[WS_HEAP_FREED];
  return read;
}

static size_t parent_of(const reader_t *reader, size_t at) {
  return record_at(ws_heap_number_at(reader->counters, at + WS_RECORD_PARENT, WORD));
}

static uint64_t last_return(const ws_heap_places_t *places, const ws_counters_t *counters) {
  return places->was_stopped ? 0 : ws_heap_number_at(counters, WS_AT_RETURNED, WORD);
}

// Callees come after their callers, so this passes doubts up.
static void find_doubts(const reader_t *reader, size_t count) {
  uint64_t returned = last_return(reader->places, reader->counters);
  for (size_t record = count; record-- > record_at(WS_AT_RECORDS);) {
    size_t at = WS_AT_OVERFLOW + record * WS_RECORD_SIZE;
    uint64_t link = ws_heap_number_at(reader->counters, at + WS_RECORD_LINK, WORD);
    if (link & WS_LINK_WAS_MISTAKEN || at == returned) {
      reader->doubts[record] = CALLER_IN_DOUBT | SITE_IN_DOUBT;
    }
    if (!reader->doubts[record] || link & WS_LINK_ADDS_SITE) continue;
    size_t parent = parent_of(reader, at);
    if (parent < record) reader->doubts[parent] = CALLER_IN_DOUBT;
  }
}

static ws_status_t read_record(reader_t *reader, size_t record) {
  static const uint64_t none[WS_HEAP_COUNT_KINDS];
  ws_heap_stacks_t *stacks = reader->stacks;
  size_t at = WS_AT_OVERFLOW + record * WS_RECORD_SIZE;
  ws_heap_stack_t read = read_counts(reader->counters, at);
  if (read.counts[WS_HEAP_FREED] > read.counts[WS_HEAP_ALLOCATED]) {
    return ws_error("a heap's stack has freed more than it allocated");
  }
  uint32_t *owner = &stacks->owners.items[record], *caller = &stacks->callers.items[record];
  *owner = *caller = WS_NONE;
  if (at < WS_AT_RECORDS) {
    if (memcmp(read.counts, none, sizeof none) == 0) return WS_OK;
    WS_TRY(push_root(reader, record, false, owner));
  } else {
    size_t parent = parent_of(reader, at);
    if (parent >= record) return ws_error("a heap's stack comes before its caller");
    if (reader->doubts[record]) parent = record_at(WS_AT_UNKNOWN);
    if (parent < record_at(WS_AT_RECORDS)) {
      WS_TRY(push_root(reader, parent, true, &stacks->callers.items[parent]));
    }
    *owner = stacks->callers.items[parent];
    uint32_t site = (uint32_t)ws_heap_number_at(reader->counters, at + WS_RECORD_SITE, WORD);
    if (reader->doubts[record] & SITE_IN_DOUBT) {
      *owner = WS_NONE;
      WS_TRY(push_root(reader, parent, false, owner));
    } else {
      WS_TRY(push_site(reader, site, owner));
    }
    *caller = *owner;
  }
  ws_heap_stack_t *stack = &stacks->heap.stacks.items[*owner];
  memcpy(stack->counts, read.counts, sizeof read.counts);
  stack->peak = read.peak;
  return WS_OK;
}

ws_status_t ws_heap_stacks_read(ws_heap_places_t *places, const ws_counters_t *counters,
                                ws_heap_stacks_t *out_stacks) {
  enum {
    FOUND_IN_RUN =
        WS_HEAP_MISSED_FREES | WS_HEAP_MISSED_BLOCKS | WS_HEAP_HAS_UNMATCHED | WS_HEAP_MISSED_CALL
  };
  uint32_t found = (uint32_t)ws_heap_number_at(counters, WS_AT_MISSED, WORD) & FOUND_IN_RUN;
  if (last_return(places, counters) == WS_RETURNED_TO_ALLOCATOR) {
    found |= WS_HEAP_MISSED_CALL;
  }
  *out_stacks = (ws_heap_stacks_t){.heap.traits = counters->traits | found};
  size_t count = record_at(WS_AT_RECORDS) + counters->record_count;
  WS_TRY(WS_RESIZE(&out_stacks->owners, count));
  WS_TRY(WS_RESIZE(&out_stacks->callers, count));
  reader_t reader = {places, counters, out_stacks, calloc(count, sizeof *reader.doubts)};
  if (!reader.doubts) return ws_out_of_memory();
  find_doubts(&reader, count);
  ws_status_t status = WS_OK;
  for (size_t record = 0; record < count && !status; record++)
    status = read_record(&reader, record);
  free(reader.doubts);
  return status;
}

void ws_heap_stacks_release(ws_heap_stacks_t *stacks) {
  WS_RELEASE(&stacks->heap.stacks);
  WS_RELEASE(&stacks->owners);
  WS_RELEASE(&stacks->callers);
}

void ws_heap_places_release(ws_heap_places_t *places) {
  WS_RELEASE(&places->type_names);
  ws_strings_release(&places->names);
  ws_go_table_release(&places->go);
  ws_key_set_release(&places->go_returns);
  WS_RELEASE(&places->go_calls);
}
