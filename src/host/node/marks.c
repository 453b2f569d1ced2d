#include "host/node/marks.h"

#include "host/node/addon/formats.h"

static uint32_t read_number(ws_reader_t *reader) {
  return (uint32_t)ws_read_fixed(reader, sizeof(uint32_t));
}

static ws_status_t read_place(ws_node_marks_t *marks, ws_reader_t *record, uint64_t since) {
  uint64_t start = read_number(record) * WS_SLICE_SIZE;
  start += read_number(record);
  uint32_t id;
  WS_TRY(ws_key_set_add(&marks->places, &start, sizeof start, &id));
  WS_TRY(WS_RESIZE(&marks->histories, marks->places.count));
  for (uint32_t left = read_number(record); left > 0 && !record->error; left--) {
    ws_word_change_t change = {.since = since, .word = read_number(record)};
    change.value = ws_read_fixed(record, sizeof change.value);
    WS_TRY(WS_PUSH(&marks->histories.items[id].changes, change));
  }
  return ws_reader_status(record);
}

// `*inout_last` is the time of the last mark at which counters were read.
static ws_status_t read_record(ws_node_marks_t *marks, ws_reader_t *record, uint32_t thread,
                               uint64_t *inout_last) {
  uint64_t time = ws_read_fixed(record, sizeof time), since = *inout_last;
  marks->name.size = 0;
  ws_write_utf8(&marks->name, ws_read_bytes(record, read_number(record)));
  const char *name = ws_writer_text(&marks->name);
  WS_TRY(ws_writer_status(&marks->name));
  while (ws_reader_remaining(record)) WS_TRY(read_place(marks, record, since));
  WS_TRY(ws_reader_status(record));
  if (time == 0) return WS_OK;
  time = time > marks->start_time + since ? time - marks->start_time : since + 1;
  if (strcmp(name, WS_LOST_MARKS) != 0) *inout_last = time;
  return ws_recorder_add_mark(marks->recorder, marks->kind, thread, time, name);
}

static ws_status_t read_log(ws_node_marks_t *marks, ws_bytes_t log) {
  ws_reader_t reader = ws_reader_of(log, 0, NULL);
  ws_thread_t facts = {.process = "node", .process_number = read_number(&reader)};
  facts.number = read_number(&reader);
  if (reader.error) return WS_OK;
  uint32_t thread;
  WS_TRY(ws_recorder_find_thread(marks->recorder, &facts, &thread));
  size_t first = marks->histories.count;
  uint64_t last = 0;
  for (;;) {
    ws_reader_t record = ws_read_part(&reader, read_number(&reader), "Node's log of marks");
    if (reader.error) break;
    WS_TRY(read_record(marks, &record, thread, &last));
  }
  for (size_t i = first; i < marks->histories.count; i++) {
    marks->histories.items[i].thread = thread;
    marks->histories.items[i].last_mark = last;
  }
  return WS_OK;
}

ws_status_t ws_node_marks_read(ws_node_marks_t *marks, const ws_node_folder_t *folder) {
  ws_writer_t log = {0};
  ws_status_t status = WS_OK;
  size_t cursor = 0;
  for (const char *name; !status && (name = ws_node_folder_next(folder, ".marks", &cursor));) {
    log.size = 0;
    status = ws_node_folder_read(folder, name, &log);
    if (!status) status = read_log(marks, ws_writer_bytes(&log));
  }
  ws_writer_release(&log);
  return status;
}

ws_history_t ws_node_history_at(const ws_node_marks_t *marks, uint64_t start) {
  uint32_t id = ws_key_set_find(&marks->places, &start, sizeof start);
  return id == WS_NONE ? (ws_history_t){0} : marks->histories.items[id];
}

void ws_node_marks_release(ws_node_marks_t *marks) {
  for (size_t i = 0; i < marks->histories.count; i++)
    ws_history_release(&marks->histories.items[i]);
  WS_RELEASE(&marks->histories);
  ws_key_set_release(&marks->places);
  ws_writer_release(&marks->name);
}
