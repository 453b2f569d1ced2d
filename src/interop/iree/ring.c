// A position counts all bytes ever written. The record there starts at the position modulo the
// ring's size, and runs on into the trailer instead of wrapping.
#include "interop/iree/ring.h"

enum { HEAD_SIZE = 8 };

typedef struct walk_t {
  const ws_iree_ring_t *ring;
  ws_bytes_t records;  // Without the head.
  uint64_t oldest;
  uint64_t end;
  WS_VECTOR(bool) leads_to_end;        // By slot from `oldest`.
  WS_VECTOR(uint32_t) sites_plus_one;  // By slot of the ring, for the workgroups so far.
} walk_t;

static ws_reader_t reader_at(const walk_t *walk, uint64_t position) {
  return ws_reader_at(walk->records, position & (walk->ring->size - 1));
}

// Gives what is wrong with the record, or NULL.
static const char *read_at(const walk_t *walk, uint64_t position, ws_iree_record_t *out_record) {
  ws_reader_t reader = reader_at(walk, position);
  *out_record = ws_iree_read_record(&reader, walk->ring->size, walk->ring->site_count);
  if (out_record->size > walk->end - position) ws_reader_fail(&reader, "it runs past the head");
  return reader.error;
}

static bool *leads_to_end(const walk_t *walk, uint64_t position) {
  return &walk->leads_to_end.items[(position - walk->oldest) / WS_IREE_SLOT_SIZE];
}

// Gives the first position from which possible records follow one another exactly to the head.
static uint64_t mark_possible_starts(walk_t *walk) {
  uint64_t first = walk->end;
  *leads_to_end(walk, first) = true;
  for (uint64_t position = walk->end; position > walk->oldest;) {
    position -= WS_IREE_SLOT_SIZE;
    ws_iree_record_t record;
    if (read_at(walk, position, &record) || !*leads_to_end(walk, position + record.size)) continue;
    *leads_to_end(walk, position) = true;
    first = position;
  }
  return first;
}

// A record that crosses the end leaves older bytes at offset 0, as many as it has in the trailer.
// That is one slot for a workgroup; more can only be the text of a print, which has no NUL.
static size_t most_stale_bytes(const walk_t *walk) {
  ws_reader_t trailer = ws_reader_at(walk->records, walk->ring->size + WS_IREE_SLOT_SIZE);
  size_t size = WS_IREE_SLOT_SIZE;
  for (; ws_read_byte(&trailer); size += WS_IREE_SLOT_SIZE) {
    ws_read_bytes(&trailer, WS_IREE_SLOT_SIZE - 1);
  }
  return size;
}

// The second half of a workgroup's record starts with its grid, which can read as any tag.
static bool may_be_a_grid(const walk_t *walk, uint64_t position) {
  ws_reader_t reader = reader_at(walk, position);
  for (size_t axis = 0; axis < WS_AXIS_COUNT; axis++) {
    if (ws_read_fixed(&reader, sizeof(uint32_t)) == 0) return false;
  }
  return true;
}

// How many bytes from the first possible start may belong to something older.
static size_t doubtful_bytes(const walk_t *walk, uint64_t first) {
  size_t offset = (size_t)(first % walk->ring->size), stale = most_stale_bytes(walk);
  if (offset < stale) return stale - offset;
  bool follows_damage = first - walk->oldest > WS_IREE_SLOT_SIZE;
  bool may_be_half = first == walk->oldest && may_be_a_grid(walk, first);
  return follows_damage || may_be_half ? WS_IREE_SLOT_SIZE : 0;
}

// Where several starts are possible, certainty begins at a place that no reading passes over.
static uint64_t find_certain_start(walk_t *walk) {
  uint64_t first = mark_possible_starts(walk);
  if (first == walk->end) return first;
  uint64_t start = first + doubtful_bytes(walk, first);
  if (start > walk->end) start = walk->end;
  while (!*leads_to_end(walk, start)) start -= WS_IREE_SLOT_SIZE;
  for (uint64_t position = first; position < start; position += WS_IREE_SLOT_SIZE) {
    ws_iree_record_t record;
    if (!*leads_to_end(walk, position) || read_at(walk, position, &record)) continue;
    if (position + record.size > start) start = position + record.size;
  }
  return start;
}

static void find_site(walk_t *walk, ws_iree_record_t *record) {
  uint64_t slot = record->owner / WS_IREE_SLOT_SIZE;
  if (slot >= walk->sites_plus_one.count) return;
  if (record->tag == WS_IREE_WORKGROUP) walk->sites_plus_one.items[slot] = record->site + 1;
  record->site = walk->sites_plus_one.items[slot] - 1;
}

// Without a head, the end of the records shows only in that they stop making sense. A grid's
// bytes read as an access of no length.
static bool is_beyond_doubt(const ws_iree_record_t *record) {
  if (record->tag == WS_IREE_WORKGROUP) return true;
  return record->site != WS_NONE && (record->tag == WS_IREE_VALUE || record->length > 0);
}

static ws_status_t visit_from(walk_t *walk, uint64_t position, ws_iree_visitor_t visitor,
                              ws_iree_outcome_t *outcome) {
  size_t used = walk->end < walk->ring->size ? (size_t)walk->end : walk->ring->size;
  WS_TRY(WS_RESIZE(&walk->sites_plus_one, used / WS_IREE_SLOT_SIZE));
  while (position < walk->end) {
    ws_iree_record_t record;
    const char *damage = read_at(walk, position, &record);
    if (damage) {
      if (outcome->has_head) outcome->damage = damage;
      break;
    }
    find_site(walk, &record);
    if (!outcome->has_head && !is_beyond_doubt(&record)) break;
    WS_TRY(visitor.visit(visitor.context, &record));
    position += record.size;
    outcome->read += record.size;
  }
  return WS_OK;
}

static ws_status_t walk_ring(walk_t *walk, ws_iree_visitor_t visitor, ws_iree_outcome_t *outcome) {
  const ws_iree_ring_t *ring = walk->ring;
  ws_reader_t reader = ws_reader_of(ring->bytes, 0, NULL);
  walk->records = ws_read_bytes(&reader, ring->size + WS_IREE_RING_TRAILER_SIZE - HEAD_SIZE);
  walk->end = outcome->head = ws_read_fixed(&reader, HEAD_SIZE);
  outcome->has_head = !reader.error;
  if (!outcome->has_head) {
    walk->records = ring->bytes;
    walk->end = ring->bytes.size < ring->size ? ring->bytes.size : ring->size;
    return visit_from(walk, 0, visitor, outcome);
  }
  outcome->head_is_impossible = ws_iree_padding(walk->end) || walk->end > INT64_MAX;
  if (outcome->head_is_impossible) return WS_OK;
  if (walk->end <= ring->size) return visit_from(walk, 0, visitor, outcome);
  walk->oldest = outcome->overwritten = walk->end - ring->size;
  WS_TRY(WS_RESIZE(&walk->leads_to_end, ring->size / WS_IREE_SLOT_SIZE + 1));
  uint64_t start = find_certain_start(walk);
  outcome->skipped = (size_t)(start - walk->oldest);
  return visit_from(walk, start, visitor, outcome);
}

ws_status_t ws_iree_ring_walk(const ws_iree_ring_t *ring, ws_iree_visitor_t visitor,
                              ws_iree_outcome_t *out_outcome) {
  *out_outcome = (ws_iree_outcome_t){0};
  walk_t walk = {.ring = ring};
  ws_status_t status = walk_ring(&walk, visitor, out_outcome);
  WS_RELEASE(&walk.leads_to_end);
  WS_RELEASE(&walk.sites_plus_one);
  return status;
}
