// What a file is, for the message that refuses it.
#ifndef WS_BASE_FILE_KIND_H
#define WS_BASE_FILE_KIND_H

#include "base/bytes.h"

// Words that follow "it is", going by the first few kilobytes: "a zip archive; unpack it first".
const char *ws_describe_file(ws_bytes_t start);

// The same by the name, for compressed data that has no mark; or else NULL.
const char *ws_describe_file_by_name(const char *path);

#endif
