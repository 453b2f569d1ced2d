// Lists AArch64 in one pass. Cranelift keeps a jump table right after the jump that uses it, and
// constants in islands, which stand at the end of a function and within a long one. Both come after
// the code that refers to them, so they are known by the time the pass gets there.
//
// Capstone gives the text. References are read from the words, since it lacks some instructions.
#include <capstone.h>
#include <inttypes.h>

#include "base/reader.h"
#include "disasm/lister.h"

enum { WORD_SIZE = 4, DATA_LINE_SIZE = 8 };

// What earlier instructions have said about a word.
typedef enum mark_t { UNMARKED, BRANCH_TARGET, CONSTANT, CONSTANT_REST } mark_t;

// An instruction whose last operand is a distance from itself.
typedef struct reference_t {
  uint32_t mask;
  uint32_t pattern;
  uint8_t first_bit;  // These two place a signed number of words.
  uint8_t bit_count;
  uint8_t target;      // A mark_t.
  uint8_t word_count;  // Of a constant.
} reference_t;

#define ADR_MASK UINT32_C(0x9f000000)
#define ADR UINT32_C(0x10000000)

static const reference_t references[] = {
    {0x7c000000, 0x14000000, 0, 26, BRANCH_TARGET, 0},  // b, bl
    {0xff000010, 0x54000000, 5, 19, BRANCH_TARGET, 0},  // b.cond
    {0x7e000000, 0x34000000, 5, 19, BRANCH_TARGET, 0},  // cbz, cbnz
    {0x7e000000, 0x36000000, 5, 14, BRANCH_TARGET, 0},  // tbz, tbnz
    {0xfb000000, 0x18000000, 5, 19, CONSTANT, 1},       // ldr w, ldr s
    {0xfb000000, 0x58000000, 5, 19, CONSTANT, 2},       // ldr x, ldr d
    {0xff000000, 0x98000000, 5, 19, CONSTANT, 1},       // ldrsw
    {0xff000000, 0x9c000000, 5, 19, CONSTANT, 4},       // ldr q
    // An address that is only taken may be code, such as an exception handler.
    {ADR_MASK, ADR, 5, 19, UNMARKED, 0},
};

typedef struct pass_t {
  ws_lister_t *lister;
  csh capstone;
  cs_insn *decoded;  // NULL if no text is wanted.
  size_t word_count;
  uint8_t *marks;  // A mark_t for each word.
} pass_t;

// Zero outside the code.
static uint32_t word_at(const pass_t *pass, size_t index) {
  if (index >= pass->word_count) return 0;
  ws_reader_t reader = ws_reader_at(pass->lister->request->code, index * WORD_SIZE);
  return (uint32_t)ws_read_fixed(&reader, WORD_SIZE);
}

static size_t next_index(const pass_t *pass) {
  return pass->lister->position / WORD_SIZE;
}

static uint32_t field(uint32_t word, unsigned first_bit, unsigned bit_count) {
  return word >> first_bit & ((UINT32_C(1) << bit_count) - 1);
}

static void mark(pass_t *pass, int64_t index, mark_t kind) {
  if ((uint64_t)index < pass->word_count && pass->marks[index] == UNMARKED) {
    pass->marks[index] = (uint8_t)kind;
  }
}

// Marks what the next instruction refers to, if anything, and gives its position in bytes.
static bool follow_reference(pass_t *pass, uint32_t word, int64_t *out_target) {
  for (size_t i = 0; i < WS_COUNT_OF(references); i++) {
    const reference_t *kind = &references[i];
    if ((word & kind->mask) != kind->pattern) continue;
    int64_t sign = INT64_C(1) << (kind->bit_count - 1);
    int64_t distance = (field(word, kind->first_bit, kind->bit_count) ^ sign) - sign;
    int64_t index = (int64_t)next_index(pass) + distance;
    mark(pass, index, kind->target);
    for (int rest = 1; rest < kind->word_count; rest++) mark(pass, index + rest, CONSTANT_REST);
    *out_target = index * WORD_SIZE + (kind->pattern == ADR ? field(word, 29, 2) : 0);
    return true;
  }
  return false;
}

// Addresses are offsets from the function, so those of earlier functions are negative.
static void write_address(ws_lister_t *lister, int64_t position) {
  int64_t address = lister->request->offset + position;
  ws_write_format(&lister->text, "%s0x%" PRIx64, address < 0 ? "-" : "", (uint64_t)llabs(address));
}

// `target` stands for the last operand, unless it is NULL.
static void write_text(pass_t *pass, uint32_t word, const int64_t *target) {
  ws_lister_t *lister = pass->lister;
  const uint8_t *code = lister->request->code.data + lister->position;
  size_t size = WORD_SIZE;
  uint64_t address = 0;
  if (!cs_disasm_iter(pass->capstone, &code, &size, &address, pass->decoded)) {
    // Every trap is a udf, which Capstone 4 lacks.
    ws_write_format(&lister->text, word <= UINT16_MAX ? "udf #0x%x" : ".inst 0x%08x", word);
    return;
  }
  const char *operands = pass->decoded->op_str;
  const char *last = target ? strrchr(operands, '#') : NULL;
  ws_write_format(&lister->text, "%s%s%.*s", pass->decoded->mnemonic, *operands ? " " : "",
                  (int)(last ? (size_t)(last - operands) : strlen(operands)), operands);
  if (last) write_address(lister, *target);
}

static ws_status_t list_instruction(pass_t *pass) {
  uint32_t word = word_at(pass, next_index(pass));
  int64_t target = 0;
  bool refers = follow_reference(pass, word, &target);
  if (pass->decoded) write_text(pass, word, refers ? &target : NULL);
  WS_TRY(ws_lister_end_line(pass->lister, WORD_SIZE, 0));
  bool is_b = word >> 26 == 0x05;
  bool is_conditional = word >> 24 == 0x54 || field(word, 26, 5) == 0x0d;
  bool is_br_or_ret = (word & 0xffbff000) == 0xd61f0000;
  ws_lister_set_flow(pass->lister, is_b || is_br_or_ret,
                     refers && (is_b || is_conditional) ? target : -1);
  return WS_OK;
}

// After adr A, TABLE; ldrsw B, [A, B, uxtw #2]; add A, A, B; br A.
static bool is_at_jump_table(const pass_t *pass) {
  size_t index = next_index(pass);
  return (word_at(pass, index - 1) & 0xfffffc1f) == 0xd61f0000 &&
         (word_at(pass, index - 3) & 0xffe0fc00) == 0xb8a05800 &&
         (word_at(pass, index - 4) & 0xffffffe0) == (ADR | 4 << 5);
}

// What the index was compared with just before, if that was an immediate.
static size_t jump_table_bound(const pass_t *pass) {
  enum { LONGEST_DISPATCH = 12 };
  for (size_t back = 1; back <= LONGEST_DISPATCH; back++) {
    uint32_t word = word_at(pass, next_index(pass) - back);
    if ((word & 0x7f80001f) == 0x7100001f) return field(word, 10, 12) << 12 * field(word, 22, 1);
    if ((word & 0x7f00001f) == 0x6b00001f) break;  // cmp with a register
  }
  return SIZE_MAX;
}

// Entries are distances from the table's start. Besides its bound, the table ends where something
// else is known to start, or at an entry that leads nowhere.
static ws_status_t list_jump_table(pass_t *pass) {
  ws_lister_t *lister = pass->lister;
  int64_t start = (int64_t)lister->position;
  for (size_t left = jump_table_bound(pass); left > 0; left--) {
    size_t index = next_index(pass);
    if (index == pass->word_count || pass->marks[index] != UNMARKED) break;
    int64_t target = start + (int32_t)word_at(pass, index);
    if (target % WORD_SIZE != 0 || (uint64_t)target >= pass->word_count * WORD_SIZE) break;
    if (target >= start && target <= (int64_t)lister->position) break;
    mark(pass, target / WORD_SIZE, BRANCH_TARGET);
    ws_write_bytes(&lister->text, ws_bytes_of(".long "));
    write_address(lister, target);
    ws_write_bytes(&lister->text, ws_bytes_of(" - "));
    write_address(lister, start);
    WS_TRY(ws_lister_end_line(lister, WORD_SIZE, 0));
  }
  return WS_OK;
}

// Zeros pad the constants, and are no instruction.
static ws_status_t list_next(pass_t *pass) {
  size_t index = next_index(pass);
  if (pass->marks[index] >= CONSTANT || word_at(pass, index) == 0) {
    bool goes_on = index + 1 < pass->word_count && pass->marks[index + 1] == CONSTANT_REST;
    return ws_lister_add_bytes(pass->lister, goes_on ? DATA_LINE_SIZE : WORD_SIZE);
  }
  WS_TRY(list_instruction(pass));
  return is_at_jump_table(pass) ? list_jump_table(pass) : WS_OK;
}

static ws_status_t list(pass_t *pass) {
  ws_lister_t *lister = pass->lister;
  if (!pass->marks) return ws_out_of_memory();
  if (!lister->request->omit_text) {
    cs_err error = cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &pass->capstone);
    if (error) return ws_error("cannot list AArch64 code: %s", cs_strerror(error));
    pass->decoded = cs_malloc(pass->capstone);
    if (!pass->decoded) return ws_out_of_memory();
  }
  while (next_index(pass) < pass->word_count) WS_TRY(list_next(pass));
  size_t rest = ws_lister_remaining(lister);
  return rest > 0 ? ws_lister_add_bytes(lister, rest) : WS_OK;
}

ws_status_t ws_list_aarch64(ws_lister_t *lister) {
  size_t word_count = lister->request->code.size / WORD_SIZE;
  pass_t pass = {.lister = lister, .word_count = word_count, .marks = calloc(word_count + 1, 1)};
  ws_status_t status = list(&pass);
  if (pass.decoded) cs_free(pass.decoded, 1);
  if (pass.capstone) cs_close(&pass.capstone);
  free(pass.marks);
  return status;
}
