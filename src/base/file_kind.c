#include "base/file_kind.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/reader.h"

enum { LOOKED_AT = 4096, TAR_MARK_OFFSET = 257 };

typedef struct kind_t {
  ws_bytes_t mark;
  const char *description;
} kind_t;

#define MARK(text) \
  { (const uint8_t *)(text), sizeof(text) - 1 }
#define EXPAND_IT "; only gzip is expanded, so decompress it first"

static const kind_t by_start[] = {
    {MARK("\x1f\x8b"), "gzip data; decompress it first"},
    {MARK("\x28\xb5\x2f\xfd"), "Zstandard data" EXPAND_IT},
    {MARK("\xfd\x37zXZ\0"), "xz data" EXPAND_IT},
    {MARK("BZh"), "bzip2 data" EXPAND_IT},
    {MARK("\x04\x22\x4d\x18"), "LZ4 data" EXPAND_IT},
    {MARK("PK\3\4"), "a zip archive; unpack it first"},
    {MARK("!<arch>\n"), "an archive of object files"},
    {MARK("\177ELF"), "native or precompiled code (ELF)"},
    {MARK("BC\xc0\xde"), "LLVM bitcode"},
    {MARK("\0asm"), "WebAssembly"},
    {MARK("PERFILE2"), "a recording of perf; `wasmscope record` records the same command"},
    {MARK("DTiJ"), "a jitdump file, for `perf inject`"},
    {MARK("\x89PNG"), "an image"},
    {MARK("\xff\xfe"), "UTF-16 text, as PowerShell's > writes; save it as UTF-8"},
    {MARK("\xfe\xff"), "UTF-16 text; save it as UTF-8"},
    {MARK("version https://git-lfs"), "a pointer of Git LFS; `git lfs pull` fetches the file"},
    {MARK("v8-version,"), "the log of `node --prof`; use `node --cpu-prof` or `wasmscope node`"},
    {MARK("# callgrind format"), "a Callgrind profile"},
};

// The first that a file has decides.
static const kind_t by_json_key[] = {
    {MARK("\"node_fields\""), "a heap snapshot of V8"},
    {MARK("\"selfSize\""), "a heap profile of V8"},
    {MARK("speedscope.app"), "a profile for speedscope"},
    {MARK("\"preprocessedProfileVersion\""), "a profile for Firefox Profiler"},
    {MARK("\"stackwalk\""), "a profile for Firefox Profiler"},
    {MARK("\"scriptId\""), "JSON from V8's inspector"},
    {MARK("\"mappings\""), "a source map"},
    {MARK("\"sources\""), "a source map"},
};

static bool is_text(ws_bytes_t bytes) {
  for (size_t i = 0; i < bytes.size; i++) {
    if (bytes.data[i] < ' ' && !isspace(bytes.data[i]) && bytes.data[i] != '\x1b') return false;
  }
  return true;
}

static const char *describe_text(ws_bytes_t text) {
  text = ws_without_byte_order_mark(text);
  size_t at = 0;
  while (at < text.size && isspace(text.data[at])) at++;
  if (at == text.size) return "blank";
  if (text.data[at] == '<') return "HTML or XML, such as a report or a server's error page";
  if (text.data[at] != '{' && text.data[at] != '[') return "text";
  for (size_t i = 0; i < WS_COUNT_OF(by_json_key); i++) {
    ws_bytes_t key = by_json_key[i].mark;
    if (memmem(text.data, text.size, key.data, key.size)) return by_json_key[i].description;
  }
  return "JSON of another kind";
}

// Protocol buffers have no mark. These two have only numbers and sized fields, with one-byte tags.
static bool may_be_protobuf(ws_bytes_t bytes) {
  enum { LEAST_FIELDS = 3, FIRST_TAG = 8, KIND_MASK = 7, SIZED = 2 };
  ws_reader_t reader = ws_reader_of(bytes, 0, NULL);
  size_t count = 0;
  for (; ws_reader_remaining(&reader); count++) {
    uint8_t tag = ws_read_byte(&reader), kind = tag & KIND_MASK;
    if (tag < FIRST_TAG || tag > INT8_MAX || (kind != 0 && kind != SIZED)) return false;
    uint64_t value = ws_read_u64(&reader);
    if (kind == SIZED) ws_read_bytes(&reader, value);
  }
  return count >= LEAST_FIELDS;
}

static const char *describe_binary(ws_bytes_t bytes) {
  static const ws_bytes_t tar = MARK("ustar");
  if (bytes.size >= TAR_MARK_OFFSET + tar.size &&
      memcmp(bytes.data + TAR_MARK_OFFSET, tar.data, tar.size) == 0) {
    return "a tar archive; unpack it first";
  }
  if (!may_be_protobuf(bytes)) return "binary data of an unknown kind";
  return "binary data, perhaps a pprof profile or a Perfetto trace; Chrome's Performance panel "
         "saves traces as JSON";
}

const char *ws_describe_file(ws_bytes_t start) {
  if (start.size == 0) return "empty";
  if (start.size > LOOKED_AT) start.size = LOOKED_AT;
  for (size_t i = 0; i < WS_COUNT_OF(by_start); i++) {
    if (ws_bytes_start_with(start, by_start[i].mark)) return by_start[i].description;
  }
  return is_text(start) ? describe_text(start) : describe_binary(start);
}

const char *ws_describe_file_by_name(const char *path) {
  return fnmatch("*.br", path, 0) == 0 ? "named as Brotli data" EXPAND_IT : NULL;
}
