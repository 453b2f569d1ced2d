#include "interop/iree/file.h"

#include <inttypes.h>

enum { METADATA_CHUNK, RING_CHUNK };

// A record has 40 bits for an offset in its ring.
static const uint64_t largest_ring = UINT64_C(1) << 40;

typedef struct chunk_t {
  size_t offset;
  unsigned type;
  uint64_t size;
  ws_reader_t content;  // Shorter than `size` in a cut-off file.
} chunk_t;

typedef struct progress_t {
  uint32_t module;  // Of the last metadata, or WS_NONE.
  bool expects_ring;
  bool is_cut;
  size_t unknown_count;
  chunk_t first_unknown;
} progress_t;

static ws_status_t add_note(ws_iree_file_t *file, const char *note) {
  return note ? WS_PUSH(&file->notes, note) : ws_out_of_memory();
}

#define NOTE(file, ...) add_note((file), ws_arena_format(&(file)->arena, __VA_ARGS__))

static ws_status_t add_module(ws_iree_file_t *file, const chunk_t *chunk, uint32_t *out_id) {
  uint64_t hash = ws_hash(chunk->content.at, ws_reader_remaining(&chunk->content));
  WS_TRY(ws_key_set_add(&file->hashes, &hash, sizeof hash, out_id));
  if (*out_id < file->modules.count) return WS_OK;
  const char *name = ws_arena_format(&file->arena, "module%" PRIu32, *out_id);
  if (!name) return ws_out_of_memory();
  WS_TRY(WS_PUSH(&file->modules, (ws_iree_module_t){.name = name, .hash = hash}));
  return ws_iree_metadata_read(chunk->content, &file->strings,
                               &file->modules.items[*out_id].metadata);
}

static ws_status_t add_ring(ws_iree_file_t *file, const chunk_t *chunk, uint32_t module) {
  if (module == WS_NONE) {
    return ws_error("ring, offset 0x%zx: no metadata comes before it", chunk->offset);
  }
  uint64_t size = chunk->size - WS_IREE_RING_TRAILER_SIZE;
  if (size < WS_IREE_SLOT_SIZE || size > largest_ring || (size & (size - 1))) {
    return ws_error("ring, offset 0x%zx: its length, %" PRIu64 ", is not a power of two plus %d",
                    chunk->offset, chunk->size, WS_IREE_RING_TRAILER_SIZE);
  }
  ws_iree_ring_t ring = {.bytes = {chunk->content.at, ws_reader_remaining(&chunk->content)},
                         .size = (size_t)size,
                         .site_count = file->modules.items[module].metadata.site_functions.count};
  return WS_PUSH(&file->rings,
                 (ws_iree_module_ring_t){module, ws_reader_offset(&chunk->content), ring});
}

static size_t at_most(const ws_reader_t *reader, uint64_t size) {
  return size < ws_reader_remaining(reader) ? (size_t)size : ws_reader_remaining(reader);
}

// The reader fails where the file ends within the header.
static ws_status_t read_chunk(ws_reader_t *reader, chunk_t *out_chunk) {
  *out_chunk = (chunk_t){.offset = ws_reader_offset(reader)};
  ws_bytes_t magic = ws_bytes_of(WS_IREE_MAGIC);
  if (!ws_bytes_start_with(magic, ws_read_bytes(reader, at_most(reader, magic.size)))) {
    return ws_error("offset 0x%zx: not a chunk of an IREE instrument file, which starts with %s",
                    out_chunk->offset, WS_IREE_MAGIC);
  }
  out_chunk->type = (unsigned)ws_read_fixed(reader, sizeof(uint16_t));
  uint64_t version = ws_read_fixed(reader, sizeof(uint16_t));
  out_chunk->size = ws_read_fixed(reader, sizeof out_chunk->size);
  if (out_chunk->type <= RING_CHUNK && version != 0) {
    return ws_error("chunk, offset 0x%zx: its version is %" PRIu64
                    ", and this wasmscope reads only 0",
                    out_chunk->offset, version);
  }
  out_chunk->content = ws_read_part(reader, at_most(reader, out_chunk->size), "metadata");
  ws_read_bytes(reader, at_most(reader, ws_iree_padding(out_chunk->size)));
  return WS_OK;
}

static ws_status_t read_next(ws_iree_file_t *file, ws_reader_t *reader, progress_t *progress) {
  chunk_t chunk;
  WS_TRY(read_chunk(reader, &chunk));
  progress->is_cut = reader->error || ws_reader_remaining(&chunk.content) < chunk.size;
  if (reader->error) return WS_OK;
  if (chunk.type == RING_CHUNK) {
    progress->expects_ring = false;
    return add_ring(file, &chunk, progress->module);
  }
  if (progress->is_cut) return WS_OK;
  if (chunk.type == METADATA_CHUNK) {
    progress->expects_ring = true;
    return add_module(file, &chunk, &progress->module);
  }
  if (progress->unknown_count++ == 0) progress->first_unknown = chunk;
  return WS_OK;
}

ws_status_t ws_iree_file_read(ws_bytes_t bytes, ws_iree_file_t *out_file) {
  *out_file = (ws_iree_file_t){0};
  if (bytes.size == 0) {
    return ws_error(
        "the file is empty, as when no module was compiled with --iree-hal-instrument-dispatches");
  }
  ws_reader_t reader = ws_reader_of(bytes, 0, NULL);
  progress_t progress = {.module = WS_NONE};
  while (ws_reader_remaining(&reader)) WS_TRY(read_next(out_file, &reader, &progress));
  if (progress.module == WS_NONE) {
    return ws_error("it %s at offset 0x%zx, before any module's metadata is whole",
                    progress.is_cut ? "is cut off" : "ends", bytes.size);
  }
  if (progress.unknown_count) {
    WS_TRY(NOTE(out_file,
                "Chunks of unknown types were skipped: %zu, the first of type %u at "
                "offset 0x%zx.",
                progress.unknown_count, progress.first_unknown.type,
                progress.first_unknown.offset));
  }
  if (!progress.is_cut && !progress.expects_ring) return WS_OK;
  out_file->has_gaps = true;
  return NOTE(out_file, "The file is cut off at offset 0x%zx, so whatever followed is missing.",
              bytes.size);
}

void ws_iree_file_release(ws_iree_file_t *file) {
  for (size_t i = 0; i < file->modules.count; i++) {
    WS_RELEASE(&file->modules.items[i].metadata.function_names);
    WS_RELEASE(&file->modules.items[i].metadata.site_functions);
    ws_dispatches_release(&file->modules.items[i].dispatches);
  }
  WS_RELEASE(&file->modules);
  WS_RELEASE(&file->rings);
  WS_RELEASE(&file->notes);
  ws_key_set_release(&file->hashes);
  ws_strings_release(&file->strings);
  ws_arena_release(&file->arena);
}

static ws_status_t note_wrap(ws_iree_file_t *file, const char *module,
                             const ws_iree_outcome_t *outcome) {
  enum { MEBIBYTE = 1 << 20 };
  uint64_t enough = 1;
  while (enough * MEBIBYTE < outcome->head) enough *= 2;
  WS_TRY(NOTE(file,
              "The ring of %s wrapped: the first %" PRIu64 " of %" PRIu64
              " bytes of records were overwritten. To keep all, compile with "
              "--iree-hal-instrument-dispatches=%" PRIu64 "mib.",
              module, outcome->overwritten, outcome->head, enough));
  if (!outcome->skipped) return WS_OK;
  return NOTE(file,
              "The oldest %zu bytes left in the ring of %s were skipped, since it is not certain "
              "that they are whole records.",
              outcome->skipped, module);
}

ws_status_t ws_iree_file_walk(ws_iree_file_t *file, const ws_iree_module_ring_t *ring,
                              ws_iree_visitor_t visitor, ws_iree_outcome_t *out_outcome) {
  WS_TRY(ws_iree_ring_walk(&ring->ring, visitor, out_outcome));
  const char *module = file->modules.items[ring->module].name;
  file->has_gaps |= !out_outcome->has_head || out_outcome->read != out_outcome->head;
  if (!out_outcome->has_head) {
    return NOTE(file,
                "The ring of %s lacks its end, which says how much was written: its first %zu "
                "bytes were read, and if it had wrapped, they are not in order.",
                module, out_outcome->read);
  }
  if (out_outcome->head_is_impossible) {
    return NOTE(file,
                "The ring of %s, at offset 0x%zx, was not read: no records add up to the %" PRIu64
                " bytes that it says were written.",
                module, ring->offset, out_outcome->head);
  }
  if (out_outcome->damage) {
    return NOTE(file,
                "The ring of %s has a damaged record at offset 0x%zx of the file: %s. The %" PRIu64
                " bytes from there on were skipped.",
                module, ring->offset + out_outcome->read, out_outcome->damage,
                out_outcome->head - out_outcome->read);
  }
  return out_outcome->overwritten ? note_wrap(file, module, out_outcome) : WS_OK;
}
