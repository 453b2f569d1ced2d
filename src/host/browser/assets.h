// What the build embeds for pages and workers to run first.
#ifndef WS_HOST_BROWSER_ASSETS_H
#define WS_HOST_BROWSER_ASSETS_H

#include "base/bytes.h"

extern const ws_bytes_t ws_asset_injected;  // The bundle of js/browser/. It reads `countKind`.

#endif
