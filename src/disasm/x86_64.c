// Lists x86-64 in one pass. Cranelift keeps two kinds of data inside a function: a jump table right
// after the jump that uses it, and constants after the last instruction. Both come after the code
// that refers to them, so they are known by the time the pass gets there.
#include <Zydis/Zydis.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/reader.h"
#include "disasm/lister.h"
#include "disasm/x86_64_shapes.h"

enum { REGISTER_COUNT = 16, TABLE_ENTRY_SIZE = 4, DATA_LINE_SIZE = 8, TEXT_SIZE = 256 };

// What earlier instructions have said about a byte.
typedef enum mark_t { UNMARKED, BRANCH_TARGET, CONSTANT, JUMP_TABLE } mark_t;

// What a general register is known to hold.
typedef struct value_t {
  enum { UNKNOWN, NUMBER, POSITION } kind;
  uint64_t value;
} value_t;

typedef struct decoded_t {
  ZydisDecodedInstruction instruction;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} decoded_t;

typedef struct pass_t {
  ws_lister_t *lister;
  ws_bytes_t code;
  ZydisDecoder decoder;
  ZydisFormatter formatter;
  uint8_t *marks;  // A mark_t for each byte.
  value_t registers[REGISTER_COUNT];
  value_t compared;  // The right side of the last comparison.
  size_t run_into;   // Where the last instruction goes on to by itself, or 0.
  // Operands are slow to decode, so registers are tracked only in a run of instructions that has an
  // address within the code.
  size_t run_start;  // In the lines.
  bool tracks;
} pass_t;

// Addresses are offsets from the function, so those of earlier functions are negative.
static ZyanStatus print_address(const ZydisFormatter *formatter, ZydisFormatterBuffer *buffer,
                                ZydisFormatterContext *context) {
  (void)formatter;
  ZyanU64 address;
  ZYAN_CHECK(ZydisCalcAbsoluteAddress(context->instruction, context->operand,
                                      context->runtime_address, &address));
  ZYAN_CHECK(ZydisFormatterBufferAppend(buffer, ZYDIS_TOKEN_ADDRESS_ABS));
  ZyanString *string;
  ZYAN_CHECK(ZydisFormatterBufferGetString(buffer, &string));
  bool is_relative = context->operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                     context->operand->mem.base == ZYDIS_REGISTER_RIP;
  bool is_negative = address > INT64_MAX;
  char digits[32];
  snprintf(digits, sizeof digits, "%s%s0x%" PRIx64, is_relative ? "rel " : "",
           is_negative ? "-" : "", (uint64_t)(is_negative ? 0 - address : address));
  ZyanStringView view;
  ZYAN_CHECK(ZyanStringViewInsideBuffer(&view, digits));
  return ZyanStringAppend(string, &view);
}

// None of these calls can fail, as their arguments are constant.
static void set_up_zydis(pass_t *pass) {
  static const struct {
    ZydisFormatterProperty property;
    ZyanUPointer value;
  } settings[] = {
      {ZYDIS_FORMATTER_PROP_FORCE_SIZE, ZYAN_TRUE},
      {ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
      {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
      {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
      {ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS, ZYDIS_SIGNEDNESS_AUTO},
  };
  ZydisDecoderInit(&pass->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisFormatterInit(&pass->formatter, ZYDIS_FORMATTER_STYLE_INTEL);
  for (size_t i = 0; i < WS_COUNT_OF(settings); i++) {
    ZydisFormatterSetProperty(&pass->formatter, settings[i].property, settings[i].value);
  }
  ZydisFormatterFunc hook = print_address;
  ZydisFormatterSetHook(&pass->formatter, ZYDIS_FORMATTER_FUNC_PRINT_ADDRESS_ABS,
                        (const void **)&hook);
}

static void mark(pass_t *pass, uint64_t position, mark_t kind) {
  if (position < pass->code.size && pass->marks[position] == UNMARKED) {
    pass->marks[position] = (uint8_t)kind;
  }
}

// How many of the next bytes, at most `limit`, come before another mark.
static size_t unmarked_run(const pass_t *pass, size_t limit) {
  size_t position = pass->lister->position;
  size_t size = 1;
  while (size < limit && position + size < pass->code.size &&
         pass->marks[position + size] == UNMARKED) {
    size++;
  }
  return size;
}

// NULL unless it is a general register.
static value_t *value_in(pass_t *pass, ZydisRegister name) {
  ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  size_t number = (size_t)whole - ZYDIS_REGISTER_RAX;
  return number < REGISTER_COUNT ? &pass->registers[number] : NULL;
}

static value_t value_of(pass_t *pass, const decoded_t *decoded,
                        const ZydisDecodedOperand *operand) {
  uint64_t next = pass->lister->position + decoded->instruction.length;
  const value_t *known = NULL;
  if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    if (operand->imm.is_relative) return (value_t){POSITION, next + operand->imm.value.u};
    return (value_t){NUMBER, operand->imm.value.u};
  }
  if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) known = value_in(pass, operand->reg.value);
  if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
    uint64_t displacement = (uint64_t)operand->mem.disp.value;
    if (operand->mem.base == ZYDIS_REGISTER_RIP) return (value_t){POSITION, next + displacement};
    known = value_in(pass, operand->mem.base);
    if (known && known->kind != POSITION) known = NULL;
  }
  return known ? *known : (value_t){UNKNOWN, 0};
}

// An address that is only taken may be code, such as an exception handler. One that is read is
// data.
static void mark_references(pass_t *pass, const decoded_t *decoded) {
  for (size_t i = 0; i < decoded->instruction.operand_count_visible; i++) {
    const ZydisDecodedOperand *operand = &decoded->operands[i];
    value_t target = value_of(pass, decoded, operand);
    if (target.kind == POSITION && operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
        operand->mem.type == ZYDIS_MEMOP_TYPE_MEM) {
      bool is_table = decoded->instruction.mnemonic == ZYDIS_MNEMONIC_MOVSXD &&
                      operand->mem.scale == TABLE_ENTRY_SIZE;
      mark(pass, target.value, is_table ? JUMP_TABLE : CONSTANT);
    }
  }
}

static void track_registers(pass_t *pass, const decoded_t *decoded) {
  ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
  const ZydisDecodedOperand *source = &decoded->operands[1];
  value_t result = {UNKNOWN, 0};
  if (mnemonic == ZYDIS_MNEMONIC_CMP) {
    pass->compared = value_of(pass, decoded, source);
  } else if ((mnemonic == ZYDIS_MNEMONIC_MOV && source->type != ZYDIS_OPERAND_TYPE_MEMORY) ||
             (mnemonic == ZYDIS_MNEMONIC_LEA && source->mem.base == ZYDIS_REGISTER_RIP)) {
    result = value_of(pass, decoded, source);
  }
  for (size_t i = 0; i < decoded->instruction.operand_count; i++) {
    const ZydisDecodedOperand *operand = &decoded->operands[i];
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
    value_t *written = value_in(pass, operand->reg.value);
    if (written && operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) *written = result;
  }
}

static bool write_text(pass_t *pass, decoded_t *decoded) {
  ws_lister_t *lister = pass->lister;
  // `lea` reads no memory, but Zydis 4.1 would write a size such as "qword ptr" for it.
  if (decoded->instruction.mnemonic == ZYDIS_MNEMONIC_LEA) decoded->operands[1].size = 0;
  char text[TEXT_SIZE];
  if (!ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
          &pass->formatter, &decoded->instruction, decoded->operands,
          decoded->instruction.operand_count_visible, text, sizeof text,
          lister->request->offset + lister->position, NULL))) {
    return false;
  }
  ws_write_bytes(&lister->text, ws_bytes_of(text));
  return true;
}

static bool decode(const pass_t *pass, size_t position, size_t size, decoded_t *out_decoded) {
  return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&pass->decoder, pass->code.data + position, size,
                                             &out_decoded->instruction, out_decoded->operands));
}

// The run so far has no address, but may have compared an index.
static void start_tracking(pass_t *pass) {
  const ws_lister_t *lister = pass->lister;
  memset(pass->registers, 0, sizeof pass->registers);
  pass->compared.kind = UNKNOWN;
  pass->tracks = true;
  for (size_t i = pass->run_start; i < lister->listing->lines.count; i++) {
    const ws_listing_line_t *line = &lister->listing->lines.items[i];
    decoded_t decoded;
    if (decode(pass, line->offset - lister->request->offset, line->size, &decoded)) {
      track_registers(pass, &decoded);
    }
  }
}

static bool read_operands(pass_t *pass, ws_x86_shape_t shape) {
  bool has_text = !pass->lister->request->omit_text;
  if (shape.has_relative_address && !pass->tracks) start_tracking(pass);
  if (!has_text && !pass->tracks) return true;
  decoded_t decoded;
  if (!decode(pass, pass->lister->position, shape.size, &decoded) ||
      (has_text && !write_text(pass, &decoded))) {
    return false;
  }
  if (!pass->tracks) return true;
  mark_references(pass, &decoded);
  track_registers(pass, &decoded);
  return true;
}

static ws_status_t list_instruction(pass_t *pass) {
  ws_lister_t *lister = pass->lister;
  ws_bytes_t rest = {pass->code.data + lister->position, ws_lister_remaining(lister)};
  ws_x86_shape_t shape = ws_x86_shape_find(&pass->decoder, rest);
  bool is_run_into = pass->run_into && pass->run_into == lister->position;
  if (!is_run_into) pass->run_start = lister->listing->lines.count;
  if (!shape.size || unmarked_run(pass, shape.size) < shape.size || !read_operands(pass, shape)) {
    return ws_lister_add_bytes(lister, 1);
  }
  WS_TRY(ws_lister_end_line(lister, shape.size, 0));
  lister->listing->lines.items[lister->listing->lines.count - 1].is_run_into = is_run_into;
  uint64_t target = UINT64_MAX;
  if (shape.distance_size) {
    ws_reader_t reader = ws_reader_at(pass->code, lister->position - shape.distance_size);
    uint64_t sign = UINT64_C(1) << (8 * shape.distance_size - 1);
    target = lister->position + (ws_read_fixed(&reader, shape.distance_size) ^ sign) - sign;
    mark(pass, target, BRANCH_TARGET);
  }
  ws_lister_set_flow(lister, shape.ends_flow, shape.jumps ? (int64_t)target : -1);
  pass->run_into = shape.runs_on ? lister->position : 0;
  pass->tracks &= shape.runs_on;
  return WS_OK;
}

// Entries are distances from the table's start. The comparison that clamps the index gives their
// number; the table also ends where code is known to start, or at an entry that leads nowhere.
static ws_status_t list_jump_table(pass_t *pass) {
  ws_lister_t *lister = pass->lister;
  size_t start = lister->position;
  uint64_t last_index = pass->compared.kind == NUMBER ? pass->compared.value : UINT64_MAX;
  ws_reader_t reader = ws_reader_at(pass->code, start);
  pass->marks[start] = UNMARKED;
  for (uint64_t i = 0; i <= last_index && ws_lister_remaining(lister) > 0; i++) {
    if (pass->marks[lister->position] != UNMARKED) break;
    if (unmarked_run(pass, TABLE_ENTRY_SIZE) < TABLE_ENTRY_SIZE) break;
    uint64_t target = start + (uint64_t)(int32_t)ws_read_fixed(&reader, TABLE_ENTRY_SIZE);
    if (target >= pass->code.size || (target >= start && target < ws_reader_offset(&reader))) break;
    mark(pass, target, BRANCH_TARGET);
    uint32_t base = lister->request->offset;
    ws_write_format(&lister->text, ".long 0x%" PRIx64 " - 0x%zx", base + target, base + start);
    WS_TRY(ws_lister_end_line(lister, TABLE_ENTRY_SIZE, 0));
  }
  return WS_OK;
}

static ws_status_t list_constants(pass_t *pass) {
  ws_lister_t *lister = pass->lister;
  do {
    WS_TRY(ws_lister_add_bytes(lister, unmarked_run(pass, DATA_LINE_SIZE)));
  } while (ws_lister_remaining(lister) > 0 && pass->marks[lister->position] != BRANCH_TARGET);
  return WS_OK;
}

// Zeros pad the constants. As an instruction they are an addition at [rax], so only a run that
// leads to a constant or to the end counts.
static bool is_at_padding(const pass_t *pass) {
  enum { LARGEST_ALIGNMENT = 64 };
  size_t position = pass->lister->position;
  if (pass->code.data[position] != 0) return false;
  size_t end = position + unmarked_run(pass, LARGEST_ALIGNMENT);
  while (position < end && pass->code.data[position] == 0) position++;
  return position == pass->code.size || pass->marks[position] == CONSTANT;
}

static ws_status_t list_next(pass_t *pass) {
  mark_t here = pass->marks[pass->lister->position];
  if (here == JUMP_TABLE) return list_jump_table(pass);
  if (here == CONSTANT || is_at_padding(pass)) return list_constants(pass);
  return list_instruction(pass);
}

// A loop's start is known to be a target only after it has been listed.
static void exclude_branch_targets(const pass_t *pass) {
  const ws_lister_t *lister = pass->lister;
  for (size_t i = 0; i < lister->listing->lines.count; i++) {
    ws_listing_line_t *line = &lister->listing->lines.items[i];
    line->is_run_into &= pass->marks[line->offset - lister->request->offset] != BRANCH_TARGET;
  }
}

ws_status_t ws_list_x86_64(ws_lister_t *lister) {
  pass_t pass = {.lister = lister, .code = lister->request->code};
  if (pass.code.size == 0) return WS_OK;
  pass.marks = calloc(pass.code.size, 1);
  if (!pass.marks) return ws_out_of_memory();
  set_up_zydis(&pass);
  ws_status_t status = WS_OK;
  while (!status && ws_lister_remaining(lister) > 0) status = list_next(&pass);
  exclude_branch_targets(&pass);
  free(pass.marks);
  return status;
}
