#include <inttypes.h>

#include "output/text/annotate/excerpt.h"

enum { INDENT = 4, DEEPEST_BLOCK = 12, WIDEST_INSTRUCTION = 100 };
// Bytecode that saves all registers must fit.
enum { WIDEST_NATIVE_INSTRUCTION = 120 };

typedef struct printer_t {
  const ws_subject_t *subject;
  const ws_excerpt_t *excerpt;
  ws_page_t *page;
  ws_span_t offsets;
  uint64_t hottest_wasm;
  // Of the stretch that is being printed.
  uint32_t base_depth;
  const ws_position_t *explained_call;
} printer_t;

static const char no_wasm[] = "[no wasm instruction]";

static const ws_position_t *inlined_call(const ws_position_t *position) {
  return position ? position->inlined_at : NULL;
}

static bool look_alike(const ws_position_t *a, const ws_position_t *b) {
  return a == b || (!ws_has_line(a) && !ws_has_line(b) && inlined_call(a) == inlined_call(b));
}

// Code that is only context gets the function's name, without the chain of calls.
static void print_inlining(printer_t *printer, const ws_position_t *position, bool with_chain) {
  ws_page_t *page = printer->page;
  ws_page_style(page, WS_DIM);
  ws_page_pad_to(page, printer->subject->column);
  ws_page_short_name(page, ws_innermost_name(printer->subject->function, position),
                     strlen(", inlined"));
  ws_page_format(page, ", inlined");
  with_chain &= position->inlined_at != printer->explained_call;
  if (with_chain) printer->explained_call = position->inlined_at;
  ws_print_inline_chain(printer->subject, with_chain ? position->inlined_at : NULL);
}

static ws_status_t print_position(printer_t *printer, const ws_listed_t *instruction,
                                  const ws_position_t *previous_call) {
  const ws_subject_t *subject = printer->subject;
  const ws_position_t *position = instruction->position;
  const ws_position_t *call = inlined_call(position);
  ws_page_t *page = printer->page;
  const ws_row_t *row = ws_find_line(subject->lines, subject->function, position);
  bool matters = (row && row->inclusive) || instruction->values.self || instruction->values.calls ||
                 subject->shows_all;
  if (call && (call != previous_call || (matters && call != printer->explained_call))) {
    print_inlining(printer, position, matters);
  }
  ws_print_values(subject, ws_values_of(printer->subject, row), subject->hottest_line);
  if (call) ws_page_format(page, "| ");
  ws_print_place(subject->view, position ? position->file : NULL, position ? position->line : 0);
  ws_page_format(page, "  ");
  if (position) WS_TRY(ws_print_statement(subject->view, position->file, position->line));
  ws_page_end_line(page);
  return WS_OK;
}

static void print_wasm(const printer_t *printer, const ws_listing_line_t *line,
                       const ws_listed_t *figures) {
  ws_page_t *page = printer->page;
  ws_print_values(printer->subject, figures->values, printer->hottest_wasm);
  if (line) {
    if (printer->subject->levels.source) ws_page_pad_to(page, page->column + INDENT);
    uint32_t depth = printer->subject->levels.native ? 0 : line->depth - printer->base_depth;
    ws_page_format(page, "0x%06" PRIx32 "  %*s", line->offset,
                   depth < DEEPEST_BLOCK ? (int)depth : DEEPEST_BLOCK, "");
  }
  size_t column = page->column;
  ws_page_code(page, line ? line->text : no_wasm, WIDEST_INSTRUCTION);
  ws_print_arms(printer->subject, figures->opcode, figures->arms, column + 2);
  ws_page_end_line(page);
}

static void print_native(const printer_t *printer, const ws_listed_t *instruction) {
  ws_levels_t levels = printer->subject->levels;
  ws_page_t *page = printer->page;
  ws_print_values(printer->subject, instruction->values, printer->excerpt->hottest);
  ws_page_format(page, "%*s+0x%04" PRIx32 "  ", INDENT * (levels.source + levels.wasm), "",
                 instruction->line->offset);
  ws_page_code(page, instruction->line->text, WIDEST_NATIVE_INSTRUCTION);
  ws_page_end_line(page);
}

// `previous` is NULL at the start of a stretch.
static ws_status_t print_instruction(printer_t *printer, const ws_listed_t *instruction,
                                     const ws_listed_t *previous) {
  ws_levels_t levels = printer->subject->levels;
  const ws_position_t *position = instruction->position;
  if (levels.wasm && previous && previous->wasm_offset == WS_NONE &&
      instruction->wasm_offset != WS_NONE)
    previous = NULL;
  bool has_origin = !levels.wasm || instruction->wasm_offset != WS_NONE;
  if (levels.source && has_origin && (!previous || !look_alike(previous->position, position))) {
    WS_TRY(
        print_position(printer, instruction, previous ? inlined_call(previous->position) : NULL));
  }
  if (!levels.native) {
    print_wasm(printer, instruction->line, instruction);
    return WS_OK;
  }
  if (levels.wasm && (!previous || previous->wasm_offset != instruction->wasm_offset)) {
    const ws_listing_line_t *line =
        ws_listing_line_at(&printer->excerpt->wasm, instruction->wasm_offset);
    const ws_row_t *row = line ? ws_find_offset(printer->offsets, instruction->wasm_offset) : NULL;
    print_wasm(printer, line, &(ws_listed_t){.values = ws_offset_values(printer->subject, row)});
  }
  print_native(printer, instruction);
  return WS_OK;
}

static ws_status_t print_stretch(printer_t *printer, const ws_listed_t *first, size_t count) {
  ws_fold_t fold = {0};
  printer->base_depth = UINT32_MAX;
  printer->explained_call = NULL;
  for (size_t i = 0; i < count; i++) {
    ws_fold_add(&fold, first[i].values);
    if (first[i].line->depth < printer->base_depth) printer->base_depth = first[i].line->depth;
  }
  if (!first->is_shown) {
    ws_print_fold(printer->subject, fold, "instruction");
    return WS_OK;
  }
  for (size_t i = 0; i < count; i++) {
    WS_TRY(print_instruction(printer, &first[i], i ? &first[i - 1] : NULL));
  }
  return WS_OK;
}

static ws_status_t print_excerpt(const ws_subject_t *subject, const ws_excerpt_t *excerpt) {
  printer_t printer = {.subject = subject,
                       .excerpt = excerpt,
                       .page = &subject->view->page,
                       .offsets = ws_rows_of_function(&subject->heat->offsets, subject->id)};
  if (!subject->levels.native) printer.hottest_wasm = excerpt->hottest;
  for (size_t i = 0; i < printer.offsets.count; i++) {
    const ws_row_t *row = &printer.offsets.rows[i];
    if (row->group.offset == WS_NONE) continue;
    if (row->self > printer.hottest_wasm) printer.hottest_wasm = row->self;
  }
  const ws_native_code_t *body =
      subject->levels.native ? &subject->view->profile->bodies.items[subject->body] : NULL;
  ws_print_columns(subject, body ? ws_native_code_name(body->isa) : "wasm code");
  if (body && body->label) ws_page_format(printer.page, " (%s)", body->label);
  if (excerpt->raised_threshold > 0) {
    ws_page_style(printer.page, WS_PLAIN);
    ws_page_format(printer.page, ", folded under %g%% for length; see --threshold",
                   excerpt->raised_threshold);
  }
  ws_page_end_line(printer.page);
  const ws_listed_t *all = excerpt->instructions.items;
  for (size_t start = 0, end = 0; start < excerpt->instructions.count; start = end) {
    while (end < excerpt->instructions.count && all[end].is_shown == all[start].is_shown) end++;
    WS_TRY(print_stretch(&printer, &all[start], end - start));
  }
  if (excerpt->unplaced.self || excerpt->unplaced.calls) {
    ws_print_values(subject, excerpt->unplaced, UINT64_MAX);
    ws_page_style(printer.page, WS_DIM);
    if (subject->levels.native) {
      ws_page_format(printer.page, "[no machine instruction]");
    } else {
      ws_page_format(printer.page, "%s%s", no_wasm,
                     subject->function->first_body != WS_NONE ? " see --view native" : "");
    }
    ws_page_end_line(printer.page);
  }
  return WS_OK;
}

static ws_status_t print_listing(const ws_subject_t *subject) {
  ws_excerpt_t excerpt;
  ws_status_t status = ws_excerpt_make(subject, &excerpt);
  status = ws_status_prefix(status, "the code of %s", subject->function->name);
  if (!status) status = print_excerpt(subject, &excerpt);
  ws_excerpt_release(&excerpt);
  return status;
}

// Machine code has a listing for each body that has a value, or else for the first.
ws_status_t ws_print_code(const ws_subject_t *subject) {
  if (!subject->levels.native) return print_listing(subject);
  ws_subject_t of_body = *subject;
  of_body.body = WS_NONE;
  ws_span_t rows = ws_rows_of_function(&subject->heat->native_offsets, subject->id);
  for (const ws_row_t *row = rows.rows; row && row < rows.rows + rows.count; row++) {
    if (row->group.body == of_body.body || row->group.body == WS_NONE || !row->inclusive) continue;
    of_body.has_unplaced = of_body.body == WS_NONE;
    of_body.body = row->group.body;
    WS_TRY(print_listing(&of_body));
  }
  if (of_body.body != WS_NONE) return WS_OK;
  of_body.body = subject->function->first_body;
  of_body.has_unplaced = true;
  return print_listing(&of_body);
}
