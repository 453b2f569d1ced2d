#include "host/browser/server.h"

#include <arpa/inet.h>
#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/os/thread.h"
#include "base/text.h"
#include "symbols/paths.h"

enum { HTTP_FORBIDDEN = 403, REQUEST_LIMIT = 1 << 20 };

static const char index_name[] = "index.html";

struct ws_server_t {
  char folder[PATH_MAX];  // Resolved, with no final slash.
  char *file;             // Of the first page, encoded for a URL.
  char host[64];
  const char *root;
  const char *page;
  ws_arena_t arena;
  struct event_base *events;
  struct evhttp *http;
  int stopper;
  bool has_thread;
  pthread_t thread;
  pthread_mutex_t lock;  // For what follows.
  ws_strings_t served;
};

static const struct {
  const char *extension;
  const char *type;
} types[] = {
    {".html", "text/html"},      {".htm", "text/html"},         {".js", "text/javascript"},
    {".mjs", "text/javascript"}, {".cjs", "text/javascript"},   {".wasm", "application/wasm"},
    {".css", "text/css"},        {".json", "application/json"}, {".map", "application/json"},
    {".svg", "image/svg+xml"},   {".png", "image/png"},         {".jpg", "image/jpeg"},
    {".jpeg", "image/jpeg"},     {".gif", "image/gif"},         {".webp", "image/webp"},
    {".txt", "text/plain"},      {".xml", "application/xml"},   {".xhtml", "application/xhtml+xml"},
};

static const char *const fixed_headers[][2] = {
    {"Cross-Origin-Opener-Policy", "same-origin"},
    // Unlike require-corp, this still lets a page load scripts and images from other sites.
    {"Cross-Origin-Embedder-Policy", "credentialless"},
    {"Cache-Control", "no-cache"},
};

static const char *type_of(const char *path) {
  const char *extension = strrchr(path, '.');
  for (size_t i = 0; extension && i < WS_COUNT_OF(types); i++) {
    if (strcasecmp(extension, types[i].extension) == 0) return types[i].type;
  }
  return "application/octet-stream";
}

// `wanted` is decoded, and starts with a slash.
static bool resolve(const ws_server_t *server, const char *wanted, char out_path[PATH_MAX]) {
  char path[PATH_MAX];
  const char *name = wanted[strlen(wanted) - 1] == '/' ? index_name : "";
  if (strstr(wanted, "/.") ||
      snprintf(path, sizeof path, "%s%s%s", server->folder, wanted, name) >= PATH_MAX ||
      !realpath(path, out_path)) {
    return false;
  }
  const char *rest = ws_path_below(server->folder, out_path);
  return rest && !strstr(rest, "/.");
}

static void redirect_to_folder(const ws_server_t *server, struct evhttp_request *request) {
  const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(request);
  const char *query = evhttp_uri_get_query(uri);
  ws_writer_t location = {0};
  ws_write_format(&location, "%s%s/%s%s", server->root, evhttp_uri_get_path(uri) + 1,
                  query ? "?" : "", query ? query : "");
  evhttp_add_header(evhttp_request_get_output_headers(request), "Location",
                    ws_writer_text(&location));
  ws_writer_release(&location);
  evhttp_send_reply(request, HTTP_MOVETEMP, NULL, NULL);
}

// Takes the descriptor.
static bool send_file(struct evhttp_request *request, int file, off_t size, const char *type) {
  struct evbuffer *body = evhttp_request_get_output_buffer(request);
  bool has_body = size > 0 && evhttp_request_get_command(request) == EVHTTP_REQ_GET;
  if (!has_body || evbuffer_add_file(body, file, 0, size) != 0) {
    close(file);
    if (has_body) return false;
  }
  struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
  char length[24];
  snprintf(length, sizeof length, "%jd", (intmax_t)size);
  evhttp_add_header(headers, "Content-Length", length);
  evhttp_add_header(headers, "Content-Type", type);
  for (size_t i = 0; i < WS_COUNT_OF(fixed_headers); i++) {
    evhttp_add_header(headers, fixed_headers[i][0], fixed_headers[i][1]);
  }
  evhttp_send_reply(request, HTTP_OK, NULL, NULL);
  return true;
}

// False if it sent nothing.
static bool serve_path(ws_server_t *server, struct evhttp_request *request, const char *wanted) {
  char path[PATH_MAX];
  struct stat facts;
  if (!resolve(server, wanted, path) || stat(path, &facts) != 0) return false;
  bool is_index = wanted[strlen(wanted) - 1] == '/';
  if (S_ISDIR(facts.st_mode) && !is_index) {
    redirect_to_folder(server, request);
    return true;
  }
  int file = S_ISREG(facts.st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW) : -1;
  if (file < 0) return false;
  const char *kept;
  pthread_mutex_lock(&server->lock);
  wasmscope_status_destroy(ws_strings_intern(&server->served, ws_bytes_of(path), &kept));
  pthread_mutex_unlock(&server->lock);
  return send_file(request, file, facts.st_size, type_of(is_index ? index_name : wanted));
}

static void answer(struct evhttp_request *request, void *context) {
  ws_server_t *server = context;
  const char *host = evhttp_find_header(evhttp_request_get_input_headers(request), "Host");
  if (!host || strcmp(host, server->host) != 0) {
    evhttp_send_error(request, HTTP_FORBIDDEN, NULL);
    return;
  }
  const char *encoded = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
  size_t size = 0;
  char *wanted = encoded && encoded[0] == '/' ? evhttp_uridecode(encoded, 0, &size) : NULL;
  if (!wanted || strlen(wanted) != size || !serve_path(server, request, wanted)) {
    evhttp_send_error(request, HTTP_NOTFOUND, NULL);
  }
  free(wanted);
}

ws_status_t ws_server_create(const char *path, ws_server_t **out_server) {
  ws_server_t *server = *out_server = malloc(sizeof *server);
  if (!server) return ws_out_of_memory();
  *server = (ws_server_t){.stopper = -1, .lock = PTHREAD_MUTEX_INITIALIZER};
  struct stat facts;
  if (!realpath(path, server->folder) || stat(server->folder, &facts) != 0) {
    return ws_system_error(errno, "%s", path);
  }
  char *slash = strrchr(server->folder, '/'), page[PATH_MAX];
  bool is_folder = S_ISDIR(facts.st_mode);
  if (!is_folder && slash[1] == '.') return ws_error("%s: a hidden file is not served", path);
  server->file = evhttp_encode_uri(is_folder ? "" : slash + 1);
  if (!is_folder || !slash[1]) *slash = '\0';
  if (is_folder && !resolve(server, "/", page)) {
    return ws_error("%s: it has no %s; name the page to open instead", path, index_name);
  }
  return server->file ? WS_OK : ws_out_of_memory();
}

static void stop_serving(evutil_socket_t stopper, short what, void *events) {
  (void)stopper, (void)what;
  event_base_loopbreak(events);
}

static void *serve(void *events) {
  event_base_dispatch(events);
  return NULL;
}

// Browsers take every name under .localhost for this machine, and trust it as they trust HTTPS.
static ws_status_t listen_on_loopback(ws_server_t *server) {
  struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(server->http, "127.0.0.1", 0);
  struct sockaddr_in address = {0};
  socklen_t size = sizeof address;
  uint64_t secret;
  if (!bound || getrandom(&secret, sizeof secret, 0) != sizeof secret ||
      getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&address, &size) != 0) {
    return ws_system_error(errno, "cannot serve on the loopback address");
  }
  snprintf(server->host, sizeof server->host, "w%016" PRIx64 ".localhost:%u", secret,
           ntohs(address.sin_port));
  server->root = ws_arena_format(&server->arena, "http://%s/", server->host);
  server->page = ws_arena_format(&server->arena, "http://%s/%s", server->host, server->file);
  return server->root && server->page ? WS_OK : ws_out_of_memory();
}

ws_status_t ws_server_start(ws_server_t *server) {
  server->events = event_base_new();
  server->http = server->events ? evhttp_new(server->events) : NULL;
  server->stopper = eventfd(0, EFD_CLOEXEC);
  if (!server->http || server->stopper < 0 ||
      event_base_once(server->events, server->stopper, EV_READ, stop_serving, server->events,
                      NULL) != 0) {
    return ws_system_error(errno, "cannot start a server");
  }
  evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
  evhttp_set_max_headers_size(server->http, REQUEST_LIMIT);
  evhttp_set_max_body_size(server->http, REQUEST_LIMIT);
  evhttp_set_gencb(server->http, answer, server);
  WS_TRY(listen_on_loopback(server));
  WS_TRY(ws_thread_start(serve, server->events, &server->thread));
  server->has_thread = true;
  return WS_OK;
}

void ws_server_destroy(ws_server_t *server) {
  if (!server) return;
  if (server->has_thread) {
    eventfd_write(server->stopper, 1);
    pthread_join(server->thread, NULL);
  }
  if (server->http) evhttp_free(server->http);
  if (server->events) event_base_free(server->events);
  if (server->stopper >= 0) close(server->stopper);
  ws_strings_release(&server->served);
  ws_arena_release(&server->arena);
  free(server->file);
  free(server);
}

const char *ws_server_page(const ws_server_t *server) {
  return server->page;
}

const char *ws_server_root(const ws_server_t *server) {
  return server->root;
}

static bool holds(const char *path, ws_bytes_t contents) {
  struct stat facts;
  if (stat(path, &facts) != 0 || (size_t)facts.st_size != contents.size) return false;
  ws_writer_t file = {0};
  wasmscope_status_destroy(ws_file_read_regular(path, contents.size, &file));
  bool is_equal = ws_bytes_equal(ws_writer_bytes(&file), contents);
  ws_writer_release(&file);
  return is_equal;
}

bool ws_server_find_file(ws_server_t *server, ws_bytes_t contents, char out_path[PATH_MAX]) {
  bool is_found = false;
  pthread_mutex_lock(&server->lock);
  for (size_t i = 0; i < server->served.all.count && !is_found; i++) {
    is_found = holds(server->served.all.items[i], contents);
    if (is_found) snprintf(out_path, PATH_MAX, "%s", server->served.all.items[i]);
  }
  pthread_mutex_unlock(&server->lock);
  return is_found;
}
