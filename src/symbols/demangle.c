#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

enum {
  SYMBOL_LIMIT = 4096,
  TEXT_LIMIT = 16384,
  RUST_HASH_DIGITS = 16,
  FEWEST_CRATE_DIGITS = 10,  // A crate's hash has no leading zeros.
  FEW_SUBSTITUTIONS = 12,
  IN_FULL = DMGL_PARAMS | DMGL_ANSI,
};

typedef int demangler_t(const char *symbol, int options, demangle_callbackref, void *context);

typedef struct sink_t {
  ws_writer_t *text;
  jmp_buf too_long;
} sink_t;

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_ascii(const char *text, size_t size) {
  for (size_t i = 0; i < size; i++) {
    if ((uint8_t)text[i] >= 0x80) return false;
  }
  return true;
}

// Back-references let a short symbol stand for an exponential text, and the only way to stop
// libiberty is to jump out. It holds heap memory only while it prints a non-ASCII identifier.
static void receive(const char *piece, size_t size, void *context) {
  sink_t *sink = context;
  ws_write_bytes(sink->text, (ws_bytes_t){(const uint8_t *)piece, size});
  bool full = sink->text->size > TEXT_LIMIT || sink->text->failed;
  if (full && is_ascii(piece, size)) longjmp(sink->too_long, 1);
}

static bool run(demangler_t *demangler, const char *symbol, int options, ws_writer_t *text) {
  sink_t sink = {.text = text};
  text->size = 0;
  if (setjmp(sink.too_long)) return false;
  return demangler(symbol, options, receive, &sink) && text->size > 0;
}

static size_t count_substitutions(const char *symbol) {
  size_t count = 0;
  for (const char *at = symbol; (at = strchr(at, 'S')); at++) {
    count += at[1 + strspn(at + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '_';
  }
  return count;
}

// libiberty searches the whole operand of a pack expansion before it prints any of it, so the limit
// on text would come too late. A trial with plain operators in their place measures the operands.
static bool has_small_packs(const char *symbol, ws_writer_t *scratch) {
  bool has_packs = strstr(symbol, "Dp") || strstr(symbol, "sp") || strstr(symbol, "sZ");
  if (!has_packs || count_substitutions(symbol) <= FEW_SUBSTITUTIONS) return true;
  char trial[SYMBOL_LIMIT + 1];
  char *end = trial;
  for (const char *at = symbol; *at;) {
    bool is_type = at[0] == 'D' && at[1] == 'p';
    if (is_type || (at[0] == 's' && (at[1] == 'p' || at[1] == 'Z'))) {
      end = stpcpy(end, is_type ? "P" : "sz");
      at += 2;
    } else {
      *end++ = *at++;
    }
  }
  *end = '\0';
  return run(cplus_demangle_v3_callback, trial, IN_FULL, scratch);
}

// libiberty counts through a binder's lifetimes even where it prints nothing.
static bool has_small_binders(const char *symbol) {
  static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  for (const char *at = symbol + 1; (at = strchr(at, 'G')); at++) {
    size_t length = strspn(at + 1, digits);
    if (strchr("FD", at[-1]) && length > 2 && at[1 + length] == '_') return false;
  }
  return true;
}

// Where "::h0123456789abcdef" starts, if it ends the name or only a clone's suffix follows.
static const char *find_rust_hash(const char *name) {
  for (const char *at = name; (at = strstr(at, "::h")); at++) {
    if (strspn(at + 3, "0123456789abcdef") != RUST_HASH_DIGITS) continue;
    const char *rest = at + 3 + RUST_HASH_DIGITS;
    if (at > name && (!*rest || strchr(".[", *rest) || starts_with(rest, " (."))) return at;
  }
  return NULL;
}

// wasm-ld takes a legacy Rust symbol for C++, which leaves its escapes in. Mangling the path again
// lets the Rust demangler finish the job.
static bool finish_rust_name(const char *name, ws_writer_t *text) {
  const char *hash = find_rust_hash(name);
  if (!hash) return false;
  ws_writer_t symbol = {0};
  ws_write_format(&symbol, "_ZN");
  for (const char *at = name; at < hash;) {
    int length = (int)(strstr(at, "::") - at);
    ws_write_format(&symbol, "%d%.*s", length, length, at);
    at += length + 2;
  }
  ws_write_format(&symbol, "17h0123456789abcdefE");
  if (!run(rust_demangle_callback, ws_writer_text(&symbol), IN_FULL, text)) {
    text->size = 0;
    ws_write_bytes(text, (ws_bytes_t){(const uint8_t *)name, (size_t)(hash - name)});
  }
  text->failed |= symbol.failed;
  ws_writer_release(&symbol);
  return true;
}

// wasm-bindgen demangles names itself, but leaves "core[c5930c85a12de822]::", and numbers repeats.
static bool drop_crate_hashes(const char *name, ws_writer_t *text) {
  const char *rest = name;
  text->size = 0;
  for (const char *at = name; (at = strchr(at, '[')); at++) {
    size_t digits = strspn(at + 1, "0123456789abcdef");
    const char *end = at + 1 + digits;
    bool is_hash =
        digits >= FEWEST_CRATE_DIGITS && digits <= RUST_HASH_DIGITS && starts_with(end, "]::");
    if (!is_hash && !(rest != name && digits && strcmp(end, "]") == 0)) continue;
    ws_write_bytes(text, (ws_bytes_t){(const uint8_t *)rest, (size_t)(at - rest)});
    rest = end + 1;
  }
  if (rest != name) ws_write_bytes(text, ws_bytes_of(rest));
  return rest != name;
}

static bool demangle(const char *raw, int options, ws_writer_t *text) {
  if (strlen(raw) > SYMBOL_LIMIT) return false;
  // Emscripten exports a function with 64-bit parameters so, and a wrapper under its own name.
  if (starts_with(raw, "orig$_Z")) raw += strlen("orig$");
  if (starts_with(raw, "_R") && has_small_binders(raw) &&
      run(rust_demangle_callback, raw, options, text)) {
    return true;
  }
  if (!starts_with(raw, "_Z")) return finish_rust_name(raw, text) || drop_crate_hashes(raw, text);
  // Legacy Rust symbols are also valid C++, so Rust goes first. They have a hash of 17 letters.
  return (strstr(raw, "17h") && run(rust_demangle_callback, raw, options, text)) ||
         (has_small_packs(raw, text) && run(cplus_demangle_v3_callback, raw, options, text));
}

static ws_status_t intern(ws_strings_t *strings, const char *raw, int options,
                          const char **out_text) {
  ws_writer_t text = {0};
  ws_bytes_t readable = demangle(raw, options, &text) ? ws_writer_bytes(&text) : ws_bytes_of(raw);
  ws_status_t status = ws_writer_status(&text);
  if (!status) status = ws_strings_intern(strings, readable, out_text);
  ws_writer_release(&text);
  return status;
}

ws_status_t ws_demangle(ws_strings_t *strings, const char *raw, const char **out_text) {
  return intern(strings, raw, IN_FULL, out_text);
}

ws_status_t ws_demangle_briefly(ws_strings_t *strings, const char *raw, const char **out_text) {
  return intern(strings, raw, DMGL_ANSI, out_text);
}
