#include "interop/iree/file.h"

enum { WORD_SIZE = 4, SLOT_SIZE = 2, SLOTS_BEFORE_FIELDS = 2, LONGEST_NAME = 4096 };

// The fields of each table, in the order of their slots.
enum { ROOT_VERSION, ROOT_FLAGS, ROOT_FUNCTIONS, ROOT_SITES };
enum { FUNCTION_NAME, FUNCTION_TARGET, FUNCTION_LAYOUT, FUNCTION_SOURCE };
enum { SITE_FUNCTION };

// Places count from the start of the buffer. Place 0 holds the root's offset, so it means absent.
// The buffer's reader stays at its start, and keeps the first error.

static void fail_at(ws_reader_t *buffer, uint64_t place, const char *cause) {
  ws_reader_fail_at(buffer, buffer->start_offset + (size_t)place, cause);
}

// `source` is the place of the number that led here.
static ws_bytes_t bytes_at(ws_reader_t *buffer, uint64_t place, uint64_t size, uint64_t source) {
  ws_reader_t cursor = *buffer;
  ws_read_bytes(&cursor, place);
  ws_bytes_t bytes = ws_read_bytes(&cursor, size);
  if (cursor.error) fail_at(buffer, source, "an offset or a length leads outside the metadata");
  return bytes;
}

static uint32_t number_at(ws_reader_t *buffer, uint64_t place, size_t size, uint64_t source) {
  ws_reader_t cursor = ws_reader_of(bytes_at(buffer, place, size, source), 0, NULL);
  return (uint32_t)ws_read_fixed(&cursor, size);
}

static uint32_t word_at(ws_reader_t *buffer, uint64_t place) {
  return number_at(buffer, place, WORD_SIZE, place);
}

// Whatever an offset leads to starts with a word.
static uint64_t follow(ws_reader_t *buffer, uint64_t place) {
  uint64_t target = place + word_at(buffer, place);
  if (target == place) fail_at(buffer, place, "an offset leads to itself");
  bytes_at(buffer, target, WORD_SIZE, place);
  return target;
}

// The place of a field. All that the schema has are one word.
static uint64_t find_field(ws_reader_t *buffer, uint64_t table, unsigned field) {
  uint64_t slots = table - (uint64_t)(int64_t)(int32_t)word_at(buffer, table);
  uint32_t size = number_at(buffer, slots, SLOT_SIZE, table);
  bytes_at(buffer, slots, size, table);
  uint64_t slot = (uint64_t)(SLOTS_BEFORE_FIELDS + field) * SLOT_SIZE;
  if (slot + SLOT_SIZE > size) return 0;
  uint32_t distance = number_at(buffer, slots + slot, SLOT_SIZE, table);
  if (distance) bytes_at(buffer, table + distance, WORD_SIZE, slots + slot);
  return distance && !buffer->error ? table + distance : 0;
}

static uint32_t number_field(ws_reader_t *buffer, uint64_t table, unsigned field) {
  uint64_t place = find_field(buffer, table, field);
  return place ? word_at(buffer, place) : 0;
}

// A vector or a string.
typedef struct list_t {
  uint64_t first;
  uint32_t count;
  ws_bytes_t bytes;
} list_t;

static list_t list_field(ws_reader_t *buffer, uint64_t table, unsigned field, size_t item_size) {
  uint64_t place = find_field(buffer, table, field);
  if (!place) return (list_t){0};
  place = follow(buffer, place);
  list_t list = {.first = place + WORD_SIZE, .count = word_at(buffer, place)};
  list.bytes = bytes_at(buffer, list.first, (uint64_t)list.count * item_size, place);
  return buffer->error ? (list_t){0} : list;
}

static uint64_t table_in(ws_reader_t *buffer, list_t list, uint32_t index) {
  return follow(buffer, list.first + (uint64_t)index * WORD_SIZE);
}

// Offsets can share or overlap text, so names get no more room in all than the buffer has.
static ws_status_t read_functions(ws_reader_t *buffer, list_t functions, ws_strings_t *strings,
                                  ws_iree_metadata_t *metadata) {
  size_t room = ws_reader_remaining(buffer);
  for (uint32_t i = 0; i < functions.count; i++) {
    uint64_t table = table_in(buffer, functions, i);
    list_t name = list_field(buffer, table, FUNCTION_NAME, 1);
    for (unsigned field = FUNCTION_TARGET; field <= FUNCTION_SOURCE; field++) {
      list_field(buffer, table, field, 1);
    }
    if (name.count > LONGEST_NAME) {
      fail_at(buffer, name.first, "a name is longer than the limit of 4096 bytes");
    }
    if (name.count > room) fail_at(buffer, table, "the names add up to more than the metadata");
    if (buffer->error) break;
    room -= name.count;
    const char *text;
    WS_TRY(ws_strings_intern(strings, name.bytes, &text));
    WS_TRY(WS_PUSH(&metadata->function_names, text));
  }
  return WS_OK;
}

static ws_status_t read_sites(ws_reader_t *buffer, list_t sites, ws_iree_metadata_t *metadata) {
  for (uint32_t i = 0; i < sites.count && !buffer->error; i++) {
    uint64_t table = table_in(buffer, sites, i);
    uint32_t function = number_field(buffer, table, SITE_FUNCTION);
    if (function >= metadata->function_names.count) {
      fail_at(buffer, table, "a site dispatches a function that is not listed");
    }
    WS_TRY(WS_PUSH(&metadata->site_functions, function));
  }
  return WS_OK;
}

ws_status_t ws_iree_metadata_read(ws_reader_t buffer, ws_strings_t *strings,
                                  ws_iree_metadata_t *out_metadata) {
  *out_metadata = (ws_iree_metadata_t){0};
  if (!ws_bytes_are(bytes_at(&buffer, WORD_SIZE, WORD_SIZE, 0), "IDBD")) {
    fail_at(&buffer, WORD_SIZE, "the identifier IDBD is missing");
  }
  uint64_t root = follow(&buffer, 0);
  if (number_field(&buffer, root, ROOT_VERSION) != 0) {
    fail_at(&buffer, root, "its version is not 0, the only one that this wasmscope reads");
  }
  number_field(&buffer, root, ROOT_FLAGS);
  list_t functions = list_field(&buffer, root, ROOT_FUNCTIONS, WORD_SIZE);
  list_t sites = list_field(&buffer, root, ROOT_SITES, WORD_SIZE);
  WS_TRY(read_functions(&buffer, functions, strings, out_metadata));
  WS_TRY(read_sites(&buffer, sites, out_metadata));
  return ws_reader_status(&buffer);
}
