#include "host/node/counting/parts.h"

#include <errno.h>
#include <unistd.h>

#include "base/reader.h"
#include "host/node/addon/formats.h"

typedef struct place_t {
  uint64_t start;
  uint32_t size;
  ws_bytes_t head;  // Empty for counters in a memory.
} place_t;

static ws_status_t read_at(int counters, uint64_t start, void *out_bytes, size_t size) {
  ssize_t got = pread(counters, out_bytes, size, (off_t)start);
  if (got == (ssize_t)size) return WS_OK;
  return ws_system_error(got < 0 ? errno : EIO, "the counters that Node left");
}

static ws_status_t read_place(ws_node_parts_t *parts, int counters, const place_t *place,
                              ws_module_parts_t *module) {
  enum { CLOCK_SIZE = sizeof(uint64_t) };  // The first global, for which the head stands.
  uint8_t header[64];
  ws_counters_tail_t tail;
  WS_TRY(read_at(counters, place->start, header, sizeof header));
  WS_TRY(read_at(counters, place->start + place->size, &tail, sizeof tail));
  size_t size = place->head.size ? place->size : ws_counters_used_size(header, place->size);
  if (size < CLOCK_SIZE) return ws_error("the counters that Node left are too short");
  uint8_t *room = ws_arena_array(&parts->arena, place->head.size + size, 1);
  if (!room) return ws_out_of_memory();
  uint8_t *data = room + place->head.size;
  WS_TRY(read_at(counters, place->start, data, size));
  module->instance_count += tail.instance_count;
  module->is_cut_short |= tail.checksum != ws_counters_checksum(data, size);
  WS_TRY(WS_PUSH(&module->histories, ws_node_history_at(parts->marks, place->start)));
  if (place->head.size == 0) return WS_PUSH(&module->parts, (ws_bytes_t){data, size});
  memcpy(room + CLOCK_SIZE, place->head.data, place->head.size);
  return WS_PUSH(&module->parts,
                 (ws_bytes_t){room + CLOCK_SIZE, place->head.size + size - CLOCK_SIZE});
}

static ws_status_t read_places(ws_node_parts_t *parts, ws_bytes_t list, int counters,
                               const ws_key_set_t *ids) {
  ws_reader_t reader = ws_reader_of(list, 0, "the list of Node's counters");
  while (ws_reader_remaining(&reader)) {
    ws_bytes_t id = ws_read_bytes(&reader, WS_NODE_ID_SIZE);
    place_t place = {.start = ws_read_fixed(&reader, sizeof(uint32_t)) * WS_SLICE_SIZE};
    place.start += ws_read_fixed(&reader, sizeof(uint32_t));
    place.size = (uint32_t)ws_read_fixed(&reader, sizeof(uint32_t));
    place.head = ws_read_bytes(&reader, ws_read_fixed(&reader, sizeof(uint32_t)));
    WS_TRY(ws_reader_status(&reader));
    uint32_t module = ws_key_set_find(ids, id.data, id.size);
    if (module != WS_NONE) WS_TRY(read_place(parts, counters, &place, &parts->by_module[module]));
  }
  return WS_OK;
}

static ws_status_t read_saved(ws_node_parts_t *parts, ws_bytes_t saved, const ws_key_set_t *ids) {
  ws_reader_t reader = ws_reader_of(saved, 0, "the counts that Node saved");
  while (ws_reader_remaining(&reader)) {
    ws_bytes_t id = ws_read_bytes(&reader, WS_NODE_ID_SIZE);
    uint64_t instance_count = ws_read_fixed(&reader, sizeof(uint64_t));
    ws_bytes_t part = ws_read_bytes(&reader, ws_read_fixed(&reader, sizeof(uint32_t)));
    WS_TRY(ws_reader_status(&reader));
    uint32_t module = ws_key_set_find(ids, id.data, id.size);
    if (module == WS_NONE) continue;
    part.data = ws_arena_copy(&parts->arena, part.data, part.size);
    if (!part.data) return ws_out_of_memory();
    parts->by_module[module].instance_count += instance_count;
    WS_TRY(WS_PUSH(&parts->by_module[module].parts, part));
    WS_TRY(WS_PUSH(&parts->by_module[module].histories, (ws_history_t){0}));
  }
  return WS_OK;
}

ws_status_t ws_node_parts_read(const ws_node_folder_t *folder, int counters,
                               const ws_key_set_t *ids, const ws_node_marks_t *marks,
                               ws_node_parts_t *out_parts) {
  *out_parts = (ws_node_parts_t){.marks = marks,
                                 .by_module = calloc(ids->count + 1, sizeof(ws_module_parts_t))};
  if (!out_parts->by_module) return ws_out_of_memory();
  out_parts->module_count = ids->count;
  ws_writer_t file = {0};
  ws_status_t status = ws_node_folder_read(folder, "places", &file);
  if (!status) status = read_places(out_parts, ws_writer_bytes(&file), counters, ids);
  size_t cursor = 0;
  for (const char *name; !status && (name = ws_node_folder_next(folder, ".counts", &cursor));) {
    file.size = 0;
    status = ws_node_folder_read(folder, name, &file);
    if (!status) status = read_saved(out_parts, ws_writer_bytes(&file), ids);
  }
  ws_writer_release(&file);
  return status;
}

void ws_node_parts_release(ws_node_parts_t *parts) {
  for (size_t i = 0; i < parts->module_count; i++) {
    WS_RELEASE(&parts->by_module[i].parts);
    WS_RELEASE(&parts->by_module[i].histories);
  }
  free(parts->by_module);
  ws_arena_release(&parts->arena);
}
