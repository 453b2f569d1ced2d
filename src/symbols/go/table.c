#include "symbols/go/table.h"

#include "wasm/entries.h"

enum { FIRST_PLACE = 4096, FIELD_SIZE = 4 };

// The header starts with the version, padding, the unit of pcs and the size of a word.
enum { VERSION_1_18 = 0xf0, VERSION_1_20 = 0xf1 };
static const uint8_t after_version[] = {0xff, 0xff, 0xff, 0, 0, 1, WS_GO_WORD_SIZE};

// Its other words. Offsets count from the header.
enum {
  FUNCTION_COUNT = 1,
  NAMES_OFFSET = 4,
  UNITS_OFFSET,
  FILES_OFFSET,
  VALUES_OFFSET,
  RECORDS_OFFSET
};

// The fields of a function's record. Then come a field whose last byte counts its data, the offsets
// of its further series, and those of its data.
enum { ENTRY, NAME, FRAME_SIZES = 4, FILE_SERIES, LINE_SERIES, SERIES_COUNT, UNIT, START_LINE };
enum { INLINED_CALL_SERIES = 2, INLINED_CALL_DATA = 3 };

static const struct {
  const char *name;
  ws_go_role_t role;
} roles[] = {
    {WS_GO_LOOP_NAME, WS_GO_LOOP},
    {WS_GO_LOOP_NAME "_export", WS_GO_LOOP},
    {"runtime.goexit", WS_GO_EXIT},
    {"runtime.morestack", WS_GO_MORESTACK},
    {"runtime.morestack_noctxt", WS_GO_MORESTACK},
    {"runtime.systemstack", WS_GO_SYSTEMSTACK},
    {"runtime.mcall", WS_GO_MCALL},
};

static ws_bytes_t bytes_from(ws_bytes_t bytes, uint64_t offset) {
  ws_reader_t reader = ws_reader_at(bytes, offset);
  return ws_reader_rest(&reader);
}

// 0 past the end.
static uint64_t item_at(ws_bytes_t bytes, uint64_t index, size_t size) {
  ws_reader_t reader = ws_reader_at(bytes, index * size);
  return ws_read_fixed(&reader, size);
}

static ws_bytes_t memory_from(const ws_go_table_t *table, uint64_t address) {
  return bytes_from((ws_bytes_t){table->memory.items, table->memory.count}, address);
}

// Records.

static uint32_t field_of(const ws_go_table_t *table, const ws_go_function_t *function,
                         uint64_t field) {
  return (uint32_t)item_at(bytes_from(table->records, function->record), field, FIELD_SIZE);
}

static uint32_t first_series_field(const ws_go_table_t *table) {
  return START_LINE + 1 + (uint32_t)table->has_start_lines;
}

// WS_NONE if the function has none.
static uint32_t offset_of_inlined_calls(const ws_go_table_t *table,
                                        const ws_go_function_t *function) {
  uint64_t first = first_series_field(table);
  if (field_of(table, function, first - 1) >> 24 <= INLINED_CALL_DATA) return WS_NONE;
  uint64_t first_data = first + field_of(table, function, SERIES_COUNT);
  return field_of(table, function, first_data + INLINED_CALL_DATA);
}

// A series is pairs of a change of the value and the number of pcs for which that holds.
typedef struct series_t {
  ws_reader_t reader;
  uint32_t value;
  bool has_begun;
} series_t;

static series_t series_at(const ws_go_table_t *table, uint32_t offset) {
  return (series_t){ws_reader_at(offset ? table->values : (ws_bytes_t){0}, offset), UINT32_MAX,
                    false};
}

// 0 at the end.
static uint32_t next_run(series_t *series) {
  uint32_t change = ws_read_u32(&series->reader);
  if (change == 0 && series->has_begun) return 0;
  series->has_begun = true;
  series->value += change >> 1 ^ -(change & 1);
  return ws_read_u32(&series->reader);
}

size_t ws_go_read_series(const ws_go_table_t *table, const ws_go_function_t *function,
                         ws_go_series_t which, size_t limit, int32_t *out_values) {
  uint32_t offset = 0;
  if (which != WS_GO_INLINED_CALLS) {
    offset = field_of(table, function, which == WS_GO_FILES ? FILE_SERIES : LINE_SERIES);
  } else if (field_of(table, function, SERIES_COUNT) > INLINED_CALL_SERIES) {
    offset = field_of(table, function, first_series_field(table) + INLINED_CALL_SERIES);
  }
  series_t series = series_at(table, offset);
  size_t count = 0;
  for (uint32_t run; count < limit && (run = next_run(&series));) {
    for (; run > 0 && count < limit; run--) out_values[count++] = (int32_t)series.value;
  }
  for (size_t pc = count; pc < limit; pc++) out_values[pc] = -1;
  return count;
}

// The size is 0 up to the end of the prologue, and the same from there on.
static uint32_t read_frame_size(const ws_go_table_t *table, const ws_go_function_t *function) {
  series_t series = series_at(table, field_of(table, function, FRAME_SIZES));
  if (!next_run(&series)) return 0;
  if (series.value == 0 && !next_run(&series)) return 0;
  return series.value <= INT32_MAX ? series.value : 0;
}

uint32_t ws_go_start_line(const ws_go_table_t *table, const ws_go_function_t *function) {
  uint32_t line = table->has_start_lines ? field_of(table, function, START_LINE) : 0;
  return line <= INT32_MAX ? line : 0;
}

ws_bytes_t ws_go_file(const ws_go_table_t *table, const ws_go_function_t *function, uint32_t file) {
  uint64_t index = (uint64_t)field_of(table, function, UNIT) + file;
  ws_reader_t reader = ws_reader_at(table->units, index * FIELD_SIZE);
  uint64_t offset = ws_read_fixed(&reader, FIELD_SIZE);
  return reader.error ? (ws_bytes_t){0} : bytes_from(table->files, offset);
}

ws_bytes_t ws_go_inlined_callee(const ws_go_table_t *table, const ws_go_function_t *function,
                                uint32_t call, uint32_t *out_pc_of_call) {
  // The callee's name is followed by the pc. Before Go 1.20, a file and a line came first.
  uint64_t size = table->has_start_lines ? 4 : 5, name_field = table->has_start_lines ? 1 : 3;
  ws_bytes_t calls = bytes_from(table->function_data, offset_of_inlined_calls(table, function));
  ws_reader_t reader = ws_reader_at(calls, (call * size + name_field) * FIELD_SIZE);
  uint64_t name = ws_read_fixed(&reader, FIELD_SIZE);
  *out_pc_of_call = (uint32_t)ws_read_fixed(&reader, FIELD_SIZE);
  bool starts_name = name > 0 && name < table->names.size && table->names.data[name - 1] == 0;
  return !reader.error && starts_name ? bytes_from(table->names, name) : (ws_bytes_t){0};
}

// Finding the table.

// Go writes only active segments, at constant addresses. WS_NONE for any other.
static uint32_t start_of(const ws_destination_t *destination) {
  return destination->is_constant && destination->index == 0 ? destination->constant : WS_NONE;
}

static ws_status_t read_places(ws_go_table_t *table) {
  ws_reader_t reader = ws_module_section_reader(table->module, WS_SECTION_ELEMENT);
  if (ws_read_u32(&reader) != 1) return WS_OK;
  ws_element_head_t head = ws_read_element_head(&reader);
  if (head.has_expressions || start_of(&head.destination) != FIRST_PLACE) return WS_OK;
  WS_TRY(WS_RESIZE(&table->functions, head.count));
  for (size_t i = 0; i < head.count; i++) table->functions.items[i].index = ws_read_u32(&reader);
  if (reader.error) table->functions.count = 0;
  return WS_OK;
}

static ws_status_t read_memory(ws_go_table_t *table) {
  ws_reader_t reader = ws_module_section_reader(table->module, WS_SECTION_DATA);
  uint64_t limit = (uint64_t)ws_reader_remaining(&reader) * WS_GO_MEMORY_PER_DATA_BYTE;
  for (uint32_t count = ws_read_count(&reader, 1); count > 0; count--) {
    ws_data_segment_t segment = ws_read_data_segment(&reader);
    uint64_t start = start_of(&segment.destination), end = start + segment.bytes.size;
    if (reader.error || end >= WS_NONE || end > limit) {
      table->memory.count = 0;
      return WS_OK;
    }
    if (end > table->memory.count) WS_TRY(WS_RESIZE(&table->memory, end));
    if (end > start) memcpy(table->memory.items + start, segment.bytes.data, segment.bytes.size);
  }
  return WS_OK;
}

// `budget` is in bytes, and keeps overlapping names and false headers cheap.
static bool read_functions(ws_go_table_t *table, size_t *budget) {
  ws_reader_t reader = ws_reader_at(table->records, 0);
  unsigned shift = 0;
  for (size_t i = 0; i < table->functions.count; i++) {
    ws_go_function_t *function = &table->functions.items[i];
    // Before Go 1.25, the table had whole addresses.
    uint64_t entry = ws_read_fixed(&reader, FIELD_SIZE);
    if (i == 0 && entry != FIRST_PLACE) shift = WS_GO_PC_BITS;
    function->record = (uint32_t)ws_read_fixed(&reader, FIELD_SIZE);
    if (entry != (uint64_t)(FIRST_PLACE + i) << shift) return false;
    if (field_of(table, function, ENTRY) != entry) return false;
    ws_bytes_t text = bytes_from(table->names, field_of(table, function, NAME));
    size_t most = text.size < *budget ? text.size : *budget;
    size_t size = most ? strnlen((const char *)text.data, most) : 0;
    *budget -= size + (size < most);
    if (size == most) return false;
    function->name = (ws_bytes_t){text.data, size};
  }
  return true;
}

static bool read_header(ws_go_table_t *table, ws_bytes_t header, size_t *budget) {
  if (item_at(header, FUNCTION_COUNT, WS_GO_WORD_SIZE) != table->functions.count) return false;
  ws_bytes_t *parts[] = {&table->names, &table->units, &table->files, &table->values,
                         &table->records};
  for (size_t i = 0; i < WS_COUNT_OF(parts); i++) {
    *parts[i] = bytes_from(header, item_at(header, NAMES_OFFSET + i, WS_GO_WORD_SIZE));
  }
  table->has_start_lines = header.data[0] == VERSION_1_20;
  return read_functions(table, budget);
}

static bool find_header(ws_go_table_t *table) {
  size_t budget = table->memory.count;
  for (size_t at = 0; at + WS_GO_HEADER_SIZE <= table->memory.count; at += WS_GO_WORD_SIZE) {
    const uint8_t *header = table->memory.items + at;
    table->address = (uint32_t)at;
    if ((*header == VERSION_1_18 || *header == VERSION_1_20) &&
        memcmp(header + 1, after_version, sizeof after_version) == 0 &&
        read_header(table, memory_from(table, at), &budget)) {
      return true;
    }
  }
  return false;
}

static bool names_inlined_callees(const ws_go_table_t *table) {
  enum { CHECKED_FUNCTIONS = 32 };
  for (size_t i = 0, checked = 0; i < table->functions.count && checked < CHECKED_FUNCTIONS; i++) {
    const ws_go_function_t *function = &table->functions.items[i];
    if (offset_of_inlined_calls(table, function) == WS_NONE) continue;
    uint32_t pc;
    if (!ws_go_inlined_callee(table, function, 0, &pc).size || pc >> WS_GO_PC_BITS) return false;
    checked++;
  }
  return true;
}

// Only the runtime's description of the module says where the functions' data is. That starts with
// the addresses of the header and of the names. Releases differ in which later word it is.
static void find_function_data(ws_go_table_t *table) {
  enum { FIRST_WORD = 36, LAST_WORD = 48 };
  const uint64_t start[] = {table->address, (uint64_t)(table->names.data - table->memory.items)};
  for (size_t at = 0; at + sizeof start <= table->memory.count; at += WS_GO_WORD_SIZE) {
    if (memcmp(table->memory.items + at, start, sizeof start) != 0) continue;
    for (size_t word = FIRST_WORD; word <= LAST_WORD; word++) {
      table->function_data =
          memory_from(table, item_at(memory_from(table, at), word, WS_GO_WORD_SIZE));
      if (names_inlined_callees(table)) return;
    }
    break;
  }
  table->function_data = (ws_bytes_t){0};
}

static bool is_i32(ws_list_t types) {
  return types.count == 1 && types.bytes.data[0] == WS_TYPE_I32;
}

static ws_status_t describe_functions(ws_go_table_t *table) {
  const ws_module_t *module = table->module;
  WS_TRY(WS_RESIZE(&table->places, module->function_types.count));
  for (size_t i = table->functions.count; i-- > 0;) {
    ws_go_function_t *function = &table->functions.items[i];
    function->address = (uint64_t)(FIRST_PLACE + i) << WS_GO_PC_BITS;
    if (!ws_module_body(module, function->index)) {
      function->index = WS_NONE;
      continue;
    }
    table->places.items[function->index] = (uint32_t)i + 1;
    const ws_type_t *type = ws_module_function_type(module, function->index);
    function->is_resumable = is_i32(type->parameters) && is_i32(type->results);
    function->frame_size = read_frame_size(table, function);
    for (size_t j = 0; j < WS_COUNT_OF(roles); j++) {
      if (ws_bytes_are(function->name, roles[j].name)) function->role = roles[j].role;
    }
  }
  for (size_t i = 0; i < module->exports.count; i++) {
    const ws_export_t *export = &module->exports.items[i];
    if (export->kind != WS_EXTERNAL_FUNCTION || !table->places.items[export->index]) continue;
    ws_go_function_t *function = &table->functions.items[table->places.items[export->index] - 1];
    function->is_exported = true;
    function->is_resumable = false;
  }
  return WS_OK;
}

ws_status_t ws_go_table_read(const ws_module_t *module, ws_go_table_t *out_table) {
  *out_table = (ws_go_table_t){.module = module};
  WS_TRY(read_places(out_table));
  if (out_table->functions.count) WS_TRY(read_memory(out_table));
  if (!find_header(out_table)) {
    ws_go_table_release(out_table);
    return WS_OK;
  }
  find_function_data(out_table);
  return describe_functions(out_table);
}

void ws_go_table_release(ws_go_table_t *table) {
  WS_RELEASE(&table->functions);
  WS_RELEASE(&table->places);
  WS_RELEASE(&table->memory);
  *table = (ws_go_table_t){0};
}

const ws_go_function_t *ws_go_function(const ws_go_table_t *table, uint32_t index) {
  uint32_t place = index < table->places.count ? table->places.items[index] : 0;
  return place ? &table->functions.items[place - 1] : NULL;
}

const ws_go_function_t *ws_go_function_at(const ws_go_table_t *table, uint64_t address) {
  uint64_t place = (address >> WS_GO_PC_BITS) - FIRST_PLACE;
  bool is_there = place < table->functions.count && table->functions.items[place].index != WS_NONE;
  return is_there ? &table->functions.items[place] : NULL;
}
