// What libFuzzer calls. A change of length within a section, a body or a chunk would seldom get
// past the size in front of it, so most mutations are of one such part, and set its size.
#include "base/index.h"
#include "base/reader.h"
#include "recording/chunk.h"
#include "support/fuzz.h"
#include "wasm/header.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t limit);

enum { GROWTH = 64, CHUNK_SIZE_OFFSET = 2 * WS_CHUNK_FIELD_SIZE };

static uint64_t state;

static size_t below(size_t limit) {
  state = state * UINT64_C(6364136223846793005) + 1;
  return (size_t)(state >> 33) % limit;
}

bool fuzz_takes(unsigned odds) {
  return below(odds) == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  state = ws_hash(data, size);
  wasmscope_status_destroy(fuzz_target((ws_bytes_t){data, size}));
  return 0;
}

typedef void mutator_t(ws_bytes_t bytes, ws_writer_t *result);

typedef struct part_t {
  const uint8_t *size_field;  // NULL if there is no such part.
  ws_bytes_t payload;
  uint8_t id;
} part_t;

static void mutate_freely(ws_bytes_t bytes, ws_writer_t *result) {
  size_t start = result->size;
  ws_write_bytes(result, bytes);
  fuzz_require(ws_writer_reserve(result, GROWTH), "there is memory");
  result->size = start + LLVMFuzzerMutate(result->data + start, bytes.size, bytes.size + GROWTH);
}

static void write_between(ws_writer_t *result, const uint8_t *start, const uint8_t *end) {
  ws_write_bytes(result, (ws_bytes_t){start, (size_t)(end - start)});
}

// One of the sections or bodies that the reader has left.
static part_t pick_part(ws_reader_t reader, bool has_ids) {
  part_t picked = {0};
  for (size_t count = 1; ws_reader_remaining(&reader); count++) {
    part_t part = {.id = has_ids ? ws_read_byte(&reader) : 0};
    part.size_field = reader.at;
    part.payload = ws_read_sized(&reader);
    // The code counts as several sections.
    if (!reader.error && below(count) < (part.id == WS_SECTION_CODE ? 4U : 1U)) picked = part;
  }
  return picked;
}

static void mutate_part(ws_bytes_t bytes, part_t part, mutator_t *mutator, ws_writer_t *result) {
  if (!part.size_field) {
    mutate_freely(bytes, result);
    return;
  }
  ws_writer_t payload = {0};
  mutator(part.payload, &payload);
  write_between(result, bytes.data, part.size_field);
  ws_write_sized(result, ws_writer_bytes(&payload));
  write_between(result, part.payload.data + part.payload.size, bytes.data + bytes.size);
  ws_writer_release(&payload);
}

static void mutate_code(ws_bytes_t bytes, ws_writer_t *result) {
  ws_reader_t reader = ws_reader_of(bytes, 0, NULL);
  ws_read_u32(&reader);
  mutate_part(bytes, pick_part(reader, false), mutate_freely, result);
}

static bool starts_as_wasm(ws_bytes_t bytes) {
  return ws_bytes_start_with(bytes, (ws_bytes_t){(const uint8_t *)"\0asm", 4});
}

static void mutate_module(ws_bytes_t bytes, ws_writer_t *result) {
  ws_reader_t reader = ws_reader_of(bytes, 0, NULL);
  ws_read_bytes(&reader, WS_MODULE_HEADER_SIZE);
  part_t part = pick_part(reader, true);
  mutator_t *mutator = part.id == WS_SECTION_CODE ? mutate_code : mutate_freely;
  mutate_part(bytes, part, starts_as_wasm(part.payload) ? mutate_module : mutator, result);
}

// The chunk loses its checksums.
static void mutate_recording(ws_bytes_t bytes, ws_writer_t *result) {
  ws_reader_t reader = ws_reader_of(bytes, 0, NULL);
  ws_bytes_t picked = {0};
  for (size_t count = 1; ws_reader_remaining(&reader); count++) {
    ws_read_bytes(&reader, CHUNK_SIZE_OFFSET);
    uint64_t size = ws_read_fixed(&reader, WS_CHUNK_FIELD_SIZE);
    ws_read_bytes(&reader, WS_CHUNK_FRAMING_SIZE - CHUNK_SIZE_OFFSET - WS_CHUNK_FIELD_SIZE);
    ws_bytes_t payload = ws_read_bytes(&reader, size);
    if (!reader.error && below(count) == 0) picked = payload;
  }
  if (!picked.data) {
    mutate_freely(bytes, result);
    return;
  }
  const uint8_t *start = picked.data - WS_CHUNK_FRAMING_SIZE, *end = picked.data + picked.size;
  ws_writer_t payload = {0};
  mutate_freely(picked, &payload);
  write_between(result, bytes.data, start);
  enum { DROP, REPEAT, CHOICES = 16 };
  size_t choice = below(CHOICES);
  if (choice == REPEAT) write_between(result, start, end);
  if (choice != DROP) {
    ws_write_bytes(result, (ws_bytes_t){start, CHUNK_SIZE_OFFSET});
    ws_write_fixed(result, payload.size, WS_CHUNK_FIELD_SIZE);
    ws_write_fixed(result, 0, (size_t)2 * WS_CHUNK_FIELD_SIZE);
    ws_write_bytes(result, ws_writer_bytes(&payload));
  }
  write_between(result, end, bytes.data + bytes.size);
  ws_writer_release(&payload);
}

static void mutate_file(ws_bytes_t bytes, ws_writer_t *result) {
  bool keeps_sizes = below(8) > 0;
  if (keeps_sizes && starts_as_wasm(bytes)) {
    mutate_module(bytes, result);
  } else if (keeps_sizes && ws_bytes_start_with(bytes, ws_bytes_of("wsrc"))) {
    mutate_recording(bytes, result);
  } else {
    mutate_freely(bytes, result);
  }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed) {
  state = seed;
  fuzz_input_t input = fuzz_split((ws_bytes_t){data, size});
  ws_writer_t result = {0};
  if (input.module.size && below(8) == 0) {
    write_between(&result, data, input.module.data);
    mutate_file(input.module, &result);
  } else {
    mutate_file(input.file, &result);
    write_between(&result, data + input.file.size, data + size);
  }
  if (result.size && result.size <= limit) {
    size = result.size;
    memcpy(data, result.data, size);
  }
  ws_writer_release(&result);
  return size;
}
