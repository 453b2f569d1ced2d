#include "base/reader.h"

ws_reader_t ws_reader_of(ws_bytes_t bytes, size_t file_offset, const char *what) {
  static const uint8_t nothing[1];  // C forbids arithmetic on NULL.
  const uint8_t *start = bytes.data ? bytes.data : nothing;
  return (ws_reader_t){.at = start,
                       .end = start + bytes.size,
                       .start = start,
                       .start_offset = file_offset,
                       .what = what};
}

ws_status_t ws_reader_status(const ws_reader_t *reader) {
  if (!reader->error) return WS_OK;
  if (!reader->what) return ws_error("offset 0x%zx: %s", reader->error_offset, reader->error);
  return ws_error("%s, offset 0x%zx: %s", reader->what, reader->error_offset, reader->error);
}

void ws_reader_fail_at(ws_reader_t *reader, size_t offset, const char *cause) {
  if (reader->error) return;
  reader->error = cause;
  reader->error_offset = offset;
  reader->at = reader->end;
}

void ws_reader_fail(ws_reader_t *reader, const char *cause) {
  ws_reader_fail_at(reader, ws_reader_offset(reader), cause);
}

uint64_t ws_read_fixed(ws_reader_t *reader, size_t size) {
  ws_bytes_t bytes = ws_read_bytes(reader, size);
  uint64_t value = 0;
  for (size_t i = bytes.size; i-- > 0;) value = value << 8 | bytes.data[i];
  return value;
}

static uint64_t read_leb(ws_reader_t *reader, unsigned bits, bool is_signed) {
  size_t offset = ws_reader_offset(reader);
  uint64_t value = 0;
  for (unsigned shift = 0; shift < bits; shift += 7) {
    uint8_t byte = ws_read_byte(reader);
    if (reader->error) return 0;
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte & 0x80) continue;
    bool negative = is_signed && (byte & 0x40);
    if (bits - shift < 7) {
      unsigned value_bits = bits - shift - (is_signed ? 1 : 0);
      if (byte >> value_bits != (negative ? 0x7f >> value_bits : 0)) {
        ws_reader_fail_at(reader, offset, "integer too large");
        return 0;
      }
    }
    return negative && shift + 7 < 64 ? value | UINT64_MAX << (shift + 7) : value;
  }
  ws_reader_fail_at(reader, offset, "integer too long");
  return 0;
}

// Nearly all integers take at most four bytes. Their lengths vary too much to predict, so this
// finds the end without a branch for each byte. Gives how many bits it read, or 0 if it read none.
static inline unsigned read_short_leb(ws_reader_t *reader, unsigned bits, uint32_t *out_value) {
  if (bits < 28 || ws_reader_remaining(reader) < 4) return 0;
  const uint8_t *at = reader->at;
  uint32_t word = at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
  uint32_t ends = ~word & 0x80808080;
  if (ends == 0) return 0;
  unsigned size = (unsigned)__builtin_ctz(ends) / 8 + 1;
  word &= ends ^ (ends - 1);
  *out_value =
      (word & 0x7f) | (word >> 1 & 0x7f << 7) | (word >> 2 & 0x7f << 14) | (word >> 3 & 0x7f << 21);
  reader->at += size;
  return 7 * size;
}

uint64_t ws_read_uleb(ws_reader_t *reader, unsigned bits) {
  uint32_t value;
  return read_short_leb(reader, bits, &value) ? value : read_leb(reader, bits, false);
}

int64_t ws_read_sleb(ws_reader_t *reader, unsigned bits) {
  uint32_t value;
  unsigned width = read_short_leb(reader, bits, &value);
  if (width == 0) return (int64_t)read_leb(reader, bits, true);
  uint32_t sign = UINT32_C(1) << (width - 1);
  return (int64_t)(value ^ sign) - sign;
}

uint32_t ws_read_count(ws_reader_t *reader, size_t item_size) {
  size_t offset = ws_reader_offset(reader);
  uint32_t count = ws_read_u32(reader);
  size_t size;
  if (!__builtin_mul_overflow(count, item_size, &size) && size <= ws_reader_remaining(reader)) {
    return count;
  }
  ws_reader_fail_at(reader, offset, "a count is larger than the bytes that follow it");
  return 0;
}

ws_bytes_t ws_read_bytes(ws_reader_t *reader, uint64_t size) {
  if (size > ws_reader_remaining(reader)) {
    ws_reader_fail(reader, "unexpected end");
    size = 0;
  }
  ws_bytes_t bytes = {reader->at, (size_t)size};
  reader->at += size;
  return bytes;
}

ws_bytes_t ws_read_sized(ws_reader_t *reader) {
  return ws_read_bytes(reader, ws_read_u32(reader));
}

ws_reader_t ws_read_part(ws_reader_t *reader, uint64_t size, const char *what) {
  size_t offset = ws_reader_offset(reader);
  ws_reader_t part = ws_reader_of(ws_read_bytes(reader, size), offset, what);
  if (reader->error) ws_reader_fail_at(&part, reader->error_offset, reader->error);
  return part;
}
