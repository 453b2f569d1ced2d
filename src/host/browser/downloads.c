// Fetches the debug files that lie on a site.
#include "base/base64.h"
#include "host/browser/visitor.h"

enum { READ_SIZE = 4 << 20 };

// Empty unless it is of HTTP.
static ws_bytes_t origin_of(const char *url) {
  static const char scheme[] = "http://";
  if (strncmp(url, scheme, strlen(scheme)) != 0) return ws_bytes_of("");
  return (ws_bytes_t){(const uint8_t *)url, strlen(scheme) + strcspn(url + strlen(scheme), "/")};
}

ws_status_t ws_add_origin(ws_visitor_t *visitor, const char *url) {
  const char *kept;
  return ws_strings_intern(&visitor->origins, origin_of(url), &kept);
}

// A page must not reach the services of this machine or its network through wasmscope.
static bool may_download(const ws_visitor_t *visitor, const char *url) {
  ws_bytes_t origin = origin_of(url);
  for (size_t i = 0; origin.size && i < visitor->origins.all.count; i++) {
    if (ws_bytes_are(origin, visitor->origins.all.items[i])) return true;
  }
  return strncmp(url, "https://", strlen("https://")) == 0;
}

static ws_status_t read_stream(ws_visitor_t *visitor, const ws_target_t *page, const char *stream,
                               ws_writer_t *contents, bool *out_is_whole) {
  for (bool has_more = true; has_more && contents->size <= WS_MODULE_SIZE_LIMIT / 2;) {
    json_t *part;
    WS_TRY(ws_devtools_call(&visitor->devtools, page->session, "IO.read",
                            json_pack("{sssi}", "handle", stream, "size", READ_SIZE), &part));
    ws_bytes_t data = ws_bytes_of(ws_text_at(part, "data"));
    if (json_is_true(json_object_get(part, "base64Encoded"))) {
      has_more = ws_write_from_base64(contents, data);
    } else {
      ws_write_bytes(contents, data);
    }
    *out_is_whole = has_more && json_is_true(json_object_get(part, "eof"));
    has_more &= part && !*out_is_whole;
    json_decref(part);
  }
  ws_command(visitor, page, WS_FOR_NOTHING, "IO.close", json_pack("{ss}", "handle", stream));
  return ws_writer_status(contents);
}

ws_status_t ws_download(ws_visitor_t *visitor, const char *url, ws_writer_t *inout_contents,
                        bool *out_is_whole) {
  *out_is_whole = false;
  const ws_target_t *page = NULL;
  for (size_t i = 0; i < visitor->targets.count && !page; i++) {
    if (visitor->targets.items[i]->is_page) page = visitor->targets.items[i];
  }
  if (!page || !may_download(visitor, url)) return WS_OK;
  json_t *result;
  WS_TRY(ws_devtools_call(&visitor->devtools, page->session, "Network.loadNetworkResource",
                          json_pack("{sssss{sbsb}}", "frameId", page->id, "url", url, "options",
                                    "disableCache", false, "includeCredentials", true),
                          &result));
  const char *stream = ws_text_at(json_object_get(result, "resource"), "stream");
  ws_status_t status =
      *stream ? read_stream(visitor, page, stream, inout_contents, out_is_whole) : WS_OK;
  json_decref(result);
  return status;
}
