// The records of the ring, one at a time.
#include "interop/iree/ring.h"

enum { SITE_SIZE = 3, LENGTH_SIZE = 2, OWNER_SIZE = 5 };

// By their number in a value record.
static const ws_iree_type_t types[] = {
    {"s8", WS_IREE_SIGNED, 8, 0},        {"u8", WS_IREE_UNSIGNED, 8, 0},
    {"s16", WS_IREE_SIGNED, 16, 0},      {"u16", WS_IREE_UNSIGNED, 16, 0},
    {"s32", WS_IREE_SIGNED, 32, 0},      {"u32", WS_IREE_UNSIGNED, 32, 0},
    {"s64", WS_IREE_SIGNED, 64, 0},      {"u64", WS_IREE_UNSIGNED, 64, 0},
    {"pointer", WS_IREE_POINTER, 64, 0}, {"f16", WS_IREE_FLOAT, 16, 10},
    {"f32", WS_IREE_FLOAT, 32, 23},      {"f64", WS_IREE_FLOAT, 64, 52},
    {"bf16", WS_IREE_FLOAT, 16, 7},
};

static ws_grid_t read_grid(ws_reader_t *reader) {
  ws_grid_t grid;
  for (size_t axis = 0; axis < WS_AXIS_COUNT; axis++) {
    grid.along[axis] = (uint32_t)ws_read_fixed(reader, sizeof(uint32_t));
  }
  return grid;
}

static void read_workgroup(ws_reader_t *reader, size_t site_count, ws_iree_record_t *record) {
  record->site = (uint32_t)ws_read_fixed(reader, SITE_SIZE);
  record->id = read_grid(reader);
  record->grid = read_grid(reader);
  record->processor = (uint32_t)ws_read_fixed(reader, sizeof record->processor);
  if (record->site >= site_count) ws_reader_fail(reader, "its site is not in the metadata");
  for (size_t axis = 0; axis < WS_AXIS_COUNT; axis++) {
    if (record->id.along[axis] < record->grid.along[axis]) continue;
    ws_reader_fail(reader, "its workgroup is outside its grid");
  }
}

static void read_value(ws_reader_t *reader, ws_iree_record_t *record) {
  uint8_t type = ws_read_byte(reader);
  record->ordinal = ws_read_byte(reader);
  record->owner = ws_read_fixed(reader, OWNER_SIZE);
  record->bits = ws_read_fixed(reader, sizeof record->bits);
  if (type < WS_COUNT_OF(types)) {
    record->type = &types[type];
  } else {
    ws_reader_fail(reader, "its type of value is unknown");
  }
}

static void read_print_or_access(ws_reader_t *reader, ws_iree_record_t *record) {
  record->length = (uint32_t)ws_read_fixed(reader, LENGTH_SIZE);
  record->owner = ws_read_fixed(reader, OWNER_SIZE);
  if (record->tag == WS_IREE_PRINT) {
    record->text = ws_read_bytes(reader, record->length);
    ws_read_bytes(reader, ws_iree_padding(ws_reader_offset(reader)));
  } else {
    record->address = ws_read_fixed(reader, sizeof record->address);
  }
}

ws_iree_record_t ws_iree_read_record(ws_reader_t *reader, size_t ring_size, size_t site_count) {
  size_t offset = ws_reader_offset(reader);
  ws_iree_record_t record = {.tag = (ws_iree_tag_t)ws_read_byte(reader),
                             .offset = offset,
                             .owner = offset,
                             .site = WS_NONE};
  switch (record.tag) {
    case WS_IREE_WORKGROUP:
      read_workgroup(reader, site_count, &record);
      break;
    case WS_IREE_VALUE:
      read_value(reader, &record);
      break;
    case WS_IREE_PRINT:
    case WS_IREE_LOAD:
    case WS_IREE_STORE:
      read_print_or_access(reader, &record);
      break;
    default:
      ws_reader_fail(reader, "its tag is unknown");
  }
  if (record.owner >= ring_size || ws_iree_padding(record.owner)) {
    ws_reader_fail(reader, "it names a workgroup where none can be");
  }
  record.size = ws_reader_offset(reader) - offset;
  return record;
}
