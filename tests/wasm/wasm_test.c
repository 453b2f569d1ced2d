// The module reader, the decoder and the listings, on encodings written by hand.
#include <stdio.h>

#include "base/writer.h"
#include "disasm/listing.h"
#include "support/unit.h"
#include "wasm/instruction.h"
#include "wasm/module.h"

#define HEADER "\0asm\1\0\0\0"
#define ONE_TYPE "\x01\x04\x01\x60\0\0"
#define ONE_FUNCTION ONE_TYPE "\x03\x02\x01\0"

static const char sample[] = HEADER
    // A group of a struct and an array; then (func (param i32 (ref null 0)) (result i64)).
    "\x01\x14\x02\x4e\x02\x50\0\x5f\x01\x78\x01\x5e\x63\0\0\x60\x02\x7f\x63\0\x01\x7e"
    // A shared 64-bit memory, a global, a function, a table and a tag.
    "\x02\x25\x05\1m\1a\x02\x07\x01\x09\1m\1b\x03\x7f\x01\1m\1c\0\x02\1m\1d\x01\x70\0\0"
    "\1m\1e\x04\0\x02"
    "\x03\x03\x02\x02\x02"
    "\x05\x04\x01\x08\x05\0"
    "\x0d\x03\x01\0\x02"
    "\x06\x06\x01\x7f\0\x41\0\x0b"
    "\x07\x05\x01\1f\0\x02"
    "\x08\x01\x01"
    "\x0c\x01\0"
    "\x0a\x30\x02\x02\0\x0b"
    "\x2b\x02\x02\x7f\x09\x63\0\x02\x40\x1f\x7f\x01\x02\0\x0e\x01\0\x01\x0b\x04\x40\x10\0\x05"
    "\x10\x01\x10\x02\x0b\x0b\x43\xcd\xcc\xcc\x3d\x28\x02\0\xfd\x54\0\x08\x03\x0b"
    "\0\x07\4notehi";

static const char *name_function(const void *context, uint32_t function) {
  return function < 2 ? ((const char *const *)context)[function] : NULL;
}

static void assert_listing(ws_listing_request_t request, const char *wanted) {
  ws_listing_t listing;
  assert_ok(ws_listing_make(&request, &listing));
  char text[1024] = "";
  for (size_t i = 0, size = 0; i < listing.lines.count && size < sizeof text; i++) {
    ws_listing_line_t line = listing.lines.items[i];
    size += (size_t)snprintf(text + size, sizeof text - size, "%*s%s\n", (int)line.depth, "",
                             line.text);
  }
  assert_string_equal(text, wanted);
  ws_listing_release(&listing);
}

TEST(reads_every_index_space) {
  ws_module_t module;
  assert_ok(ws_module_read(BYTES(sample), &module));
  assert_int_equal(module.types.count, 3);
  assert_int_equal(module.types.items[0].kind, WS_TYPE_STRUCT);
  assert_int_equal(module.types.items[1].kind, WS_TYPE_ARRAY);
  assert_int_equal(module.types.items[2].parameters.count, 2);
  assert_true(ws_bytes_equal(module.types.items[2].parameters.bytes, BYTES("\x7f\x63\0")));
  assert_true(ws_bytes_equal(module.types.items[2].results.bytes, BYTES("\x7e")));
  assert_int_equal(module.function_types.count, 3);
  assert_int_equal(module.function_types.items[2], 2);
  assert_int_equal(module.table_count, 1);
  assert_int_equal(module.global_count, 2);
  assert_int_equal(module.tag_count, 2);
  assert_int_equal(module.start_function, 1);
  ws_memory_t imported = module.memories.items[0];
  assert_true(imported.is_imported && imported.limits.is_shared && imported.limits.is_64_bit);
  assert_int_equal(imported.limits.maximum, 9);
  assert_int_equal(imported.limits.page_size_log2, 16);
  ws_memory_t defined = module.memories.items[1];
  assert_false(defined.is_imported || defined.limits.has_maximum || defined.limits.is_64_bit);
  assert_int_equal(defined.limits.minimum, 5);
  assert_int_equal(defined.limits.page_size_log2, 0);
  ws_module_release(&module);
}

TEST(finds_things) {
  ws_module_t module;
  assert_ok(ws_module_read(BYTES(sample), &module));
  assert_true(ws_bytes_are(ws_module_function_import(&module, 0)->name, "c"));
  assert_null(ws_module_function_import(&module, 1));
  assert_int_equal(ws_module_export(&module, "f")->index, 2);
  const ws_section_t *note = ws_module_custom_section(&module, "note");
  assert_true(ws_bytes_are(note->payload, "hi"));
  assert_string_equal(sample + note->offset, "hi");
  assert_null(ws_module_body(&module, 0));
  assert_null(ws_module_body(&module, 3));
  uint32_t first = ws_module_body(&module, 1)->offset;
  assert_int_equal(first, module.code_offset + 2);
  const uint32_t owners[] = {WS_NONE, 1, 1, WS_NONE, 2};
  for (uint32_t i = 0; i < WS_COUNT_OF(owners); i++) {
    assert_int_equal(ws_module_function_at(&module, first - 1 + i), owners[i]);
  }
  assert_int_equal(ws_module_function_at(&module, note->start), WS_NONE);
  ws_module_release(&module);
}

TEST(says_what_is_wrong_with_a_module) {
  const struct {
    ws_bytes_t bytes;
    const char *message;
  } cases[] = {
      {BYTES(""), "empty"},
      {BYTES("<html>"), "not a WebAssembly module"},
      {BYTES("\xef\xbb\xbf\r\n(module)"), "text format"},
      {BYTES(";; a comment\n(module)"), "text format"},
      {BYTES("\x1f\x8b\x08"), "gzip"},
      {BYTES("\177ELF"), "precompiled"},
      {BYTES("\0as"), "offset 0x3: the file is cut off"},
      {BYTES("\0asm\x0d\0\1\0"), "component"},
      {BYTES("\0asm\2\0\0\0"), "version 2"},
      {BYTES(HEADER "\x0e\0"), "offset 0x8: unknown section id 14"},
      {BYTES(HEADER "\x01\x80"), "type section, offset 0x8: the file is cut off"},
      {BYTES(HEADER "\x01\x80\x80\x80\x80\x80"), "offset 0x9: integer too long"},
      {BYTES(HEADER "\x01\x05\x01"), "cut off after 1 of the section's 5 bytes"},
      {BYTES(HEADER "\x01\x05\xff\xff\xff\xff\x0f"), "offset 0xa: a count is larger"},
      {BYTES(HEADER "\x01\x02\0\0"), "offset 0xb: bytes are left"},
      {BYTES(HEADER ONE_TYPE ONE_TYPE), "offset 0xe: the section is repeated"},
      {BYTES(HEADER "\x06\x01\0\x0d\x01\0"),
       "tag section, offset 0xb: the section is out of order"},
      {BYTES(HEADER "\x03\x02\x01\0"), "offset 0xb: no function type"},
      {BYTES(HEADER "\x07\x04\x01\0\0\0"), "does not exist"},
      {BYTES(HEADER "\x08\x01\0"), "start section, offset 0xa: no function"},
      {BYTES(HEADER "\x0c\x01\x02"), "it counts 2 segments, but the file has 0"},
      {BYTES(HEADER ONE_FUNCTION), "the code section is missing"},
      {BYTES(HEADER ONE_FUNCTION "\x0a\x01\0"), "number of bodies"},
      {BYTES(HEADER ONE_FUNCTION "\x0a\x02\x01\x09"), "code section, offset 0x16: unexpected end"},
  };
  for (size_t i = 0; i < WS_COUNT_OF(cases); i++) {
    ws_module_t module;
    assert_error(ws_module_read(cases[i].bytes, &module), cases[i].message);
  }
}

TEST(says_what_is_wrong_with_a_body) {
  const struct {
    ws_bytes_t bytes;
    const char *message;
  } cases[] = {
      {BYTES("\0\x01\x27\x0b"), "offset 0x102: unknown opcode"},
      {BYTES("\0\xfb\x20\x0b"), "offset 0x101: unknown opcode"},
      {BYTES("\0\xfd\xff\xff\xff\xff\x0f\x0b"), "offset 0x101: unknown opcode"},
      {BYTES("\0\x41\x80"), "offset 0x103: unexpected end"},
      {BYTES("\0\x02\x41\x0b\x0b"), "offset 0x102: unknown value type"},
      {BYTES("\0\x02\x40\x0b"), "no end"},
      {BYTES("\0\x0b\x01"), "offset 0x102: code follows"},
      {BYTES("\0\x05\x0b"), "offset 0x101: this instruction needs an open block"},
      {BYTES("\x02\xff\xff\xff\xff\x0f\x7f\x01\x7f\x0b"), "too many locals"},
  };
  for (size_t i = 0; i < WS_COUNT_OF(cases); i++) {
    ws_listing_request_t request = {.isa = WS_ISA_WASM, .code = cases[i].bytes, .offset = 0x100};
    ws_listing_t listing;
    assert_error(ws_listing_make(&request, &listing), cases[i].message);
  }
}

TEST(lists_locals_depths_and_names) {
  ws_module_t module;
  assert_ok(ws_module_read(BYTES(sample), &module));
  const ws_body_t *body = ws_module_body(&module, 2);
  const char *const names[] = {"std::sort", "operator\"\"x(a, b)"};
  assert_listing((ws_listing_request_t){.isa = WS_ISA_WASM,
                                        .code = {module.bytes.data + body->offset, body->size},
                                        .function_name = name_function,
                                        .context = names},
                 "(local i32 i32)\n(local (ref null 0)) ;; 9 times\n"
                 "block\n try_table (result i32) (catch_all 0)\n  br_table 0 1\n end\n"
                 " if\n  call $std::sort\n else\n  call $\"operator\\\"\\\"x(a, b)\"\n  call 2\n"
                 " end\nend\nf32.const 0.1\ni32.load\nv128.load8_lane offset=8 3\nend\n");
  ws_module_release(&module);
}

TEST(accepts_padded_integers) {
  ws_bytes_t code = BYTES("\x80\0\x20\x81\x80\x80\x80\0\x41\xff\xff\x7f\xfc\x80\x80\0\x0b");
  assert_listing((ws_listing_request_t){.isa = WS_ISA_WASM, .code = code},
                 "(local)\nlocal.get 1\ni32.const -1\ni32.trunc_sat_f32_s\nend\n");
}

TEST(lists_machine_code) {
  ws_bytes_t code = BYTES("\x8b\x05\x06\0\0\0\x74\xf8\x06\xc3\0\0\x90\x90");
  assert_listing((ws_listing_request_t){.isa = WS_ISA_X86_64, .code = code, .offset = 0x100},
                 "mov eax, dword ptr [rel 0x10c]\njz 0x100\n.byte 0x06\nret\n"
                 ".byte 0x00, 0x00\n.byte 0x90, 0x90\n");
}

// Encoded by llvm-mc. The constant reads as two returns.
TEST(lists_aarch64_around_an_island_and_a_word_that_is_no_instruction) {
  static const uint32_t words[] = {0x5c0000a0, 0x97ffff00, 0x14000005, 0x0000c11f, 0x00000000,
                                   0xd65f03c0, 0xd65f03c0, 0xffffffff, 0x371fff01, 0x00000001};
  ws_bytes_t code = {(const uint8_t *)words, sizeof words - 3};
  assert_listing((ws_listing_request_t){.isa = WS_ISA_AARCH64, .code = code, .offset = 0x100},
                 "ldr d0, 0x114\nbl -0x2fc\nb 0x11c\nudf #0xc11f\n.byte 0x00, 0x00, 0x00, 0x00\n"
                 ".byte 0xc0, 0x03, 0x5f, 0xd6, 0xc0, 0x03, 0x5f, 0xd6\n"
                 ".inst 0xffffffff\ntbnz w1, #3, 0x100\n.byte 0x01\n");
}

// mov ecx, 0; cmp eax, ecx; cmovb ecx, eax; lea; movsxd; add; jmp. What follows the one entry is
// no branch's target, like a landing pad, and reads as an entry too.
TEST(ends_a_jump_table_at_its_bound) {
  ws_bytes_t code = BYTES(
      "\xb9\0\0\0\0\x39\xc8\x0f\x42\xc8\x48\x8d\x15\x09\0\0\0\x48\x63\x0c\x8a\x48\x01\xca\xff\xe2"
      "\x09\0\0\0\x05\0\0\0\0\xc3");
  assert_listing((ws_listing_request_t){.isa = WS_ISA_X86_64, .code = code},
                 "mov ecx, 0x0\ncmp eax, ecx\ncmovb ecx, eax\nlea rdx, [rel 0x1a]\n"
                 "movsxd rcx, dword ptr [rdx+rcx*4]\nadd rdx, rcx\njmp rdx\n"
                 ".long 0x23 - 0x1a\nadd eax, 0x0\nret\n");
}

// Whether it was listed. If so, the lines must cover the code.
static bool try_listing(ws_isa_t isa, ws_bytes_t code) {
  ws_listing_t listing;
  ws_status_t status = ws_listing_make(&(ws_listing_request_t){.isa = isa, .code = code}, &listing);
  if (status) {
    assert_error(status, "offset 0x");
    return false;
  }
  size_t next = 0;
  for (size_t i = 0; i < listing.lines.count; i++) {
    assert_int_equal(listing.lines.items[i].offset, next);
    assert_true(listing.lines.items[i].size > 0);
    next += listing.lines.items[i].size;
  }
  assert_int_equal(next, code.size);
  ws_listing_release(&listing);
  return true;
}

// Reads a copy of exactly this size, so that a sanitizer sees any byte read beyond it.
static bool try_module(const void *data, size_t size) {
  uint8_t *copy = malloc(size);
  assert_non_null(copy);
  memcpy(copy, data, size);
  ws_module_t module;
  ws_status_t status = ws_module_read((ws_bytes_t){copy, size}, &module);
  bool is_whole = !status;
  wasmscope_status_destroy(status);
  for (size_t i = 0; is_whole && i < module.bodies.count; i++) {
    ws_body_t body = module.bodies.items[i];
    is_whole = try_listing(WS_ISA_WASM, (ws_bytes_t){copy + body.offset, body.size});
  }
  ws_module_release(&module);
  free(copy);
  return is_whole;
}

TEST(refuses_a_module_cut_anywhere_but_between_optional_sections) {
  size_t accepted = 0;
  for (size_t size = 1; size < sizeof sample - 1; size++) accepted += try_module(sample, size);
  assert_int_equal(accepted, 4);  // After the header, the types, the imports and the code.
}

static uint32_t next_random(uint32_t *inout_state) {
  *inout_state = *inout_state * 1664525 + 1013904223;
  return *inout_state >> 16;
}

TEST(survives_mutated_modules) {
  enum { ROUNDS = 100000 };
  uint32_t seed = 1;
  size_t accepted = 0;
  for (size_t round = 0; round < ROUNDS; round++) {
    uint8_t bytes[sizeof sample - 1];
    memcpy(bytes, sample, sizeof bytes);
    for (size_t i = 0; i <= round % 4; i++) {
      size_t position = next_random(&seed) % sizeof bytes;
      bytes[position] = (uint8_t)next_random(&seed);
    }
    accepted += try_module(bytes, sizeof bytes);
  }
  assert_in_range(accepted, 1, ROUNDS / 2);
}

TEST(lists_any_bytes_as_machine_code) {
  uint32_t seed = 1;
  uint8_t bytes[200];
  for (size_t round = 0; round < 1000; round++) {
    // Many zeros make near displacements, and so marks.
    for (size_t i = 0; i < sizeof bytes; i++) {
      bytes[i] = next_random(&seed) % 3 ? (uint8_t)next_random(&seed) : 0;
    }
    assert_true(try_listing(WS_ISA_X86_64, (ws_bytes_t){bytes, round % sizeof bytes}));
    assert_true(try_listing(WS_ISA_AARCH64, (ws_bytes_t){bytes, round % sizeof bytes}));
  }
}

TEST(lists_deep_nesting_and_long_tables_in_linear_space) {
  enum { COUNT = 300000 };
  ws_writer_t body = {0};
  ws_write_byte(&body, 0);
  for (size_t i = 0; i < COUNT; i++) ws_write_bytes(&body, BYTES("\x02\x40"));
  ws_write_byte(&body, WS_OP_BR_TABLE);
  ws_write_uleb(&body, COUNT);
  for (size_t i = 0; i <= COUNT; i++) ws_write_uleb(&body, i);
  for (size_t i = 0; i <= COUNT; i++) ws_write_byte(&body, WS_OP_END);
  ws_listing_request_t request = {.isa = WS_ISA_WASM, .code = ws_writer_bytes(&body)};
  ws_listing_t listing;
  assert_ok(ws_listing_make(&request, &listing));
  assert_int_equal(listing.lines.items[COUNT + 1].depth, COUNT);
  size_t text_size = 0;
  for (size_t i = 0; i < listing.lines.count; i++) text_size += strlen(listing.lines.items[i].text);
  assert_true(text_size < 4 * body.size);
  ws_listing_release(&listing);
  ws_writer_release(&body);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(reads_every_index_space),
      cmocka_unit_test(finds_things),
      cmocka_unit_test(says_what_is_wrong_with_a_module),
      cmocka_unit_test(says_what_is_wrong_with_a_body),
      cmocka_unit_test(lists_locals_depths_and_names),
      cmocka_unit_test(accepts_padded_integers),
      cmocka_unit_test(lists_machine_code),
      cmocka_unit_test(lists_aarch64_around_an_island_and_a_word_that_is_no_instruction),
      cmocka_unit_test(ends_a_jump_table_at_its_bound),
      cmocka_unit_test(refuses_a_module_cut_anywhere_but_between_optional_sections),
      cmocka_unit_test(survives_mutated_modules),
      cmocka_unit_test(lists_any_bytes_as_machine_code),
      cmocka_unit_test(lists_deep_nesting_and_long_tables_in_linear_space),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
