// A module's DWARF sections, opened with libdw, and what all their readers share.
#ifndef WS_SYMBOLS_DWARF_IMAGE_H
#define WS_SYMBOLS_DWARF_IMAGE_H

#include <elfutils/libdw.h>

#include "base/reader.h"
#include "base/writer.h"
#include "wasm/module.h"

// What the indices in a split unit lead to, in its own file and in its skeleton's. libdw would open
// files itself to find these, and knows no packages.
typedef struct ws_split_tables_t {
  uint16_t version;
  uint8_t address_size;
  uint8_t offset_size;
  uint64_t base_address;
  ws_bytes_t strings;
  // Each of these starts after its header.
  ws_bytes_t string_offsets;
  ws_bytes_t addresses;
  ws_bytes_t range_lists;
} ws_split_tables_t;

enum { WS_DWARF_SECTION_COUNT = 8 };  // That libdw is given.

typedef struct ws_dwarf_image_t {
  const ws_module_t *code;   // Whose functions are described.
  const ws_module_t *debug;  // Holds the sections; often the same module.
  ws_writer_t bytes;
  ws_bytes_t borrowed[WS_DWARF_SECTION_COUNT];  // The sections that `bytes` has no copy of.
  Elf *elf;
  Dwarf *dwarf;
  ws_reader_t abbreviations;
  size_t info_offset;  // In its file.
  uint64_t steps_left;
  // Only in the image of one split unit.
  struct ws_dwarf_image_t *skeletons;  // Whose steps it spends.
  const char *path;                    // For errors; may be NULL.
  ws_split_tables_t tables;
} ws_dwarf_image_t;

// Offsets in the module; `end` is not included.
typedef struct ws_code_range_t {
  uint32_t start;
  uint32_t end;
  uint32_t first_function;
  uint32_t last_function;
} ws_code_range_t;

typedef enum ws_range_fit_t {
  WS_RANGE_REMOVED,     // Empty, or marked as code that the linker dropped.
  WS_RANGE_IMPOSSIBLE,  // It cannot be meant for this code.
  WS_RANGE_PLACED,      // Within one function, or up to the end of a later one.
} ws_range_fit_t;

// `debug` must have a .debug_info section. The caller closes the image also on failure.
WS_MUST_USE ws_status_t ws_dwarf_image_open(const ws_module_t *code, const ws_module_t *debug,
                                            ws_dwarf_image_t *out_image);
// The same for one split unit, whose `info` lies in `file`. The caller fills in the tables.
WS_MUST_USE ws_status_t ws_dwarf_image_open_split(ws_dwarf_image_t *skeletons, ws_bytes_t file,
                                                  ws_bytes_t info, ws_bytes_t abbreviations,
                                                  ws_dwarf_image_t *out_image);
// Another view of an image that is not split, for another thread. `image` must outlive it.
WS_MUST_USE ws_status_t ws_dwarf_image_open_again(const ws_dwarf_image_t *image,
                                                  ws_dwarf_image_t *out_image);
void ws_dwarf_image_close(ws_dwarf_image_t *image);

// Linkers give dropped code the address 0, all ones, or all ones less one, in 32 or 64 bits.
static inline bool ws_is_tombstone(uint64_t address) {
  return address == 0 || address >= UINT32_MAX - 1;
}

// The one place where DWARF addresses become offsets. Fills `out_range` if it is placed.
ws_range_fit_t ws_dwarf_place(const ws_dwarf_image_t *image, uint64_t low, uint64_t high,
                              ws_code_range_t *out_range);

bool ws_dwarf_starts_function(const ws_dwarf_image_t *image, uint64_t offset);
// Whether a placed range starts and ends as functions do.
bool ws_dwarf_is_whole(const ws_dwarf_image_t *image, ws_code_range_t range);

// Entries can share lists and overlap, so a small file could ask for quadratic work. All such work
// is counted, and this fails once it is out of proportion to the size of the files.
WS_MUST_USE ws_status_t ws_dwarf_spend(ws_dwarf_image_t *image, uint64_t steps);

// A step for each byte of text that is about to be copied.
WS_MUST_USE ws_status_t ws_dwarf_spend_on_text(ws_dwarf_image_t *image, const char *text);

// Lets the work grow with a further file.
void ws_dwarf_allow_for(ws_dwarf_image_t *image, size_t file_size);

// Must come before libdw reads a unit whose table is at `offset`.
WS_MUST_USE ws_status_t ws_dwarf_check_abbreviations(ws_dwarf_image_t *image, uint64_t offset);

// An error at `offset` in .debug_info, which it names by its place in the file. Without `cause`,
// it is libdw's last.
WS_ERROR_RESULT ws_status_t ws_dwarf_error(const ws_dwarf_image_t *image, uint64_t offset,
                                           const char *cause);

#endif
