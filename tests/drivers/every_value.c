// every_value MODULE RECORDING
// Writes a run that never happened, with each way in which a recording can hold a value: samples of
// two threads in two bodies of the module's first function, a sum, a level, a mark and a loss.
#include "base/os/output.h"
#include "cli/messages.h"
#include "profile/same_code.h"
#include "recording/writer.h"
#include "support/binary_file.h"

enum { RATE = 1000, THREAD_COUNT = 2 };
static const uint64_t tick = 1000000;

// Gives a frame in the first function, as one tier compiled it.
static uint32_t put_tier(ws_chunk_writer_t *writer, const ws_module_t *module, const char *label,
                         const char *machine_code) {
  const ws_body_t *wasm = &module->bodies.items[0];
  const ws_address_row_t row = {0, wasm->offset + wasm->size - 1};
  ws_native_code_t body = {WS_ISA_X86_64, ws_bytes_of(machine_code), &row, 1, .label = label};
  ws_function_t function = {.kind = WS_FUNCTION_GUEST, .index = module->imported_function_count};
  return ws_put_frame(writer, ws_put_function(writer, &function, &body), row.offset, 0);
}

static uint32_t put_bytes_metric(ws_chunk_writer_t *writer, const char *name,
                                 ws_aggregation_t aggregation) {
  return ws_put_metric(writer, &(ws_metric_t){.name = name,
                                              .unit = "bytes",
                                              .method = WS_SAMPLING_METHOD,
                                              .aggregation = aggregation,
                                              .resolution = WS_RESOLUTION_INSTRUCTION,
                                              .has_stacks = true});
}

static void put_all(ws_chunk_writer_t *writer, const ws_binary_t *binary) {
  ws_put_header(writer);
  ws_put_run(writer, RATE, "host app.wasm");
  for (int includes_waiting = 0; includes_waiting < 2; includes_waiting++) {
    ws_metric_t time = ws_time_metric(includes_waiting, RATE, WS_RESOLUTION_APPROXIMATE_LINE);
    ws_put_metric(writer, &time);
  }
  uint32_t sent = put_bytes_metric(writer, "sent", WS_SUM);
  uint32_t held = put_bytes_metric(writer, "held", WS_LEVEL);
  const ws_profile_module_t module = ws_profile_module_of(binary);
  ws_put_module(writer, &module);
  uint32_t tiers[THREAD_COUNT], threads[THREAD_COUNT], stacks[THREAD_COUNT];
  tiers[0] = put_tier(writer, &binary->module, "quick", "\x90\xc3");
  tiers[1] = put_tier(writer, &binary->module, "optimised", "\xc3");
  ws_function_t script = {.kind = WS_FUNCTION_FOREIGN, .name = "onMessage", .origin = "script"};
  uint32_t caller = ws_put_frame(writer, ws_put_function(writer, &script, NULL), WS_NONE, WS_NONE);
  for (uint32_t i = 0; i < THREAD_COUNT; i++) {
    threads[i] = ws_put_thread(writer, &(ws_thread_t){"host", i ? "worker" : "main", 7, 7 + i});
    stacks[i] = ws_put_stack(writer, ws_put_stack(writer, WS_NONE, caller, threads[i]), tiers[i],
                             threads[i]);
  }
  for (uint32_t i = 0; i < 4; i++) {
    const uint32_t frames[] = {caller, tiers[i / 2]};
    ws_put_sample(writer, &(ws_sample_t){(i + 1) * tick, i < 3, i == 3, frames, WS_COUNT_OF(frames),
                                         threads[i % THREAD_COUNT]});
  }
  ws_put_value(writer, (ws_event_t){tick, 100, stacks[0], sent});
  ws_put_value(writer, (ws_event_t){WS_NO_TIME, 20, stacks[1], sent});
  ws_put_value(writer, (ws_event_t){tick, 64, stacks[0], held});
  ws_put_value(writer, (ws_event_t){3 * tick, 16, stacks[1], held});
  ws_put_mark(writer, (ws_mark_t){2 * tick, .name = "warm", .method = WS_SAMPLING_METHOD,
                                  .thread = threads[1]});
  ws_put_lost(writer, 1);
  ws_put_note(writer, "This run was made up.");
  ws_put_end(writer,
             &(ws_run_t){.ending = "exit status 0", .wall_time = 5 * tick, .has_gaps = true});
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  ws_binary_t *binary;
  ws_chunk_writer_t writer = {0};
  ws_status_t status = load_binary(argv[1], ws_printed_notices(), &binary);
  if (!status && binary->module.bodies.count == 0) status = ws_error("it defines no function");
  if (!status) put_all(&writer, binary);
  if (!status) status = ws_writer_status(&writer.chunks);
  if (!status) status = ws_output_write_file(argv[2], ws_writer_bytes(&writer.chunks));
  ws_chunk_writer_release(&writer);
  ws_binary_destroy(binary);
  return ws_exit_code(status);
}
