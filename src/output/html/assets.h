// The files of web/, as cmake/EmbedPage.cmake joins them. The hashes are SHA-256.
#ifndef WS_OUTPUT_HTML_ASSETS_H
#define WS_OUTPUT_HTML_ASSETS_H

#include "base/bytes.h"

extern const ws_bytes_t ws_asset_body;
extern const ws_bytes_t ws_asset_script;
extern const ws_bytes_t ws_asset_script_hash;
extern const ws_bytes_t ws_asset_style;
extern const ws_bytes_t ws_asset_style_hash;

#endif
