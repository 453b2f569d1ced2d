// The lines that head a view of a file's size.
#ifndef WS_OUTPUT_TEXT_SIZES_H
#define WS_OUTPUT_TEXT_SIZES_H

#include "output/text/page.h"

// The chosen metric must be of a file.
void ws_print_sizes(ws_page_t *page, const ws_profile_t *profile);

#endif
