#include "symbols/dwarf/lines.h"

#include <dwarf.h>

typedef struct sequence_t {
  ws_code_range_t range;
  size_t first_row;
  size_t end_row;
} sequence_t;

// The state of the sequence being read.
typedef struct registers_t {
  uint64_t address;
  uint64_t file;
  uint32_t line;
  uint32_t column;
  size_t first_row;
  uint64_t first_address;
  uint64_t last_address;
  bool backwards;
  bool is_moved;  // Binaryen sets the address of every row, and compilers only that of the first.
} registers_t;

typedef struct machine_t {
  const ws_dwarf_image_t *image;
  const ws_line_header_t *header;
  ws_reader_t reader;
  registers_t now;
  ws_source_rows_t rows;  // Each offset counts from the first address of its sequence.
  WS_VECTOR(sequence_t) sequences;
  ws_source_rows_t *dropped;
  ws_column_rows_t *columns;  // If it is set, it gets the rows instead.
} machine_t;

static void start_sequence(machine_t *machine) {
  machine->now = (registers_t){.file = 1, .line = 1, .first_row = machine->rows.count};
}

static ws_status_t add_row(machine_t *machine) {
  registers_t *now = &machine->now;
  if (now->file >= machine->header->files.count) ws_reader_fail(&machine->reader, "unknown file");
  if (machine->columns) {
    ws_column_row_t row = {(uint32_t)now->file, {now->line, now->column}};
    return now->line ? WS_PUSH(machine->columns, row) : WS_OK;
  }
  now->backwards |= now->address < now->last_address;
  now->last_address = now->address;
  if (machine->rows.count == now->first_row) {
    now->first_address = now->address;
  } else {
    const ws_source_row_t *last = &machine->rows.items[machine->rows.count - 1];
    if (last->file == now->file && last->line == now->line && !now->is_moved) return WS_OK;
  }
  uint32_t distance = (uint32_t)(now->address - now->first_address);
  return WS_PUSH(&machine->rows,
                 (ws_source_row_t){distance, (uint32_t)now->file, now->line, false});
}

static ws_status_t keep_dropped(machine_t *machine) {
  const registers_t *now = &machine->now;
  for (size_t i = now->first_row; i < machine->rows.count; i++) {
    WS_TRY(WS_PUSH(machine->dropped, machine->rows.items[i]));
  }
  uint32_t size = (uint32_t)(now->address - now->first_address);
  return WS_PUSH(machine->dropped, (ws_source_row_t){size, WS_NONE, 0, false});
}

static ws_status_t end_sequence(machine_t *machine) {
  const registers_t *now = &machine->now;
  sequence_t sequence = {.first_row = now->first_row, .end_row = machine->rows.count};
  if (!now->backwards && now->address >= now->last_address &&
      ws_dwarf_place(machine->image, now->first_address, now->address, &sequence.range) ==
          WS_RANGE_PLACED) {
    // The range starts later than the rows if they include the body's size field.
    sequence.range.start = sequence.range.end - (uint32_t)(now->address - now->first_address);
    for (size_t i = sequence.first_row; i < sequence.end_row; i++) {
      machine->rows.items[i].is_moved = now->is_moved;
    }
    WS_TRY(WS_PUSH(&machine->sequences, sequence));
  } else {
    if (ws_is_tombstone(now->first_address)) WS_TRY(keep_dropped(machine));
    machine->rows.count = now->first_row;
  }
  start_sequence(machine);
  return WS_OK;
}

static ws_status_t run_extended(machine_t *machine) {
  ws_reader_t *reader = &machine->reader;
  ws_reader_t part = ws_read_part(reader, ws_read_u64(reader), reader->what);
  uint8_t opcode = ws_read_byte(&part);
  if (opcode == DW_LNE_end_sequence && !machine->columns) return end_sequence(machine);
  if (opcode == DW_LNE_end_sequence) start_sequence(machine);
  if (opcode != DW_LNE_set_address) return WS_OK;
  size_t size = ws_reader_remaining(&part);
  if (size == 4 || size == 8) {
    machine->now.address = ws_read_fixed(&part, size);
    machine->now.is_moved |= machine->rows.count > machine->now.first_row;
  } else {
    ws_reader_fail(reader, "address of an unknown size");
  }
  return WS_OK;
}

static ws_status_t run_opcode(machine_t *machine, uint8_t opcode) {
  const ws_line_header_t *header = machine->header;
  ws_reader_t *reader = &machine->reader;
  registers_t *now = &machine->now;
  uint64_t step = header->address_step;
  if (opcode >= header->opcode_base) {
    int special = opcode - header->opcode_base;
    now->address += step * (uint64_t)(special / header->line_range);
    now->line += (uint32_t)(header->line_base + special % header->line_range);
    return add_row(machine);
  }
  switch (opcode) {
    case 0:
      return run_extended(machine);
    case DW_LNS_copy:
      return add_row(machine);
    case DW_LNS_advance_pc:
      now->address += step * ws_read_u64(reader);
      break;
    case DW_LNS_advance_line:
      now->line += (uint32_t)ws_read_sleb(reader, 64);
      break;
    case DW_LNS_set_file:
      now->file = ws_read_u64(reader);
      break;
    case DW_LNS_set_column: {
      uint64_t column = ws_read_u64(reader);
      now->column = column <= UINT16_MAX ? (uint32_t)column : 0;
      break;
    }
    case DW_LNS_fixed_advance_pc:
      now->address += ws_read_fixed(reader, 2);
      break;
    case DW_LNS_const_add_pc:
      now->address += step * (uint64_t)((UINT8_MAX - header->opcode_base) / header->line_range);
      break;
    default:
      for (uint8_t i = header->operand_counts.data[opcode - 1]; i > 0; i--) ws_read_u64(reader);
  }
  return WS_OK;
}

static int compare_sequences(const void *left, const void *right) {
  const sequence_t *a = left, *b = right;
  int order = WS_COMPARE(a->range.start, b->range.start);
  return order ? order : WS_COMPARE(a->first_row, b->first_row);
}

// Of sequences that overlap, the first is kept.
static ws_status_t join_sequences(machine_t *machine, ws_source_rows_t *rows) {
  WS_SORT(&machine->sequences, compare_sequences);
  WS_TRY(WS_RESERVE(rows, machine->rows.count + machine->sequences.count));
  uint32_t end = 0;
  for (size_t i = 0; i < machine->sequences.count; i++) {
    const sequence_t *sequence = &machine->sequences.items[i];
    if (sequence->range.start < end) continue;
    for (size_t at = sequence->first_row; at < sequence->end_row; at++) {
      ws_source_row_t row = machine->rows.items[at];
      row.offset += sequence->range.start;
      WS_TRY(WS_PUSH(rows, row));
    }
    end = sequence->range.end;
    WS_TRY(WS_PUSH(rows, (ws_source_row_t){end, WS_NONE, 0, false}));
  }
  return WS_OK;
}

static ws_status_t run_program(machine_t *machine) {
  ws_reader_t *reader = &machine->reader;
  start_sequence(machine);
  while (ws_reader_remaining(reader)) WS_TRY(run_opcode(machine, ws_read_byte(reader)));
  if (machine->rows.count > machine->now.first_row) ws_reader_fail(reader, "unfinished sequence");
  return ws_reader_status(reader);
}

ws_status_t ws_line_program_run(const ws_dwarf_image_t *image, const ws_line_header_t *header,
                                ws_source_rows_t *inout_rows, ws_source_rows_t *inout_dropped) {
  machine_t machine = {
      .image = image, .header = header, .reader = header->program, .dropped = inout_dropped};
  ws_status_t status = run_program(&machine);
  if (!status) status = join_sequences(&machine, inout_rows);
  WS_RELEASE(&machine.rows);
  WS_RELEASE(&machine.sequences);
  return status;
}

ws_status_t ws_line_program_columns(const ws_dwarf_image_t *image, const ws_line_header_t *header,
                                    ws_column_rows_t *inout_rows) {
  machine_t machine = {
      .image = image, .header = header, .reader = header->program, .columns = inout_rows};
  return run_program(&machine);
}
