// The script that the build makes of js/.
#ifndef WS_HOST_NODE_PRELOAD_H
#define WS_HOST_NODE_PRELOAD_H

#include "base/bytes.h"

extern const ws_bytes_t ws_asset_preload;

#endif
