// What the build embeds for Node to load.
#ifndef WS_HOST_NODE_ASSETS_H
#define WS_HOST_NODE_ASSETS_H

#include "base/bytes.h"

extern const ws_bytes_t ws_asset_preload;  // The bundle of js/node/.
extern const ws_bytes_t ws_asset_addon;    // The shared library of addon/.

#endif
