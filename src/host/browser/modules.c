#include "host/browser/modules.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/base64.h"
#include "profile/same_code.h"

enum { NAME_LIMIT = 100, NOTE_LIMIT = 1024 };
static const uint64_t total_size_limit = UINT64_C(4) << 30;

static const char *const link_sections[] = {"external_debug_info", "sourceMappingURL"};

ws_status_t ws_add_note(ws_strings_t *inout_notes, const char *format, ...) {
  char text[NOTE_LIMIT];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  const char *kept;
  return ws_strings_intern(inout_notes, ws_bytes_of(text), &kept);
}

// The last part of its URL, if that is a plain name of a module.
static const char *name_of(ws_page_modules_t *modules, const char *id, const char *url) {
  static const char plain[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-%@";
  size_t end = strcspn(url, "?#");
  const char *slash = strncmp(url, "http", strlen("http")) == 0 ? memrchr(url, '/', end) : NULL;
  size_t size = slash ? (size_t)(url + end - slash - 1) : 0;
  if (size == 0 || size > NAME_LIMIT || slash[1] == '.' || strspn(slash + 1, plain) != size) {
    return ws_arena_format(&modules->arena, "module-%.8s.wasm", id);
  }
  return ws_arena_copy(&modules->arena, slash + 1, size);
}

// The old link keeps its place under another name, so that no offset changes.
static void replace_link(const ws_module_t *module, const ws_section_t *link, ws_bytes_t contents,
                         ws_writer_t *inout_file) {
  if (inout_file->size == 0) ws_write_bytes(inout_file, module->bytes);
  if (inout_file->failed) return;
  inout_file->data[link->name.data - module->bytes.data] = '_';
  ws_write_byte(inout_file, WS_SECTION_CUSTOM);
  size_t start = inout_file->size;
  ws_write_sized(inout_file, link->name);
  size_t url_start = inout_file->size;
  ws_write_bytes(inout_file, ws_bytes_of("data:;base64,"));
  ws_write_base64(inout_file, contents);
  ws_insert_size(inout_file, url_start);
  ws_insert_size(inout_file, start);
}

static ws_status_t download_link(const ws_module_t *module, const char *section, const json_t *urls,
                                 ws_downloader_t downloader, ws_writer_t *inout_file) {
  enum { TRY_LIMIT = 2 };
  const ws_section_t *link = ws_module_custom_section(module, section);
  ws_writer_t contents = {0};
  ws_status_t status = WS_OK;
  bool is_whole = false;
  for (size_t i = 0; link && i < TRY_LIMIT && !status && !is_whole; i++) {
    const char *url = json_string_value(json_array_get(urls, i));
    contents.size = 0;
    if (url) status = downloader.download(downloader.context, url, &contents, &is_whole);
  }
  if (is_whole) replace_link(module, link, ws_writer_bytes(&contents), inout_file);
  ws_writer_release(&contents);
  return status;
}

static ws_status_t download_debug_files(ws_page_modules_t *modules, ws_page_module_t *module,
                                        const json_t *links, ws_downloader_t downloader) {
  ws_writer_t file = {0};
  ws_status_t status = WS_OK;
  for (size_t i = 0; i < WS_COUNT_OF(link_sections) && !status; i++) {
    status = download_link(&module->binary->module, link_sections[i],
                           json_object_get(links, link_sections[i]), downloader, &file);
  }
  if (!status && file.size) {
    modules->size += file.size;
    ws_status_t failure =
        ws_binary_create(module->name, &file, modules->notices, &module->with_debug_files);
    if (failure) ws_notice(modules->notices, "%s", wasmscope_status_message(failure));
    if (!failure) module->described_by = module->with_debug_files;
    wasmscope_status_destroy(failure);
  }
  ws_writer_release(&file);
  return status;
}

// The browser may accept a module that wasmscope cannot read, and that must not cost the others.
static ws_status_t read_module(ws_page_modules_t *modules, ws_page_module_t *module,
                               ws_writer_t *inout_bytes, const json_t *message,
                               ws_downloader_t downloader) {
  if ((modules->size += inout_bytes->size) > total_size_limit) {
    return ws_error("the page's modules have over 4 GiB in all");
  }
  char path[PATH_MAX];
  bool is_served =
      modules->server && ws_server_find_file(modules->server, ws_writer_bytes(inout_bytes), path);
  module->name = name_of(modules, module->id, ws_text_at(message, "url"));
  if (!module->name) return ws_out_of_memory();
  ws_status_t failure = ws_binary_create(is_served ? path : module->name, inout_bytes,
                                         modules->notices, &module->binary);
  if (failure) {
    module->refusal = ws_arena_format(&modules->arena, "%s", wasmscope_status_message(failure));
    wasmscope_status_destroy(failure);
    return module->refusal ? WS_OK : ws_out_of_memory();
  }
  module->name = module->binary->name;
  module->described_by = ws_find_same_code(modules->given, module->binary);
  if (module->described_by) return WS_OK;
  module->described_by = module->binary;
  if (is_served) return WS_OK;
  return download_debug_files(modules, module, json_object_get(message, "links"), downloader);
}

static uint32_t find_url(const ws_page_modules_t *modules, const char *url) {
  for (uint32_t i = 0; i < modules->by_url.count; i++) {
    if (strcmp(modules->urls.all.items[i], url) == 0) return i;
  }
  return WS_NONE;
}

static ws_status_t add_url(ws_page_modules_t *modules, const char *url, ws_page_module_t *module) {
  WS_TRY(ws_strings_intern(&modules->urls, ws_bytes_of(url), &url));
  if (modules->by_url.count < modules->urls.all.count) return WS_PUSH(&modules->by_url, module);
  ws_page_module_t **known = &modules->by_url.items[find_url(modules, url)];
  if (*known != module) *known = NULL;
  return WS_OK;
}

ws_status_t ws_page_modules_add(ws_page_modules_t *modules, ws_writer_t *inout_bytes,
                                const json_t *message, ws_downloader_t downloader,
                                ws_page_module_t **out_module) {
  char id[WS_PAGE_MODULE_ID_SIZE + 1];
  snprintf(id, sizeof id, "%016" PRIx64, ws_hash(inout_bytes->data, inout_bytes->size));
  ws_page_module_t *module = ws_page_module_with_id(modules, id);
  if (!module) {
    module = ws_arena_array(&modules->arena, 1, sizeof *module);
    if (!module) return ws_out_of_memory();
    memcpy(module->id, id, sizeof id);
    uint32_t number;
    WS_TRY(WS_PUSH(&modules->all, module));
    WS_TRY(ws_key_set_add(&modules->ids, id, WS_PAGE_MODULE_ID_SIZE, &number));
    WS_TRY(read_module(modules, module, inout_bytes, message, downloader));
  } else if (module->binary &&
             !ws_bytes_equal(module->binary->module.bytes, ws_writer_bytes(inout_bytes))) {
    return ws_error("two of the page's modules differ, but have the same hash");
  }
  ws_writer_release(inout_bytes);
  *out_module = module;
  bool is_streamed = json_is_true(json_object_get(message, "isStreamed"));
  return is_streamed ? add_url(modules, ws_text_at(message, "url"), module) : WS_OK;
}

ws_page_module_t *ws_page_module_with_id(const ws_page_modules_t *modules, const char *id) {
  if (strlen(id) != WS_PAGE_MODULE_ID_SIZE) return NULL;
  uint32_t number = ws_key_set_find(&modules->ids, id, WS_PAGE_MODULE_ID_SIZE);
  return number == WS_NONE ? NULL : modules->all.items[number];
}

ws_page_module_t *ws_page_module_from(const ws_page_modules_t *modules, const char *url) {
  uint32_t number = find_url(modules, url);
  return number == WS_NONE ? NULL : modules->by_url.items[number];
}

// The run is over by now, so a --module that fits nothing must not cost its profile.
ws_status_t ws_note_unused_modules(ws_page_modules_t *modules, ws_strings_t *inout_notes) {
  for (size_t i = 0; i < modules->given.count; i++) {
    bool is_used = false;
    for (size_t at = 0; at < modules->all.count; at++) {
      is_used |= modules->all.items[at]->described_by == modules->given.items[i];
    }
    if (is_used) continue;
    WS_TRY(ws_add_note(
        inout_notes, "%s was not used: it is another build than every module that the page loaded.",
        modules->given.items[i]->path));
  }
  return WS_OK;
}

void ws_page_modules_release(ws_page_modules_t *modules) {
  for (size_t i = 0; i < modules->all.count; i++) {
    ws_binary_destroy(modules->all.items[i]->binary);
    ws_binary_destroy(modules->all.items[i]->with_debug_files);
    ws_writer_release(&modules->all.items[i]->copy);
  }
  WS_RELEASE(&modules->all);
  WS_RELEASE(&modules->by_url);
  ws_key_set_release(&modules->ids);
  ws_strings_release(&modules->urls);
  ws_arena_release(&modules->arena);
}
