#include "instrument/passes/heap/allocator/known.h"

#include <fnmatch.h>

enum { NAME_SIZE = 256 };

// Patterns are those of ksh. Optimisers remove parameters that are unused or constant, so a name
// can have several rows, but none in which it is unclear what is left.

// These take any of the prefixes below.
static const char *const c_rows[] = {
    "malloc(size)",
    "calloc(count,size)",
    "realloc(ptr,size)",
    "reallocarray(ptr,count,size)",
    "realloc_in_place(ptr,size)",
    "realloc_try(ptr,size)",
    "realloc_uninitialized(ptr,size)",
    "aligned_realloc(ptr,_,size)",
    "aligned_realloc_uninitialized(ptr,_,size)",
    "memalign(_,size)",
    "aligned_alloc(_,size)",
    "posix_memalign(out,_,size)",
    "valloc(size)",
    "pvalloc(size)",
    "free(ptr)",
    NULL,
};

static const struct {
  const char *text;
  ws_family_t family;
} prefixes[] = {
    {"dl", WS_FAMILY_C},         {"emscripten_builtin_", WS_FAMILY_C},
    {"__libc_", WS_FAMILY_C},    {"emmalloc_", WS_FAMILY_EMMALLOC},
    {"mi_", WS_FAMILY_MIMALLOC}, {"", WS_FAMILY_C},
};

#define RUST_DLMALLOC "*dlmalloc::dlmalloc::Dlmalloc<*>::"

static const char *const dlmalloc_rows[] = {
    "internal_memalign(_,size)",
    "internal_memalign(_,_,size)",
    RUST_DLMALLOC "malloc(size)",
    RUST_DLMALLOC "malloc(_,size)",
    RUST_DLMALLOC "memalign(_,size)",
    RUST_DLMALLOC "memalign(_,_,size)",
    RUST_DLMALLOC "realloc(_,ptr,size)",
    RUST_DLMALLOC "realloc(ptr,size)",
    RUST_DLMALLOC "free(ptr)",
    RUST_DLMALLOC "free(_,ptr)",
    NULL,
};

// `malloc` and `realloc` call these with a constant alignment.
static const char *const emmalloc_rows[] = {
    "emmalloc_memalign(size)",
    "emmalloc_aligned_realloc(ptr,size)",
    NULL,
};

static const char *const mimalloc_rows[] = {
    "mi_zalloc(size)",
    "mi_[mz]alloc_small(size)",
    "mi_mallocn(count,size)",
    "mi_[mz]alloc_aligned(size,_)",
    "mi_[mz]alloc_aligned_at(size,_,_)",
    "mi_calloc_aligned(count,size,_)",
    "mi_reallocf(ptr,size)",
    "mi_rezalloc(ptr,size)",
    "mi_expand(ptr,size)",
    "mi_reallocn(ptr,count,size)",
    "mi_recalloc(ptr,count,size)",
    "mi_realloc_aligned(ptr,size,_)",
    "mi_new(size)",
    "mi_new_nothrow(size)",
    "mi_new_aligned*(size,_)",
    "mi_new_n(count,size)",
    "mi_cfree(ptr)",
    "mi_free_size(ptr,_)",
    "mi_free_aligned(ptr,_)",
    "mi_free_size_aligned(ptr,_,_)",
    "mi_heap_[mz]alloc(_,size)",
    "mi_heap_malloc_small(_,size)",
    "mi_heap_calloc(_,count,size)",
    "mi_heap_realloc(_,ptr,size)",
    "mi_heap_[mz]alloc_aligned(_,size,_)",
    "mi_heap_[mz]alloc_aligned_at(_,size,_,_)",
    "mi_heap_alloc_new(_,size)",
    NULL,
};

static const char *const new_rows[] = {
    "operator new*(size)",
    "operator new*(size,_)",
    "operator new*(size,_,_)",
    "operator delete*(ptr)",
    "operator delete*(ptr,_)",
    "operator delete*(ptr,_,_)",
    NULL,
};

#define RUST_SHIM "?(__rustc::)__@(rust|rdl|rg)_"

static const char *const rust_rows[] = {
    RUST_SHIM "alloc(size,_)",         RUST_SHIM "alloc_zeroed(size,_)",
    RUST_SHIM "realloc(ptr,_,_,size)", RUST_SHIM "realloc(ptr,_,size)",
    RUST_SHIM "dealloc(ptr,_,_)",      RUST_SHIM "dealloc(ptr,_)",
    RUST_SHIM "dealloc(ptr)",          NULL,
};

// AssemblyScript's, and TinyGo's, whose `malloc` sees few of its blocks.
static const char *const collected_rows[] = {
    "runtime.alloc(size)",
    "runtime.alloc(size,_)",
    "runtime.alloc(size,_,_)",
    "~lib/rt/*/__new(size,_)",
    "~lib/rt/*/__alloc(size)",
    "~lib/rt/*/__realloc(_,size)",
    "~lib/rt/tlsf/allocateBlock(_,size)",
    NULL,
};

static const struct {
  const char *const *rows;
  ws_family_t family;
} tables[] = {
    {dlmalloc_rows, WS_FAMILY_C},        {emmalloc_rows, WS_FAMILY_EMMALLOC},
    {mimalloc_rows, WS_FAMILY_MIMALLOC}, {new_rows, WS_FAMILY_NEW},
    {rust_rows, WS_FAMILY_RUST},         {collected_rows, WS_FAMILY_COLLECTED},
};

// Whatever their parameters are. The first match counts.
static const struct {
  const char *pattern;
  ws_family_t family;
  ws_role_t role;
} others[] = {
    {"runtime.mallocgc", WS_FAMILY_COLLECTED, WS_ROLE_ALLOCATES_IN_GO},
    {"runtime.morestack*", WS_FAMILY_GO_STACK, WS_ROLE_NONE},
    {"wasm_pc_f_loop*", WS_FAMILY_WRAPPER, WS_ROLE_RESUMES},
    {"runtime.newobject", WS_FAMILY_WRAPPER, WS_ROLE_WRAPS},
    {"runtime.newarray", WS_FAMILY_WRAPPER, WS_ROLE_WRAPS},
    {"runtime.makeslice*", WS_FAMILY_WRAPPER, WS_ROLE_WRAPS},
    {"runtime.growslice*", WS_FAMILY_WRAPPER, WS_ROLE_WRAPS},
    {"mi_*strdup", WS_FAMILY_MIMALLOC, WS_ROLE_COPIES_TEXT},
    {"mi_*strndup", WS_FAMILY_MIMALLOC, WS_ROLE_COPIES_TEXT},
    {"~lib/rt/*/__renew", WS_FAMILY_WRAPPER, WS_ROLE_WRAPS},
    {"operator_new_*impl*", WS_FAMILY_WRAPPER, WS_ROLE_WRAPS},
    {"__wbindgen_*alloc*", WS_FAMILY_WRAPPER, WS_ROLE_WRAPS},
    {"__wbindgen_free*", WS_FAMILY_WRAPPER, WS_ROLE_WRAPS},
    {"cabi_realloc*", WS_FAMILY_WRAPPER, WS_ROLE_WRAPS},
    {"*alloc.command_export", WS_FAMILY_WRAPPER, WS_ROLE_WRAPS},
    {"free.command_export", WS_FAMILY_WRAPPER, WS_ROLE_WRAPS},
    {"sbrk", WS_FAMILY_UPKEEP, WS_ROLE_WRAPS},
    {"*malloc_trim", WS_FAMILY_UPKEEP, WS_ROLE_NONE},
    {"*mallopt", WS_FAMILY_UPKEEP, WS_ROLE_NONE},
    {"*malloc_stats", WS_FAMILY_UPKEEP, WS_ROLE_NONE},
    {"*malloc_*footprint*", WS_FAMILY_UPKEEP, WS_ROLE_NONE},
    {"*mallinfo", WS_FAMILY_UPKEEP, WS_ROLE_NONE},
    {"claim_more_memory", WS_FAMILY_UPKEEP, WS_ROLE_NONE},
    {"mi_*collect*", WS_FAMILY_UPKEEP, WS_ROLE_NONE},
    {"*mi_process_*", WS_FAMILY_UPKEEP, WS_ROLE_NONE},
    {"*mi_thread_*", WS_FAMILY_UPKEEP, WS_ROLE_NONE},
    {"*independent_c*alloc", WS_FAMILY_BULK, WS_ROLE_NONE},
    {"*bulk_free", WS_FAMILY_BULK, WS_ROLE_NONE},
    {"dispose_chunk", WS_FAMILY_PRIVATE, WS_ROLE_NONE},
    {"try_realloc_chunk", WS_FAMILY_PRIVATE, WS_ROLE_NONE},
    {"attempt_region_resize", WS_FAMILY_PRIVATE, WS_ROLE_NONE},
    {"attempt_allocate", WS_FAMILY_PRIVATE, WS_ROLE_NONE},
    {"_mi_malloc_generic", WS_FAMILY_PRIVATE, WS_ROLE_NONE},
    {"*mi_free_generic*", WS_FAMILY_PRIVATE, WS_ROLE_NONE},
    {RUST_DLMALLOC "*_chunk", WS_FAMILY_PRIVATE, WS_ROLE_NONE},
};

// It spares nearly every name the patterns.
static bool may_be_known(const char *name) {
  static const char *const words[] = {"alloc", "free",   "memalign", "mi_",   "_chunk",
                                      "new",   "delete", "sbrk",     "slice", "morestack",
                                      "_pc_f", "mall",   "attempt_", "claim_"};
  for (size_t i = 0; i < WS_COUNT_OF(words); i++) {
    if (strstr(name, words[i])) return true;
  }
  return false;
}

typedef struct subject_t {
  const ws_module_t *module;
  const ws_type_t *type;
} subject_t;

// Gives whether any row has the name.
static bool match_rows(subject_t subject, const char *const *rows, const char *name,
                       ws_entry_t *out_entry) {
  *out_entry = (ws_entry_t){0};
  for (; *rows; rows++) {
    char pattern[NAME_SIZE] = {0};
    ws_bytes_t part;
    ws_entry_t entry;
    ws_entry_parse(*rows, &part, &entry);
    if (fnmatch(memcpy(pattern, part.data, part.size), name, FNM_EXTMATCH) != 0) continue;
    out_entry->role = WS_ROLE_WRAPS;
    if (ws_entry_misfit(subject.module, subject.type, entry)) continue;
    *out_entry = entry;
    break;
  }
  return out_entry->role != WS_ROLE_NONE;
}

static ws_known_t look_up(subject_t subject, const char *name) {
  ws_entry_t entry;
  ws_known_t changed = {0};
  for (size_t i = 0; i < WS_COUNT_OF(prefixes); i++) {
    size_t size = strlen(prefixes[i].text);
    if (!strncmp(name, prefixes[i].text, size) &&
        match_rows(subject, c_rows, name + size, &entry)) {
      changed = (ws_known_t){prefixes[i].family, entry};
      if (ws_is_entry_point(entry)) return changed;
    }
  }
  for (size_t i = 0; i < WS_COUNT_OF(tables); i++) {
    if (match_rows(subject, tables[i].rows, name, &entry)) {
      return (ws_known_t){tables[i].family, entry};
    }
  }
  for (size_t i = 0; i < WS_COUNT_OF(others); i++) {
    if (fnmatch(others[i].pattern, name, 0) != 0) continue;
    entry = (ws_entry_t){(uint8_t)others[i].role,
                         .parameter_count = (uint8_t)subject.type->parameters.count};
    if (ws_is_entry_point(entry) && ws_entry_misfit(subject.module, subject.type, entry)) break;
    return (ws_known_t){others[i].family, entry};
  }
  return changed;
}

// LLVM tells local functions of one name apart by ".1", and those that it exports by ".llvm.1".
static void remove_suffixes(char *name) {
  for (char *dot; (dot = strrchr(name, '.'));) {
    if (dot[1 + strspn(dot + 1, "0123456789")] && strcmp(dot, ".llvm") != 0) break;
    *dot = '\0';
  }
}

ws_known_t ws_look_up_function(const ws_module_t *module, uint32_t function, const char *name) {
  char plain[NAME_SIZE];
  size_t size = strlen(name) + 1;
  // A placement operator takes a `void*` second, and gives it back.
  if (size > sizeof plain || !may_be_known(name) || strstr(name, ", void*)"))
    return (ws_known_t){0};
  remove_suffixes(memcpy(plain, name, size));
  return look_up((subject_t){module, ws_module_function_type(module, function)}, plain);
}
