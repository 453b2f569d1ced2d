#include "host/wasmtime/embedded/guest/values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static bool parse_integer(const char *text, int64_t min, int64_t max, int64_t *out_value) {
  char *end = NULL;
  errno = 0;
  *out_value = strtoll(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
  return !*end && !errno && *out_value >= min && *out_value <= max;
}

static bool parse_number(const char *text, wasmtime_val_t *inout_value) {
  if (!*text || isspace((unsigned char)*text)) return false;
  char *end = NULL;
  int64_t integer = 0;
  switch (inout_value->kind) {
    case WASMTIME_I32:
      if (!parse_integer(text, INT32_MIN, INT32_MAX, &integer)) return false;
      inout_value->of.i32 = (int32_t)integer;
      return true;
    case WASMTIME_I64:
      return parse_integer(text, INT64_MIN, INT64_MAX, &inout_value->of.i64);
    case WASMTIME_F32:
      inout_value->of.f32 = strtof(text, &end);
      return !*end;
    default:
      inout_value->of.f64 = strtod(text, &end);
      return !*end;
  }
}

ws_status_t ws_value_parse(const wasm_valtype_t *type, const char *text,
                           wasmtime_val_t *out_value) {
  static const struct {
    wasm_valkind_t type;
    wasmtime_valkind_t kind;
    const char *name;
  } numbers[] = {{WASM_I32, WASMTIME_I32, "i32"},
                 {WASM_I64, WASMTIME_I64, "i64"},
                 {WASM_F32, WASMTIME_F32, "f32"},
                 {WASM_F64, WASMTIME_F64, "f64"}};
  for (size_t i = 0; i < WS_COUNT_OF(numbers); i++) {
    // wasm_valtype_kind aborts on vectors and on most references.
    wasm_valtype_t *candidate = wasm_valtype_new(numbers[i].type);
    bool matches = wasmtime_wasm_valtype_equal(type, candidate);
    wasm_valtype_delete(candidate);
    if (!matches) continue;
    out_value->kind = numbers[i].kind;
    return parse_number(text, out_value) ? WS_OK
                                         : ws_error("'%s' is not an %s", text, numbers[i].name);
  }
  return ws_error("only i32, i64, f32 and f64 can be given on the command line");
}

// The fewest digits that read back the same, with no exponent.
static void write_float(ws_writer_t *writer, double value, bool single) {
  if (!isfinite(value)) {
    ws_write_format(writer, "%s", isnan(value) ? "NaN" : value < 0 ? "-inf" : "inf");
    return;
  }
  if (signbit(value)) ws_write_byte(writer, '-');
  value = fabs(value);
  char text[32];
  int count = 0;
  do {
    snprintf(text, sizeof text, "%#.*e", count++, value);
  } while ((single ? strtof(text, NULL) : strtod(text, NULL)) != value);

  int whole = (int)strtol(strchr(text, 'e') + 1, NULL, 10) + 1;
  text[1] = text[0];
  const char *digits = text + 1;
  for (int i = whole > 0 ? 0 : whole - 1; i < count || i < whole; i++) {
    if (i == whole) ws_write_byte(writer, '.');
    ws_write_byte(writer, i >= 0 && i < count ? (uint8_t)digits[i] : '0');
  }
}

static void write_vector(ws_writer_t *writer, const wasmtime_v128 bytes) {
  __uint128_t number = 0;
  memcpy(&number, bytes, sizeof number);
  char text[40] = "";
  char *first = text + sizeof text - 1;
  do {
    *--first = (char)('0' + number % 10);
  } while (number /= 10);
  ws_write_format(writer, "%s", first);
}

static void write_reference(ws_writer_t *writer, uint64_t store_id, const char *type) {
  ws_write_format(writer, "<%s%s>", store_id ? "" : "null ", type);
}

void ws_value_write(ws_writer_t *writer, const wasmtime_val_t *value) {
  switch (value->kind) {
    case WASMTIME_I32:
      ws_write_format(writer, "%" PRId32, value->of.i32);
      break;
    case WASMTIME_I64:
      ws_write_format(writer, "%" PRId64, value->of.i64);
      break;
    case WASMTIME_F32:
      write_float(writer, value->of.f32, true);
      break;
    case WASMTIME_F64:
      write_float(writer, value->of.f64, false);
      break;
    case WASMTIME_V128:
      write_vector(writer, value->of.v128);
      break;
    case WASMTIME_FUNCREF:
      write_reference(writer, value->of.funcref.store_id, "funcref");
      break;
    case WASMTIME_EXTERNREF:
      write_reference(writer, value->of.externref.store_id, "externref");
      break;
    case WASMTIME_ANYREF:
      write_reference(writer, value->of.anyref.store_id, "anyref");
      break;
    default:
      write_reference(writer, value->of.exnref.store_id, "exnref");
  }
}
