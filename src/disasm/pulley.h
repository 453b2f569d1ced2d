// The bytecode of Pulley, Wasmtime's interpreter. docs/pulley.md says how to check a new release.
#ifndef WS_DISASM_PULLEY_H
#define WS_DISASM_PULLEY_H

#include "base/reader.h"
#include "base/writer.h"

// The releases whose opcodes the table has.
#define WS_PULLEY_VERSIONS "Wasmtime 40 to 48"

// Reads one instruction, with its jump table if it has one, or fails the reader. Unless `text` is
// NULL, appends it as Wasmtime's disassembler spells it; targets count as the reader's offsets do.
void ws_read_pulley_instruction(ws_reader_t *reader, ws_writer_t *text);

#endif
