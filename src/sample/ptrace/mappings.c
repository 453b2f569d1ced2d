#include "sample/ptrace/mappings.h"

#include "sample/proc.h"

void ws_report_mapping_of(const ws_tick_t *tick, ws_process_t *reported, ws_queue_t *queue) {
  if (ws_process_mapping_at(reported, tick->registers.pc)) return;
  ws_source_event_t event = {
      .kind = WS_EVENT_MAPPING,
      .tick = {.process = tick->process, .thread = tick->thread, .time = tick->time}};
  ws_writer_t text = {0};
  for (char *rest = ws_proc_read(tick->thread, "maps", &text);
       ws_proc_next_mapping(&rest, &event.mapping);) {
    if (tick->registers.pc - event.mapping.start >= event.mapping.size) continue;
    ws_queue_add(queue, &event);
    event.mapping.path = "";
    // Without it, the mapping is only reported again.
    wasmscope_status_destroy(ws_process_add_mapping(reported, &event.mapping));
    break;
  }
  ws_writer_release(&text);
}

void ws_report_program(const ws_tick_t *ids, ws_queue_t *queue) {
  ws_source_event_t event = {.kind = WS_EVENT_MAPPING, .tick = *ids};
  ws_writer_t text = {0};
  char *rest = ws_proc_read(ids->thread, "maps", &text);
  if (ws_proc_next_mapping(&rest, &event.mapping)) ws_queue_add(queue, &event);
  ws_writer_release(&text);
}
