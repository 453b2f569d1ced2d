// Serves one folder on the loopback address, from a thread of its own, with the headers that let a
// page share memory. It serves nothing hidden and nothing outside the folder, once links are
// resolved. Its host name is a secret, without which other users and sites get nothing.
#ifndef WS_HOST_BROWSER_SERVER_H
#define WS_HOST_BROWSER_SERVER_H

#include <limits.h>

#include "base/writer.h"

typedef struct ws_server_t ws_server_t;

// `path` is a folder with an index.html, or a file, whose folder is then served. It starts no
// thread. Destroy the server also after a failure.
WS_MUST_USE ws_status_t ws_server_create(const char *path, ws_server_t **out_server);
WS_MUST_USE ws_status_t ws_server_start(ws_server_t *server);
// Accepts NULL.
void ws_server_destroy(ws_server_t *server);

// Once it has started: the URL of that path, and that of the folder, with its final slash.
const char *ws_server_page(const ws_server_t *server);
const char *ws_server_root(const ws_server_t *server);

// Finds a file that was served and that holds these bytes.
bool ws_server_find_file(ws_server_t *server, ws_bytes_t contents, char out_path[PATH_MAX]);

#endif
