// Addresses in the memory that a component gains. The scratch area of dump/ comes before them.
#ifndef WS_INSTRUMENT_COMPONENT_LAYOUT_H
#define WS_INSTRUMENT_COMPONENT_LAYOUT_H

enum {
  WS_GATHERER_COUNTS = 0xf000,       // A list of bytes.
  WS_GATHERER_DIRECTORIES = 0xf008,  // A list of preopened directories.
  WS_GATHERER_ERRNOS = 0xf010,       // A byte for each error code of wasi:filesystem.
  WS_GATHERER_RETURNED = 0xf100,     // What a function of WASI returned.
  WS_GATHERER_HEAP = 0xf200,
};

// The fields of a list.
enum { WS_LIST_ADDRESS = 0, WS_LIST_LENGTH = 4 };

#endif
