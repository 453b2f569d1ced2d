#include "interop/pulley/data.h"

#include <search.h>

enum { FUNCTION_TAG = 1, SAMPLES_TAG = 2, ADDRESS_SIZE = 8, COUNT_SIZE = 4 };
enum { SAMPLES_AT_ONCE = 8192, CACHE_SIZE = 1 << 16 };

// In place of the id of a hit.
static const uint32_t stray = WS_NONE, ambiguous = WS_NONE - 1;

const char ws_pulley_cut_off[] = "it is cut off";

// Where a function is loaded.
typedef struct range_t {
  uint64_t first;
  uint64_t last;
  uint32_t function;
  // Samples are written late, so those up to this batch may be of code that it replaced.
  uint64_t last_ambiguous_batch;
} range_t;

typedef struct cached_t {
  uint64_t address;
  uint64_t generation;
  uint32_t hit;
} cached_t;

typedef struct parser_t {
  ws_stream_t *stream;
  ws_pulley_data_t *data;
  void *ranges;  // A tsearch tree of ranges that do not overlap.
  ws_key_set_t hit_keys;
  uint64_t batch;       // The one being read, or else the next; from 1.
  uint64_t generation;  // Rises whenever an address may change its meaning.
  bool has_replaced;    // Since the last batch.
  cached_t *cache;
  ws_status_t status;  // Of reading the file.
} parser_t;

static int compare_ranges(const void *first, const void *second) {
  const range_t *a = first, *b = second;
  return a->last < b->first ? -1 : a->first > b->last;
}

static range_t *find_overlap(const parser_t *parser, const range_t *range) {
  range_t *const *found = (range_t *const *)tfind(range, &parser->ranges, compare_ranges);
  return found ? *found : NULL;
}

// Fewer bytes than were asked for mark the file as cut off. They are valid until the next call.
static ws_bytes_t take(parser_t *parser, size_t size) {
  ws_bytes_t bytes = {0};
  if (!parser->status) parser->status = ws_stream_take(parser->stream, size, &bytes);
  if (bytes.size < size) parser->data->damage = ws_pulley_cut_off;
  return bytes;
}

static uint64_t take_number(parser_t *parser, size_t size) {
  ws_reader_t reader = ws_reader_of(take(parser, size), 0, NULL);
  return ws_read_fixed(&reader, size);
}

static bool is_symbol(const char *name) {
  return ws_bytes_start_with(ws_bytes_of(name), ws_bytes_of("wasm["));
}

// Each module of a component announces all of the component's code: its own functions by name, and
// the others by their symbols.
static bool repeats(parser_t *parser, const range_t *range, ws_pulley_function_t function) {
  const range_t *old = find_overlap(parser, range);
  if (!old || old->first != range->first) return false;
  ws_pulley_function_t *known = &parser->data->functions.items[old->function];
  if (!ws_bytes_equal(known->code, function.code)) return false;
  if (is_symbol(known->name) && !is_symbol(function.name)) known->name = function.name;
  return known->name == function.name || is_symbol(function.name);
}

static ws_status_t load_at(parser_t *parser, range_t range) {
  for (range_t *old; (old = find_overlap(parser, &range));) {
    tdelete(old, &parser->ranges, compare_ranges);
    free(old);
    range.last_ambiguous_batch = parser->batch;
    parser->has_replaced = true;
  }
  parser->generation++;
  range_t *kept = malloc(sizeof *kept);
  if (kept) *kept = range;
  if (kept && tsearch(kept, &parser->ranges, compare_ranges)) return WS_OK;
  free(kept);
  return ws_out_of_memory();
}

static ws_status_t read_function(parser_t *parser) {
  ws_pulley_data_t *data = parser->data;
  uint64_t address = take_number(parser, ADDRESS_SIZE);
  ws_bytes_t name = take(parser, take_number(parser, COUNT_SIZE));
  if (data->damage) return WS_OK;
  ws_pulley_function_t function = {0};
  WS_TRY(ws_strings_intern(&data->strings, name, &function.name));
  function.code = take(parser, take_number(parser, COUNT_SIZE));
  if (data->damage || function.code.size == 0) return WS_OK;
  range_t range = {address, address + (function.code.size - 1), (uint32_t)data->functions.count, 0};
  if (range.last < range.first) {
    data->damage = "a function ends beyond the last address";
    return WS_OK;
  }
  if (repeats(parser, &range, function)) return WS_OK;
  function.code.data = ws_arena_copy(&data->arena, function.code.data, function.code.size);
  if (!function.code.data) return ws_out_of_memory();
  WS_TRY(WS_PUSH(&data->functions, function));
  return load_at(parser, range);
}

static ws_status_t find_hit(parser_t *parser, uint64_t address, uint32_t *out_hit) {
  const range_t *range = find_overlap(parser, &(range_t){.first = address, .last = address});
  if (!range || range->last_ambiguous_batch == parser->batch) {
    *out_hit = range ? ambiguous : stray;
    return WS_OK;
  }
  const uint32_t key[] = {range->function, (uint32_t)(address - range->first)};
  WS_TRY(ws_key_set_add(&parser->hit_keys, key, sizeof key, out_hit));
  if (*out_hit < parser->data->hits.count) return WS_OK;
  return WS_PUSH(&parser->data->hits, (ws_pulley_hit_t){key[0], key[1], 0});
}

static ws_status_t count_samples(parser_t *parser, ws_bytes_t addresses) {
  ws_pulley_data_t *data = parser->data;
  ws_reader_t reader = ws_reader_of(addresses, 0, NULL);
  while (ws_reader_remaining(&reader) >= ADDRESS_SIZE) {
    uint64_t address = ws_read_fixed(&reader, ADDRESS_SIZE);
    cached_t *cached = &parser->cache[address % CACHE_SIZE];
    if (cached->address != address || cached->generation != parser->generation) {
      *cached = (cached_t){.address = address, .generation = parser->generation};
      WS_TRY(find_hit(parser, address, &cached->hit));
    }
    if (cached->hit == stray) {
      data->stray_count++;
    } else if (cached->hit == ambiguous) {
      data->ambiguous_count++;
    } else {
      data->hits.items[cached->hit].count++;
    }
  }
  return WS_OK;
}

static ws_status_t read_samples(parser_t *parser) {
  uint64_t left = take_number(parser, COUNT_SIZE);
  if (left == 0) return WS_OK;
  while (left > 0 && !parser->data->damage) {
    size_t count = left < SAMPLES_AT_ONCE ? (size_t)left : SAMPLES_AT_ONCE;
    WS_TRY(count_samples(parser, take(parser, count * ADDRESS_SIZE)));
    left -= count;
  }
  parser->batch++;
  parser->generation += parser->has_replaced;
  parser->has_replaced = false;
  return WS_OK;
}

static ws_status_t read_records(parser_t *parser) {
  ws_pulley_data_t *data = parser->data;
  while (!data->damage) {
    data->damage_offset = parser->stream->offset;
    ws_bytes_t tag;
    WS_TRY(ws_stream_take(parser->stream, 1, &tag));
    if (tag.size == 0) break;
    if (tag.data[0] == FUNCTION_TAG) {
      WS_TRY(read_function(parser));
    } else if (tag.data[0] == SAMPLES_TAG) {
      WS_TRY(read_samples(parser));
    } else {
      data->damage = "its kind is unknown";
    }
  }
  return WS_OK;
}

static int compare_hits(const void *first, const void *second) {
  const ws_pulley_hit_t *a = first, *b = second;
  int order = WS_COMPARE(a->function, b->function);
  return order ? order : WS_COMPARE(a->offset, b->offset);
}

ws_status_t ws_pulley_data_read(ws_stream_t *stream, ws_pulley_data_t *out_data) {
  *out_data = (ws_pulley_data_t){0};
  parser_t parser = {.stream = stream, .data = out_data, .batch = 1, .generation = 1};
  parser.cache = calloc(CACHE_SIZE, sizeof *parser.cache);
  ws_status_t status = parser.cache ? read_records(&parser) : ws_out_of_memory();
  free(parser.cache);
  tdestroy(parser.ranges, free);
  ws_key_set_release(&parser.hit_keys);
  WS_SORT(&out_data->hits, compare_hits);
  return ws_status_first(parser.status, status);
}

void ws_pulley_data_release(ws_pulley_data_t *data) {
  WS_RELEASE(&data->functions);
  WS_RELEASE(&data->hits);
  ws_strings_release(&data->strings);
  ws_arena_release(&data->arena);
}
