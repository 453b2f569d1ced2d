#include "instrument/passes/heap/allocator/allocator.h"

#include "instrument/passes/heap/heap.h"
#include "symbols/demangle.h"
#include "symbols/names.h"

static ws_status_t name_from_symbols(ws_allocator_t *allocator, ws_symbols_t *symbols) {
  uint32_t first = allocator->graph->module->imported_function_count;
  for (uint32_t i = first; i < allocator->functions.count; i++) {
    ws_heap_function_t *function = &allocator->functions.items[i];
    ws_name_t name;
    WS_TRY(ws_symbols_name(symbols, i, &name));
    function->is_named_by_export = name.from_linkage;
    if (name.made_up) continue;
    WS_TRY(ws_strings_intern(&allocator->names, ws_bytes_of(name.text), &function->name));
  }
  return WS_OK;
}

static ws_status_t name_from_module(ws_allocator_t *allocator, ws_names_t *names) {
  const ws_module_t *module = allocator->graph->module;
  WS_TRY(WS_RESIZE(names, allocator->functions.count));
  ws_names_add_section(names, module, "", (ws_notices_t){0});
  for (size_t i = 0; i < names->count; i++) {
    allocator->functions.items[i].is_named_by_export = !names->items[i].size;
  }
  ws_names_add_exports(names, module);
  for (size_t i = module->imported_function_count; i < names->count; i++) {
    const char **name = &allocator->functions.items[i].name;
    if (!names->items[i].size) continue;
    WS_TRY(ws_strings_intern(&allocator->names, names->items[i], name));
    WS_TRY(ws_demangle(&allocator->names, *name, name));
  }
  return WS_OK;
}

// A build's own symbols may be in use on another thread. Whoever reports has notices about them.
static ws_status_t name_functions(ws_allocator_t *allocator, const ws_heap_options_t *options) {
  const ws_module_t *module = allocator->graph->module;
  const char *path = options->path;
  uint64_t code_hash = options->builds.count ? ws_module_code_hash(module) : 0;
  for (size_t i = 0; i < options->builds.count; i++) {
    const ws_binary_t *build = options->builds.items[i];
    if (build->code_hash != code_hash ||
        build->module.function_types.count != module->function_types.count) {
      continue;
    }
    module = &build->module;
    path = build->path;
    break;
  }
  ws_names_t names = {0};
  ws_symbols_t *symbols = NULL;
  ws_status_t status = path ? ws_symbols_create(module, path, (ws_notices_t){0}, &symbols)
                            : name_from_module(allocator, &names);
  if (symbols) status = name_from_symbols(allocator, symbols);
  ws_symbols_destroy(symbols);
  WS_RELEASE(&names);
  return status;
}

// C++ spells a function's parameters out, and users need not.
static bool is_called(const char *name, ws_bytes_t wanted) {
  return name && ws_bytes_start_with(ws_bytes_of(name), wanted) &&
         (name[wanted.size] == '\0' || name[wanted.size] == '(');
}

static ws_status_t describe(ws_allocator_t *allocator, const char *text, bool *out_is_found) {
  const ws_module_t *module = allocator->graph->module;
  ws_bytes_t name;
  ws_entry_t entry;
  const char *fault = ws_entry_parse(text, &name, &entry), *misfit = NULL;
  if (fault) return ws_error("--allocator '%s': %s", text, fault);
  uint32_t exported = WS_NONE;
  for (size_t i = 0; i < module->exports.count; i++) {
    const ws_export_t *export = &module->exports.items[i];
    if (export->kind == WS_EXTERNAL_FUNCTION && ws_bytes_equal(export->name, name)) {
      exported = export->index;
    }
  }
  *out_is_found = false;
  for (uint32_t i = module->imported_function_count; i < allocator->functions.count; i++) {
    if (i != exported && !is_called(allocator->functions.items[i].name, name)) continue;
    misfit = ws_entry_misfit(module, ws_module_function_type(module, i), entry);
    if (misfit) continue;
    allocator->functions.items[i].entry = entry;
    *out_is_found = true;
  }
  return misfit && !*out_is_found ? ws_error("--allocator '%s': that function %s", text, misfit)
                                  : WS_OK;
}

static ws_status_t describe_all(ws_allocator_t *allocator, const ws_heap_options_t *options) {
  const char *missing = NULL;
  bool has_any = false;
  for (size_t i = 0; i < options->allocator_count; i++) {
    bool is_found = false;
    WS_TRY(describe(allocator, options->allocators[i], &is_found));
    if (!is_found) missing = options->allocators[i];
    has_any |= is_found;
  }
  if (!missing || (!has_any && options->may_lack_allocator)) return WS_OK;
  return ws_error(
      "--allocator '%s': the module defines no function of that name; keep it with "
      "__attribute__((noinline)) or #[inline(never)], and keep names with -g",
      missing);
}

static bool has_entry_of(const ws_allocator_t *allocator, ws_family_t family) {
  for (size_t i = 0; i < allocator->functions.count; i++) {
    const ws_heap_function_t *function = &allocator->functions.items[i];
    if (function->family == family && ws_gives_block(function->entry)) return true;
  }
  return false;
}

// A function that has only its exports for names may be known by any of them.
static ws_status_t prefer_known_exports(ws_allocator_t *allocator) {
  const ws_module_t *module = allocator->graph->module;
  for (size_t i = 0; i < module->exports.count; i++) {
    const ws_export_t *export = &module->exports.items[i];
    if (export->kind != WS_EXTERNAL_FUNCTION || !ws_module_body(module, export->index)) continue;
    ws_heap_function_t *function = &allocator->functions.items[export->index];
    if (!function->is_named_by_export) continue;
    const char *name;
    WS_TRY(ws_strings_intern(&allocator->names, export->name, &name));
    if (ws_is_entry_point(ws_look_up_function(module, export->index, name).entry))
      function->name = name;
  }
  return WS_OK;
}

// A program may use the prefix `mi_` too, but C reserves that of mimalloc's inner functions.
static bool has_insides_of_mimalloc(const ws_allocator_t *allocator) {
  for (size_t i = 0; i < allocator->functions.count; i++) {
    const char *name = allocator->functions.items[i].name;
    if (name && ws_bytes_start_with(ws_bytes_of(name), ws_bytes_of("_mi_"))) return true;
  }
  return false;
}

static void look_up_all(ws_allocator_t *allocator) {
  const ws_module_t *module = allocator->graph->module;
  ws_heap_function_t *functions = allocator->functions.items;
  bool may_be_mimalloc = has_insides_of_mimalloc(allocator);
  for (uint32_t i = module->imported_function_count; i < allocator->functions.count; i++) {
    if (!functions[i].name) continue;
    ws_known_t known = ws_look_up_function(module, i, functions[i].name);
    if (known.family == WS_FAMILY_MIMALLOC && !may_be_mimalloc &&
        !functions[i].is_named_by_export) {
      continue;
    }
    functions[i].family = known.family;
    functions[i].entry = known.entry;
  }
  // It takes its pages from emmalloc. Any other `new` calls malloc, and may run a handler.
  bool has_mimalloc = has_entry_of(allocator, WS_FAMILY_MIMALLOC);
  for (size_t i = 0; i < allocator->functions.count; i++) {
    ws_family_t family = functions[i].family;
    if (family != (has_mimalloc ? WS_FAMILY_EMMALLOC : WS_FAMILY_NEW)) continue;
    functions[i].family = has_mimalloc ? WS_FAMILY_UPKEEP : WS_FAMILY_WRAPPER;
    functions[i].entry = (ws_entry_t){.role = WS_ROLE_WRAPS};
  }
}

// Beside mimalloc, `new` may still be libc++'s, which calls malloc and may run a handler.
static ws_status_t spare_new_of_library(ws_allocator_t *allocator) {
  ws_heap_function_t *functions = allocator->functions.items;
  ws_node_set_t wraps = {0};
  WS_TRY(ws_node_set_clear(allocator->graph, &wraps));
  for (size_t i = 0; i < allocator->functions.count; i++) {
    wraps.items[i] =
        functions[i].family == WS_FAMILY_WRAPPER && strstr(functions[i].name, "operator_new_");
  }
  ws_status_t status = ws_node_set_spread(allocator->graph, WS_TO_DIRECT_CALLERS, NULL, &wraps);
  for (size_t i = 0; i < allocator->functions.count; i++) {
    if (functions[i].family != WS_FAMILY_NEW || !ws_gives_block(functions[i].entry)) continue;
    if (wraps.items[i]) functions[i].entry = (ws_entry_t){.role = WS_ROLE_WRAPS};
  }
  WS_RELEASE(&wraps);
  return status;
}

// Whether Rust's blocks come from an allocator that is known itself.
static ws_status_t do_shims_wrap(const ws_allocator_t *allocator, bool *out_wrap) {
  const ws_heap_function_t *functions = allocator->functions.items;
  ws_node_set_t leads_in = {0};
  WS_TRY(ws_node_set_clear(allocator->graph, &leads_in));
  for (size_t i = 0; i < allocator->functions.count; i++) {
    leads_in.items[i] = functions[i].family != WS_FAMILY_RUST && ws_gives_block(functions[i].entry);
  }
  ws_status_t status = ws_node_set_spread(allocator->graph, WS_TO_DIRECT_CALLERS, NULL, &leads_in);
  *out_wrap = true;
  for (size_t i = 0; i < allocator->functions.count; i++) {
    bool allocates = functions[i].entry.role == WS_ROLE_ALLOCATES;
    if (functions[i].family == WS_FAMILY_RUST && allocates) *out_wrap &= leads_in.items[i];
  }
  WS_RELEASE(&leads_in);
  return status;
}

static void count_at_shims(ws_allocator_t *allocator, bool counts) {
  for (uint32_t i = 0; i < allocator->functions.count; i++) {
    ws_heap_function_t *function = &allocator->functions.items[i];
    if (function->family != WS_FAMILY_RUST) continue;
    function->entry = counts
                          ? ws_look_up_function(allocator->graph->module, i, function->name).entry
                          : (ws_entry_t){.role = WS_ROLE_WRAPS};
  }
}

static bool is_rust(const ws_allocator_t *allocator) {
  for (size_t i = 0; i < allocator->functions.count; i++) {
    const char *name = allocator->functions.items[i].name;
    if (name && (strstr(name, "core::panicking::") || strstr(name, "__rust_"))) return true;
  }
  return false;
}

static ws_status_t refuse_stray_part(const ws_allocator_t *allocator, uint32_t stray) {
  const char *name = allocator->functions.items[stray].name;
  if (!name) {
    return ws_error(
        "function %u has no name but is a part of the allocator, so blocks could change unseen: "
        "keep names with -g (Emscripten: --profiling-funcs), or pass that build with --module",
        stray);
  }
  return ws_error(
      "a part of the allocator was inlined into %s, so blocks could change unseen: %s", name,
      is_rust(allocator)
          ? "build without LTO and wasm-opt (wasm-pack: wasm-opt = false), and keep any "
            "#[global_allocator] in a crate of its own"
          : "build without wasm-opt (Emscripten: link with -O1 -g) and LTO");
}

static bool is_named(const ws_heap_function_t *function, const char *name) {
  size_t size = strlen(name);
  return function->family == WS_FAMILY_C && !strncmp(function->name, name, size) &&
         (function->name[size] == '\0' || function->name[size] == '.');
}

static bool is_vague(const ws_heap_function_t *function) {
  return is_named(function, "valloc") || is_named(function, "pvalloc") ||
         is_named(function, "realloc_in_place") || is_named(function, "realloc_try") ||
         is_named(function, "realloc_uninitialized");
}

static bool calls_free(const ws_allocator_t *allocator, uint32_t function,
                       const ws_node_set_t *leads_to_free) {
  const ws_call_graph_t *graph = allocator->graph;
  for (uint32_t link = graph->nodes.items[function].first_callee; link;) {
    const ws_call_edge_t *edge = &graph->edges.items[link - 1];
    if (edge->callee < allocator->functions.count && leads_to_free->items[edge->callee])
      return true;
    link = edge->next_callee;
  }
  return false;
}

// Some names are free for programs to use, as for a vector or a doubly linked list, and so is
// `free` outside C. If such a function is the allocator's after all, it only passes a request on,
// or else the search for stray parts finds it. dlmalloc's own `dlfree` calls no other.
static ws_status_t drop_namesakes(ws_allocator_t *allocator, bool *out_has_any) {
  ws_heap_function_t *functions = allocator->functions.items;
  bool has_libc = false;
  ws_node_set_t leads_to_free = {0};
  WS_TRY(ws_node_set_clear(allocator->graph, &leads_to_free));
  for (size_t i = 0; i < allocator->functions.count; i++) {
    leads_to_free.items[i] = functions[i].entry.role == WS_ROLE_FREES;
    has_libc |= ws_gives_block(functions[i].entry) && !is_vague(&functions[i]) &&
                functions[i].family != WS_FAMILY_RUST && !strstr(functions[i].name, "::");
  }
  ws_status_t status =
      ws_node_set_spread(allocator->graph, WS_TO_DIRECT_CALLERS, NULL, &leads_to_free);
  for (uint32_t i = 0; !status && i < allocator->functions.count; i++) {
    bool is_namesake =
        is_vague(&functions[i]) || (is_named(&functions[i], "free") && !has_libc) ||
        (is_named(&functions[i], "dlfree") && calls_free(allocator, i, &leads_to_free));
    if (is_namesake)
      functions[i] = (ws_heap_function_t){functions[i].name,
                                          .is_named_by_export = functions[i].is_named_by_export};
    *out_has_any |= is_namesake;
  }
  WS_RELEASE(&leads_to_free);
  return status;
}

// Rust's shims may be inlined at some calls and not at others. So they count only where nothing
// below them can: an allocator that is unknown, or one whose entry point is inlined into them.
static ws_status_t choose_layer(ws_allocator_t *allocator, uint32_t *out_stray) {
  WS_TRY(spare_new_of_library(allocator));
  bool shims_wrap;
  WS_TRY(do_shims_wrap(allocator, &shims_wrap));
  if (shims_wrap) {
    count_at_shims(allocator, false);
    WS_TRY(ws_find_stray_part(allocator, out_stray));
    if (*out_stray == WS_NONE) return WS_OK;
  }
  count_at_shims(allocator, true);
  return ws_find_stray_part(allocator, out_stray);
}

static ws_status_t recognise(ws_allocator_t *allocator) {
  bool has_namesakes = false;
  uint32_t stray = WS_NONE;
  WS_TRY(prefer_known_exports(allocator));
  look_up_all(allocator);
  WS_TRY(drop_namesakes(allocator, &has_namesakes));
  WS_TRY(choose_layer(allocator, &stray));
  if (stray != WS_NONE && has_namesakes) {
    look_up_all(allocator);
    WS_TRY(choose_layer(allocator, &stray));
  }
  return stray == WS_NONE ? WS_OK : refuse_stray_part(allocator, stray);
}

// A C program that never frees has no `free`, and all its blocks are live.
static uint32_t find_traits(const ws_allocator_t *allocator) {
  uint32_t traits = 0;
  for (size_t i = 0; i < allocator->functions.count; i++) {
    if (allocator->graph->nodes.items[i].makes_objects) traits |= WS_HEAP_HAS_OBJECTS;
    if (ws_gives_block(allocator->functions.items[i].entry)) traits |= WS_HEAP_HAS_SIZES;
  }
  bool is_collected = has_entry_of(allocator, WS_FAMILY_COLLECTED);
  return traits & WS_HEAP_HAS_SIZES && !is_collected ? traits | WS_HEAP_HAS_FREES : traits;
}

ws_status_t ws_no_allocator(const ws_heap_options_t *options) {
  if (options->allocator_count) {
    return ws_error("no function that --allocator describes is there and allocates");
  }
  return ws_error(
      "no allocator was found: keep names with -g (Emscripten: --profiling-funcs; Rust: strip = "
      "false; AssemblyScript: --debug), pass that build with --module, or describe the allocator "
      "with --allocator");
}

ws_status_t ws_allocator_find(const ws_call_graph_t *graph, const ws_heap_options_t *options,
                              ws_allocator_t *out_allocator) {
  *out_allocator = (ws_allocator_t){.graph = graph};
  WS_TRY(WS_RESIZE(&out_allocator->functions, graph->module->function_types.count));
  WS_TRY(name_functions(out_allocator, options));
  WS_TRY(options->allocator_count ? describe_all(out_allocator, options)
                                  : recognise(out_allocator));
  out_allocator->traits = find_traits(out_allocator);
  return out_allocator->traits || options->may_lack_allocator ? WS_OK : ws_no_allocator(options);
}

void ws_allocator_release(ws_allocator_t *allocator) {
  WS_RELEASE(&allocator->functions);
  ws_strings_release(&allocator->names);
}
