// Running a unit's line program. libdw can do that too, but it sorts all sequences into one list,
// in which the rows of removed code can no longer be told from those of the code now at their
// place.
#ifndef WS_SYMBOLS_DWARF_LINE_PROGRAM_H
#define WS_SYMBOLS_DWARF_LINE_PROGRAM_H

#include "symbols/dwarf/image.h"
#include "symbols/dwarf/line_header.h"
#include "symbols/source_rows.h"

// Fills the empty `inout_rows`, by rising offset, from the sequences that fit the code.
// `inout_dropped` gets the sequences of dropped code, one after another. Each ends in a row without
// a file, whose offset is the size of the code.
WS_MUST_USE ws_status_t ws_line_program_run(const ws_dwarf_image_t *image,
                                            const ws_line_header_t *header,
                                            ws_source_rows_t *inout_rows,
                                            ws_source_rows_t *inout_dropped);

#endif
