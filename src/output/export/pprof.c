// pprof's profile.proto, gzipped. Protocol buffers let the fields of a message come in any order,
// so each is compressed as soon as it is known.
#define ZLIB_CONST
#include <inttypes.h>
#include <zlib.h>

#include "output/export/export.h"
#include "output/export/stacks.h"

// Field numbers, by message.
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION };
enum { PROFILE_FUNCTION = 5, PROFILE_STRING, PROFILE_DURATION = 10, PROFILE_PERIOD_TYPE };
enum { PROFILE_PERIOD = 12, PROFILE_COMMENT, PROFILE_DEFAULT_TYPE };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER };
enum { MAPPING_ID = 1, MAPPING_LIMIT = 3, MAPPING_FILE = 5, MAPPING_BUILD_ID };
enum { MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINING };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_RAW_NAME, FUNCTION_FILE, FUNCTION_FIRST_LINE };

enum { WIRE_NUMBER = 0, WIRE_SIZED = 2, WIRE_TYPE_BITS = 3 };
enum { BUFFER_SIZE = 1 << 14, GZIP_WINDOW_BITS = 15 + 16, MEMORY_LEVEL = 8 };

typedef struct pprof_t {
  ws_stacks_t stacks;
  FILE *stream;
  z_stream gzip;
  ws_writer_t profile;  // Its fields that are not compressed yet.
  ws_writer_t message;  // One of those.
  ws_writer_t part;     // A field of that.
  ws_strings_t strings;
  ws_key_set_t string_ids;
  ws_key_set_t functions;
  ws_key_set_t locations;
  WS_VECTOR(ws_sums_t) values;  // In the order of ws_nth_metric.
  ws_status_t failure;          // Of a string.
} pprof_t;

static void put_number(ws_writer_t *message, unsigned field, uint64_t value) {
  if (!value) return;
  ws_write_uleb(message, field << WIRE_TYPE_BITS | WIRE_NUMBER);
  ws_write_uleb(message, value);
}

static void put_bytes(ws_writer_t *message, unsigned field, ws_bytes_t bytes) {
  ws_write_uleb(message, field << WIRE_TYPE_BITS | WIRE_SIZED);
  ws_write_sized(message, bytes);
}

// Empties `inout_inner`.
static void put_inner(ws_writer_t *message, unsigned field, ws_writer_t *inout_inner) {
  put_bytes(message, field, ws_writer_bytes(inout_inner));
  message->failed |= inout_inner->failed;
  inout_inner->size = 0;
}

// The text's place in the string table, to which it is added on first sight. NULL is empty.
static uint32_t string_id(pprof_t *pprof, const char *text) {
  size_t known = pprof->string_ids.count;
  uint32_t id = 0;
  ws_status_t status = ws_strings_intern(&pprof->strings, ws_bytes_of(text ? text : ""), &text);
  if (!status) status = ws_key_set_add(&pprof->string_ids, &text, sizeof text, &id);
  if (!status && id == known) put_bytes(&pprof->profile, PROFILE_STRING, ws_bytes_of(text));
  pprof->failure = ws_status_first(pprof->failure, status);
  return id;
}

static ws_status_t compress_fields(pprof_t *pprof, int flush) {
  WS_TRY(ws_writer_status(&pprof->profile));
  pprof->gzip.next_in = pprof->profile.data;
  pprof->gzip.avail_in = (uInt)pprof->profile.size;
  pprof->profile.size = 0;
  do {
    uint8_t buffer[BUFFER_SIZE];
    pprof->gzip.next_out = buffer;
    pprof->gzip.avail_out = sizeof buffer;
    (void)deflate(&pprof->gzip, flush);
    (void)fwrite(buffer, 1, sizeof buffer - pprof->gzip.avail_out, pprof->stream);
    pprof->gzip.next_out = NULL;
  } while (pprof->gzip.avail_out == 0);
  return WS_OK;
}

static ws_status_t end_message(pprof_t *pprof, unsigned field) {
  put_inner(&pprof->profile, field, &pprof->message);
  return pprof->profile.size < BUFFER_SIZE ? WS_OK : compress_fields(pprof, Z_NO_FLUSH);
}

static ws_status_t write_type(pprof_t *pprof, unsigned field, const char *name, const char *unit) {
  put_number(&pprof->message, TYPE_NAME, string_id(pprof, name));
  put_number(&pprof->message, TYPE_UNIT, string_id(pprof, unit));
  return end_message(pprof, field);
}

// A metric of time is given in nanoseconds. The chosen one also keeps its number of samples.
static bool has_plain_value(const ws_profile_t *profile, const ws_metric_t *metric) {
  return metric == profile->metric || !ws_unit_time(metric);
}

static ws_status_t write_header(pprof_t *pprof) {
  const ws_profile_t *profile = pprof->stacks.profile;
  const ws_metric_t *metric;
  (void)string_id(pprof, "");
  for (size_t i = 0; (metric = ws_nth_metric(profile, i)); i++) {
    const char *title = ws_metric_title(profile, metric);
    const char *unit = ws_is_in_bytes(metric) ? "bytes" : "count";
    if (has_plain_value(profile, metric))
      WS_TRY(write_type(pprof, PROFILE_SAMPLE_TYPE, title, unit));
    if (ws_unit_time(metric))
      WS_TRY(write_type(pprof, PROFILE_SAMPLE_TYPE, metric->name, "nanoseconds"));
  }
  uint64_t period = ws_unit_time(profile->metric);
  const char *chosen = period ? profile->metric->name : ws_metric_title(profile, profile->metric);
  put_number(&pprof->profile, PROFILE_DEFAULT_TYPE, string_id(pprof, chosen));
  if (period) {
    WS_TRY(write_type(pprof, PROFILE_PERIOD_TYPE, chosen, "nanoseconds"));
    put_number(&pprof->profile, PROFILE_PERIOD, period);
    put_number(&pprof->profile, PROFILE_DURATION, profile->run->wall_time);
  }
  for (size_t i = 0; ws_caveat(profile, i); i++) {
    put_number(&pprof->profile, PROFILE_COMMENT, string_id(pprof, ws_caveat(profile, i)));
  }
  return WS_OK;
}

// Addresses are offsets in the module. The flags keep pprof from looking for symbols itself.
static ws_status_t write_mapping(pprof_t *pprof, size_t id) {
  const ws_profile_module_t *module = &pprof->stacks.profile->modules.items[id];
  char hash[sizeof "0123456789abcdef"];
  (void)snprintf(hash, sizeof hash, "%016" PRIx64, module->hash);
  put_number(&pprof->message, MAPPING_ID, id + 1);
  put_number(&pprof->message, MAPPING_LIMIT, UINT32_MAX);
  put_number(&pprof->message, MAPPING_FILE, string_id(pprof, module->name));
  put_number(&pprof->message, MAPPING_BUILD_ID, string_id(pprof, hash));
  for (unsigned flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINING; flag++) {
    put_number(&pprof->message, flag, flag == MAPPING_HAS_FUNCTIONS || module->has_lines);
  }
  return end_message(pprof, PROFILE_MAPPING);
}

// A line is in its function's file, so a symbol is one function for each file that it has code of.
static ws_status_t add_function(pprof_t *pprof, uint32_t compiled, const ws_position_t *position,
                                uint32_t *out_id) {
  uint32_t symbol_id;
  WS_TRY(ws_stacks_add_symbol(&pprof->stacks, compiled, position, &symbol_id));
  const ws_symbol_t *symbol = &pprof->stacks.symbols.items[symbol_id];
  const char *file = ws_has_line(position) ? position->file : symbol->file;
  const uint32_t key[] = {symbol_id, string_id(pprof, file)};
  size_t known = pprof->functions.count;
  WS_TRY(ws_key_set_add(&pprof->functions, key, sizeof key, out_id));
  if ((*out_id)++ < known) return WS_OK;
  ws_writer_t *function = &pprof->part;
  put_number(function, FUNCTION_ID, *out_id);
  put_number(function, FUNCTION_NAME, string_id(pprof, symbol->label));
  // Where the two are equal, pprof strips what stands in brackets, which leaves little of Rust.
  if (ws_compare_text(symbol->raw_name, symbol->label) != 0) {
    put_number(function, FUNCTION_RAW_NAME, string_id(pprof, symbol->raw_name));
  }
  put_number(function, FUNCTION_FILE, key[1]);
  if (file == symbol->file) put_number(function, FUNCTION_FIRST_LINE, symbol->line);
  put_inner(&pprof->profile, PROFILE_FUNCTION, function);
  return WS_OK;
}

// The key of a frame is its location, which holds all its inlined calls.
static ws_status_t add_location(void *view, const ws_metric_t *metric, uint32_t id,
                                ws_keys_t *keys) {
  pprof_t *pprof = view;
  ws_frame_t frame = ws_known_frame(pprof->stacks.profile, metric, id);
  const uint64_t key[] = {frame.function, frame.offset, (uintptr_t)frame.position};
  size_t known = pprof->locations.count;
  WS_TRY(ws_key_set_add(&pprof->locations, key, sizeof key, &id));
  WS_TRY(WS_PUSH(keys, id + 1));
  if (id < known) return WS_OK;
  uint32_t module = pprof->stacks.profile->functions.items[frame.function].module;
  put_number(&pprof->message, LOCATION_ID, id + 1);
  if (module != WS_NONE) put_number(&pprof->message, LOCATION_MAPPING, module + 1);
  if (frame.offset != WS_NONE) put_number(&pprof->message, LOCATION_ADDRESS, frame.offset);
  const ws_position_t *position = frame.position;
  do {
    WS_TRY(add_function(pprof, frame.function, position, &id));
    put_number(&pprof->part, LINE_FUNCTION, id);
    if (ws_has_line(position)) put_number(&pprof->part, LINE_NUMBER, position->line);
    put_inner(&pprof->message, LOCATION_LINE, &pprof->part);
  } while (position && (position = position->inlined_at));
  return end_message(pprof, PROFILE_LOCATION);
}

static void put_label(pprof_t *pprof, const char *key, const char *text, uint32_t number) {
  if (!text && !number) return;
  put_number(&pprof->part, LABEL_KEY, string_id(pprof, key));
  put_number(&pprof->part, LABEL_TEXT, string_id(pprof, text));
  put_number(&pprof->part, LABEL_NUMBER, number);
  put_inner(&pprof->message, SAMPLE_LABEL, &pprof->part);
}

static ws_status_t write_sample(pprof_t *pprof, uint32_t node) {
  const ws_profile_t *profile = pprof->stacks.profile;
  const ws_node_t *nodes = pprof->stacks.tree.nodes.items;
  for (size_t i = 0; i < pprof->values.count; i++) {
    const ws_metric_t *metric = ws_nth_metric(profile, i);
    uint64_t value = ws_sum_at(&pprof->values.items[i], node);
    if (has_plain_value(profile, metric)) ws_write_uleb(&pprof->part, value);
    if (ws_unit_time(metric)) ws_write_uleb(&pprof->part, value * ws_unit_time(metric));
  }
  put_inner(&pprof->message, SAMPLE_VALUES, &pprof->part);
  for (uint32_t at = node; at != WS_NONE; at = nodes[at].parent) {
    ws_write_uleb(&pprof->part, nodes[at].frame);
  }
  put_inner(&pprof->message, SAMPLE_LOCATIONS, &pprof->part);
  const ws_thread_t *thread = &profile->threads.items[nodes[node].thread];
  put_label(pprof, "thread", thread->name, 0);
  put_label(pprof, "process", thread->process, 0);
  put_label(pprof, "tid", NULL, thread->number);
  put_label(pprof, "pid", NULL, thread->process_number);
  return end_message(pprof, PROFILE_SAMPLE);
}

static ws_status_t write_profile(pprof_t *pprof) {
  const ws_profile_t *profile = pprof->stacks.profile;
  ws_stack_tree_t *tree = &pprof->stacks.tree;
  tree->add_keys = add_location;
  tree->view = pprof;
  if (deflateInit2(&pprof->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    return ws_out_of_memory();
  }
  WS_TRY(write_header(pprof));
  for (size_t i = 0; i < profile->modules.count; i++) WS_TRY(write_mapping(pprof, i));
  WS_TRY(WS_RESIZE(&pprof->values, profile->metrics.count));
  for (size_t i = 0; i < profile->metrics.count; i++) {
    WS_TRY(ws_stack_tree_add(tree, profile, ws_nth_metric(profile, i)));
    pprof->values.items[i] = ws_stack_tree_take(tree);
  }
  for (uint32_t node = 0; node < tree->nodes.count; node++) {
    size_t i = 0;
    while (i < pprof->values.count && !ws_sum_at(&pprof->values.items[i], node)) i++;
    if (i < pprof->values.count) WS_TRY(write_sample(pprof, node));
  }
  return compress_fields(pprof, Z_FINISH);
}

ws_status_t ws_export_pprof(const ws_profile_t *profile, const ws_report_options_t *options,
                            FILE *stream) {
  pprof_t pprof = {.stream = stream};
  ws_status_t status =
      ws_stacks_make(profile, options, WS_WITH_INLINING | WS_WITH_THREADS, &pprof.stacks);
  if (!status) status = write_profile(&pprof);
  (void)deflateEnd(&pprof.gzip);
  ws_stacks_release(&pprof.stacks);
  ws_writer_release(&pprof.profile);
  ws_writer_release(&pprof.message);
  ws_writer_release(&pprof.part);
  ws_strings_release(&pprof.strings);
  ws_key_set_release(&pprof.string_ids);
  ws_key_set_release(&pprof.functions);
  ws_key_set_release(&pprof.locations);
  for (size_t i = 0; i < pprof.values.count; i++) WS_RELEASE(&pprof.values.items[i]);
  WS_RELEASE(&pprof.values);
  return ws_status_first(status, pprof.failure);
}
