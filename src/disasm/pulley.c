#include "disasm/pulley.h"

#include <inttypes.h>

#include "disasm/lister.h"

typedef enum operand_t {
  END,
  X,  // An integer, a float and a vector register.
  F,
  V,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  U128,
  XXX,  // Three registers, of five bits each.
  FFF,
  VVV,
  VVX,
  VVF,
  XX_U6,             // Two registers and a shift count.
  TARGET,            // A distance from the start of the instruction.
  TABLE,             // A count, and that many targets.
  UPPER_SET,         // A bit for each of the integer registers from 16 on.
  GUARDED,           // A wasm address with the registers of its memory's base and bound.
  GUARDED_INDIRECT,  // The same with a bound that is loaded.
  OPERAND_LIMIT,
} operand_t;

enum { MOST_OPERANDS = 6, REGISTER_BITS = 5, REGISTER_COUNT = 32, TARGET_SIZE = 4 };

// Of a table, the count; of a U128, the lower half.
static const uint8_t operand_sizes[OPERAND_LIMIT] = {[X] = 1,
                                                     [F] = 1,
                                                     [V] = 1,
                                                     [I8] = 1,
                                                     [I16] = 2,
                                                     [I32] = 4,
                                                     [I64] = 8,
                                                     [U8] = 1,
                                                     [U16] = 2,
                                                     [U32] = 4,
                                                     [U64] = 8,
                                                     [U128] = 8,
                                                     [XXX] = 2,
                                                     [FFF] = 2,
                                                     [VVV] = 2,
                                                     [VVX] = 2,
                                                     [VVF] = 2,
                                                     [XX_U6] = 2,
                                                     [TARGET] = 4,
                                                     [TABLE] = 4,
                                                     [UPPER_SET] = 2,
                                                     [GUARDED] = 4,
                                                     [GUARDED_INDIRECT] = 4};

static const char *const register_classes[OPERAND_LIMIT] = {
    [X] = "x",     [F] = "f",     [V] = "v",     [XXX] = "xxx", [FFF] = "fff",
    [VVV] = "vvv", [VVX] = "vvx", [VVF] = "vvf", [XX_U6] = "xx"};

typedef struct opcode_t {
  const char *mnemonic;
  uint8_t operands[MOST_OPERANDS];
} opcode_t;

#define OPCODE(number, mnemonic, ...) [number] = {mnemonic, {__VA_ARGS__}},
static const opcode_t primary[] = {
#include "disasm/pulley_primary.def"
};
static const opcode_t extended[] = {
#include "disasm/pulley_extended.def"
};

// Wasmtime 52 gave it this extended number, and moved those from there on up by one.
enum { INSERTED_IN_52 = 5 };
static const opcode_t push_frame_full = {"push_frame_full", {U32, U32, UPPER_SET}};

// The byte after the last primary opcode escapes to the extended ones. NULL for neither.
static const opcode_t *read_opcode(ws_reader_t *reader, ws_isa_t isa, bool *out_differs) {
  size_t number = ws_read_byte(reader);
  if (number < WS_COUNT_OF(primary)) return &primary[number];
  if (number > WS_COUNT_OF(primary)) return NULL;
  number = (size_t)ws_read_fixed(reader, 2);
  *out_differs = number >= INSERTED_IN_52;
  if (isa == WS_ISA_PULLEY_52 && *out_differs && number-- == INSERTED_IN_52) {
    return &push_frame_full;
  }
  return number < WS_COUNT_OF(extended) ? &extended[number] : NULL;
}

// The register's number is in the lowest bits.
static void write_register(ws_writer_t *text, const char *before, char class, uint64_t bits) {
  enum { STACK_POINTER = 30 };
  unsigned number = (unsigned)(bits % REGISTER_COUNT);
  if (class == 'x' && number >= STACK_POINTER) {
    ws_write_format(text, "%s%s", before, number == STACK_POINTER ? "sp" : "spilltmp0");
  } else {
    ws_write_format(text, "%s%c%u", before, class, number);
  }
}

static void write_registers(ws_writer_t *text, operand_t operand, uint64_t bits) {
  const char *classes = register_classes[operand];
  for (size_t i = 0; classes[i]; i++, bits >>= REGISTER_BITS) {
    write_register(text, i ? ", " : " ", classes[i], bits);
  }
  if (operand == XX_U6) ws_write_format(text, ", %" PRIu64, bits);
}

static void write_upper_set(ws_writer_t *text, uint64_t bits) {
  const char *before = " ";
  for (unsigned number = REGISTER_COUNT / 2; bits; number++, bits >>= 1) {
    if (!(bits & 1)) continue;
    write_register(text, before, 'x', number);
    before = ", ";
  }
}

static void write_guarded(ws_writer_t *text, bool is_indirect, uint64_t bits) {
  enum { ADDRESS_BIT = 16, BOUND_BIT = 21, BASE_BIT = 26 };
  write_register(text, " ", 'x', bits >> BASE_BIT);
  write_register(text, is_indirect ? ", *[" : ", ", 'x', bits >> BOUND_BIT);
  if (is_indirect) ws_write_format(text, " + %u]", (uint8_t)(bits >> 8));
  write_register(text, ", ", 'x', bits >> ADDRESS_BIT);
  ws_write_format(text, ", %u", is_indirect ? (uint8_t)bits : (uint16_t)bits);
}

static void write_target(ws_writer_t *text, size_t start, int64_t distance) {
  ws_write_format(text, " %s0x%" PRIx64 "    // target = 0x%" PRIx64, distance < 0 ? "-" : "",
                  (uint64_t)(distance < 0 ? -distance : distance), start + (uint64_t)distance);
}

static void write_u128(ws_writer_t *text, uint64_t low, uint64_t high) {
  __extension__ unsigned __int128 value = (unsigned __int128)high << 64 | low;
  char digits[sizeof "340282366920938463463374607431768211455"] = {0};
  size_t at = sizeof digits - 1;
  do {
    digits[--at] = (char)('0' + value % 10);
    value /= 10;
  } while (value);
  ws_write_format(text, " %s", digits + at);
}

static int64_t sign_extended(uint64_t bits, size_t size) {
  uint64_t sign = UINT64_C(1) << (8 * size - 1);
  return (int64_t)((bits ^ sign) - sign);
}

static void write_operand(ws_writer_t *text, operand_t operand, uint64_t bits, size_t start) {
  if (register_classes[operand]) {
    write_registers(text, operand, bits);
  } else if (operand >= I8 && operand <= I64) {
    ws_write_format(text, " %" PRId64, sign_extended(bits, operand_sizes[operand]));
  } else if (operand == TARGET) {
    write_target(text, start, sign_extended(bits, TARGET_SIZE));
  } else if (operand == UPPER_SET) {
    write_upper_set(text, bits);
  } else if (operand == GUARDED || operand == GUARDED_INDIRECT) {
    write_guarded(text, operand == GUARDED_INDIRECT, bits);
  } else {
    ws_write_format(text, " %" PRIu64, bits);
  }
}

static void read_operand(ws_reader_t *reader, operand_t operand, size_t start, ws_writer_t *text) {
  uint64_t bits = ws_read_fixed(reader, operand_sizes[operand]);
  if (operand <= V && bits >= REGISTER_COUNT) {
    ws_reader_fail_at(reader, start, "a register that does not exist");
  }
  if (operand == TABLE) ws_read_bytes(reader, bits * TARGET_SIZE);
  if (operand == U128) {
    uint64_t high = ws_read_fixed(reader, sizeof high);
    if (text) write_u128(text, bits, high);
  } else if (text) {
    write_operand(text, operand, bits, start);
  }
}

bool ws_read_pulley_instruction(ws_reader_t *reader, ws_isa_t isa, ws_writer_t *text) {
  size_t start = ws_reader_offset(reader);
  bool differs = false;
  const opcode_t *opcode = read_opcode(reader, isa, &differs);
  if (!opcode) {
    ws_reader_fail_at(reader, start, "an unknown opcode");
    return differs;
  }
  if (text) ws_write_bytes(text, ws_bytes_of(opcode->mnemonic));
  for (size_t i = 0; i < MOST_OPERANDS && opcode->operands[i] != END; i++) {
    if (text && i) ws_write_byte(text, ',');
    read_operand(reader, opcode->operands[i], start, text);
  }
  return differs;
}

ws_status_t ws_list_pulley(ws_lister_t *lister) {
  const ws_listing_request_t *request = lister->request;
  ws_reader_t reader = ws_reader_of(request->code, request->offset, NULL);
  while (ws_reader_remaining(&reader) > 0) {
    ws_read_pulley_instruction(&reader, request->isa, request->omit_text ? NULL : &lister->text);
    WS_TRY(ws_reader_status(&reader));
    size_t size = ws_lister_remaining(lister) - ws_reader_remaining(&reader);
    WS_TRY(ws_lister_end_line(lister, size, 0));
  }
  return WS_OK;
}
