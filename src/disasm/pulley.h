// The bytecode of Pulley, Wasmtime's interpreter.
//
// To check the tables against a new release of the crate pulley-interpreter:
// 1. Compare `for_each_op` and `for_each_extended_op` in its src/lib.rs with 52.0.1's. An opcode's
//    number is its position, so only new extended opcodes at the end leave the others as they are;
//    a new primary one moves the escape byte.
// 2. Compare regs.rs and decode.rs for operands, disas.rs for their text and profile.rs for the
//    file.
// 3. Make the fixtures again as tests/fixtures/pulley/README.md says, run
//    tests/interop/pulley.test.mjs, and update WS_PULLEY_VERSIONS.
#ifndef WS_DISASM_PULLEY_H
#define WS_DISASM_PULLEY_H

#include "base/isa.h"
#include "base/reader.h"
#include "base/writer.h"

// The releases whose opcodes the tables have.
#define WS_PULLEY_VERSIONS "Wasmtime 40 to 52"

// Reads one instruction, with its jump table if it has one, or fails the reader. Unless `text` is
// NULL, appends it as Wasmtime's disassembler spells it; targets count as the reader's offsets do.
// `isa` is one of Pulley's two. True if the other gives this opcode's number another meaning.
bool ws_read_pulley_instruction(ws_reader_t *reader, ws_isa_t isa, ws_writer_t *text);

#endif
