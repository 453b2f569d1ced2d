// Lists a wasm body: a line for each group of locals, then one for each instruction.
#include <float.h>
#include <inttypes.h>
#include <stdio.h>

#include "disasm/lister.h"
#include "wasm/instruction.h"

// A few bytes can declare billions of locals, so longer groups are counted, not spelled out.
enum { SPELLED_LOCALS_LIMIT = 8 };

static void write_word(ws_writer_t *text, const char *word) {
  ws_write_byte(text, ' ');
  ws_write_bytes(text, ws_bytes_of(word));
}

static void write_index(ws_writer_t *text, uint32_t index) {
  ws_write_format(text, " %u", index);
}

static void write_unless_zero(ws_writer_t *text, uint32_t index) {
  if (index != 0) write_index(text, index);
}

static void write_heap_type(ws_writer_t *text, ws_value_type_t type) {
  if (type.heap == WS_TYPE_INDEXED) {
    write_index(text, type.index);
  } else {
    write_word(text, ws_heap_names(type.heap)->heap);
  }
}

static void write_value_type(ws_writer_t *text, ws_value_type_t type) {
  static const char *const numeric[] = {"v128", "f64", "f32", "i64", "i32"};
  if (type.code >= WS_TYPE_V128) {
    write_word(text, numeric[type.code - WS_TYPE_V128]);
  } else if (type.code == WS_TYPE_REF_NULL && type.heap != WS_TYPE_INDEXED) {
    write_word(text, ws_heap_names(type.heap)->reference);
  } else {
    write_word(text, type.code == WS_TYPE_REF_NULL ? "(ref null" : "(ref");
    write_heap_type(text, type);
    ws_write_byte(text, ')');
  }
}

static void write_local_group(ws_writer_t *text, ws_local_group_t group) {
  uint32_t spelled = group.count <= SPELLED_LOCALS_LIMIT ? group.count : 1;
  ws_write_bytes(text, ws_bytes_of("(local"));
  for (uint32_t i = 0; i < spelled; i++) write_value_type(text, group.type);
  ws_write_byte(text, ')');
  if (spelled < group.count) ws_write_format(text, " ;; %u times", group.count);
}

static void write_block_type(ws_writer_t *text, ws_value_type_t type) {
  if (type.code == WS_TYPE_INDEXED) {
    ws_write_format(text, " (type %u)", type.index);
  } else if (type.code != WS_TYPE_EMPTY) {
    write_word(text, "(result");
    write_value_type(text, type);
    ws_write_byte(text, ')');
  }
}

static void write_results(ws_writer_t *text, ws_list_t types) {
  ws_reader_t reader = ws_reader_of(types.bytes, 0, NULL);
  write_word(text, "(result");
  for (uint32_t i = 0; i < types.count; i++) write_value_type(text, ws_read_value_type(&reader));
  ws_write_byte(text, ')');
}

static void write_labels(ws_writer_t *text, ws_list_t labels) {
  ws_reader_t reader = ws_reader_of(labels.bytes, 0, NULL);
  for (uint32_t i = 0; i < labels.count; i++) write_index(text, ws_read_u32(&reader));
}

static void write_catches(ws_writer_t *text, ws_list_t catches) {
  ws_reader_t reader = ws_reader_of(catches.bytes, 0, NULL);
  for (uint32_t i = 0; i < catches.count; i++) {
    ws_catch_t clause = ws_read_catch(&reader);
    ws_write_format(text, " (catch%s%s", clause.catches_all ? "_all" : "",
                    clause.keeps_reference ? "_ref" : "");
    if (!clause.catches_all) write_index(text, clause.tag);
    ws_write_format(text, " %u)", clause.label);
  }
}

static bool is_plain_identifier(const char *name) {
  for (const char *at = name; *at; at++) {
    uint8_t byte = (uint8_t)*at;
    if (byte <= ' ' || byte > '~' || strchr("\"(),;[]{}", byte)) return false;
  }
  return true;
}

static void write_quoted(ws_writer_t *text, const char *name) {
  ws_write_byte(text, '"');
  for (const char *at = name; *at; at++) {
    if (*at == '"' || *at == '\\') ws_write_byte(text, '\\');
    ws_write_byte(text, (uint8_t)*at);
  }
  ws_write_byte(text, '"');
}

static void write_function(ws_writer_t *text, uint32_t function,
                           const ws_listing_request_t *request) {
  const char *name =
      request->function_name ? request->function_name(request->context, function) : NULL;
  if (!name || !*name) {
    write_index(text, function);
  } else if (is_plain_identifier(name)) {
    ws_write_format(text, " $%s", name);
  } else {
    write_word(text, "$");
    write_quoted(text, name);
  }
}

static void write_ordering(ws_writer_t *text, const ws_instruction_t *instruction) {
  unsigned ordering = instruction->ordering & WS_ORDERING_MASK;
  if (ordering == WS_ORDERING_ACQREL) write_word(text, "acqrel");
  if (ordering == WS_ORDERING_RELAXED) write_word(text, "relaxed");
}

static void write_memarg(ws_writer_t *text, const ws_instruction_t *instruction) {
  write_unless_zero(text, instruction->index);
  write_ordering(text, instruction);
  if (instruction->bits != 0) ws_write_format(text, " offset=%" PRIu64, instruction->bits);
  uint64_t alignment = UINT64_C(1) << instruction->alignment_log2;
  if (alignment != ws_opcodes[instruction->opcode].natural_alignment) {
    ws_write_format(text, " align=%" PRIu64, alignment);
  }
}

// Writes an infinity or a NaN, or returns false.
static bool write_non_finite(ws_writer_t *text, uint64_t bits, unsigned width,
                             unsigned fraction_width) {
  uint64_t sign = UINT64_C(1) << (width - 1);
  uint64_t fraction_mask = (UINT64_C(1) << fraction_width) - 1;
  if ((bits | sign | fraction_mask) != (sign | (sign - 1))) return false;
  uint64_t fraction = bits & fraction_mask;
  ws_write_format(text, " %s%s", bits & sign ? "-" : "", fraction ? "nan" : "inf");
  uint64_t canonical = UINT64_C(1) << (fraction_width - 1);
  if (fraction != 0 && fraction != canonical) ws_write_format(text, ":0x%" PRIx64, fraction);
  return true;
}

// Adds digits until the text reads back as the same number.
static void write_finite(ws_writer_t *text, double value, bool is_single) {
  char digits[32];
  for (int precision = is_single ? FLT_DIG : DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
    snprintf(digits, sizeof digits, "%.*g", precision, value);
    if ((is_single ? strtof(digits, NULL) : strtod(digits, NULL)) == value) break;
  }
  write_word(text, digits);
}

static void write_f32(ws_writer_t *text, uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  if (!write_non_finite(text, bits, 32, FLT_MANT_DIG - 1)) write_finite(text, value, true);
}

static void write_f64(ws_writer_t *text, uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  if (!write_non_finite(text, bits, 64, DBL_MANT_DIG - 1)) write_finite(text, value, false);
}

static void write_vector(ws_writer_t *text, ws_bytes_t bytes) {
  ws_reader_t reader = ws_reader_of(bytes, 0, NULL);
  write_word(text, "i32x4");
  while (ws_reader_remaining(&reader) > 0) {
    ws_write_format(text, " 0x%08" PRIx64, ws_read_fixed(&reader, 4));
  }
}

static void write_instruction(ws_writer_t *text, const ws_instruction_t *instruction,
                              const ws_listing_request_t *request) {
  const ws_opcode_info_t *info = &ws_opcodes[instruction->opcode];
  ws_write_bytes(text, ws_bytes_of(info->text));
  switch ((ws_immediate_t)info->immediate) {
    case WS_IMMEDIATE_UNKNOWN:
    case WS_IMMEDIATE_NONE:
      break;
    case WS_IMMEDIATE_ORDERING:
      write_ordering(text, instruction);
      break;
    case WS_IMMEDIATE_INDEX:
    case WS_IMMEDIATE_LABEL:
      write_index(text, instruction->index);
      break;
    case WS_IMMEDIATE_FUNCTION:
      write_function(text, instruction->index, request);
      break;
    case WS_IMMEDIATE_MEMORY:
      write_unless_zero(text, instruction->index);
      break;
    case WS_IMMEDIATE_INDICES:
    case WS_IMMEDIATE_COPY:
      if (info->immediate == WS_IMMEDIATE_INDICES || instruction->index || instruction->second) {
        ws_write_format(text, " %u %u", instruction->index, instruction->second);
      }
      break;
    case WS_IMMEDIATE_INDIRECT:
      write_unless_zero(text, instruction->second);
      ws_write_format(text, " (type %u)", instruction->index);
      break;
    case WS_IMMEDIATE_SEGMENT:
      write_unless_zero(text, instruction->second);
      write_index(text, instruction->index);
      break;
    case WS_IMMEDIATE_BLOCK:
      write_block_type(text, instruction->type);
      break;
    case WS_IMMEDIATE_TRY_TABLE:
      write_block_type(text, instruction->type);
      write_catches(text, instruction->list);
      break;
    case WS_IMMEDIATE_LABELS:
      write_labels(text, instruction->list);
      write_index(text, instruction->index);
      break;
    case WS_IMMEDIATE_TYPES:
      write_results(text, instruction->list);
      break;
    case WS_IMMEDIATE_HEAP_TYPE:
      write_heap_type(text, instruction->type);
      break;
    case WS_IMMEDIATE_REF:
    case WS_IMMEDIATE_REF_NULL:
      write_value_type(text, instruction->type);
      break;
    case WS_IMMEDIATE_CAST:
      write_index(text, instruction->index);
      write_value_type(text, instruction->type);
      write_value_type(text, instruction->cast_type);
      break;
    case WS_IMMEDIATE_MEMARG:
      write_memarg(text, instruction);
      break;
    case WS_IMMEDIATE_MEMARG_LANE:
      write_memarg(text, instruction);
      write_index(text, instruction->lane);
      break;
    case WS_IMMEDIATE_LANE:
      write_index(text, instruction->lane);
      break;
    case WS_IMMEDIATE_I32:
    case WS_IMMEDIATE_I64:
      ws_write_format(text, " %" PRId64, instruction->integer);
      break;
    case WS_IMMEDIATE_F32:
      write_f32(text, (uint32_t)instruction->bits);
      break;
    case WS_IMMEDIATE_F64:
      write_f64(text, instruction->bits);
      break;
    case WS_IMMEDIATE_V128:
      write_vector(text, instruction->list.bytes);
      break;
    case WS_IMMEDIATE_SHUFFLE:
      for (size_t i = 0; i < instruction->list.count; i++) {
        write_index(text, instruction->list.bytes.data[i]);
      }
      break;
  }
}

static ws_status_t list_locals(ws_lister_t *lister, ws_reader_t *reader) {
  ws_list_t groups = ws_read_locals(reader);
  WS_TRY(ws_reader_status(reader));
  size_t first = (size_t)(groups.bytes.data - lister->request->code.data);
  ws_reader_t items = ws_reader_of(groups.bytes, first, NULL);
  // The count of groups belongs to the first line, so there is one even without locals.
  do {
    ws_local_group_t group = groups.count ? ws_read_local_group(&items) : (ws_local_group_t){0};
    write_local_group(&lister->text, group);
    WS_TRY(ws_lister_end_line(lister, ws_reader_offset(&items) - lister->position, 0));
  } while (ws_reader_remaining(&items) > 0);
  return WS_OK;
}

ws_status_t ws_list_wasm(ws_lister_t *lister) {
  const ws_listing_request_t *request = lister->request;
  ws_reader_t reader = ws_reader_of(request->code, request->offset, NULL);
  WS_TRY(list_locals(lister, &reader));
  uint32_t depth = 0;
  bool has_ended = false;
  ws_instruction_t instruction = {0};
  while (!has_ended && ws_read_instruction(&reader, &instruction)) {
    ws_flow_t flow = ws_opcodes[instruction.opcode].flow;
    if (flow == WS_FLOW_DIVIDES || flow == WS_FLOW_CLOSES) {
      if (depth > 0) {
        depth--;
      } else if (instruction.opcode == WS_OP_END) {
        has_ended = true;
      } else {
        ws_reader_fail_at(&reader, instruction.offset, "this instruction needs an open block");
      }
    }
    write_instruction(&lister->text, &instruction, request);
    WS_TRY(ws_lister_end_line(lister, instruction.size, depth));
    if (flow == WS_FLOW_OPENS || flow == WS_FLOW_DIVIDES) depth++;
  }
  if (!has_ended) ws_reader_fail(&reader, "the function has no end");
  if (ws_reader_remaining(&reader) > 0) ws_reader_fail(&reader, "code follows the function's end");
  return ws_reader_status(&reader);
}
