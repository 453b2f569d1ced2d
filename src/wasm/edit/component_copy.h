// Writes a changed copy of a component. It must have passed ws_component_read.
#ifndef WS_WASM_EDIT_COMPONENT_COPY_H
#define WS_WASM_EDIT_COMPONENT_COPY_H

#include "base/reader.h"
#include "base/writer.h"
#include "wasm/component.h"

// Appends what takes the place of a section's payload.
typedef ws_status_t ws_payload_writer_t(void *context, ws_component_section_t id,
                                        ws_reader_t payload, ws_writer_t *output);

// Appends the header and the sections of one component. Nested ones are for `write_payload`.
WS_MUST_USE ws_status_t ws_component_copy(ws_reader_t component, ws_payload_writer_t *write_payload,
                                          void *context, ws_writer_t *output);

// Appends what takes the place of the core module with that number in ws_core_modules_t.
typedef ws_status_t ws_core_module_writer_t(void *context, size_t number, ws_writer_t *output);

// Appends a copy in which only the core modules differ, so that every index keeps its meaning.
WS_MUST_USE ws_status_t ws_component_replace_modules(ws_bytes_t component,
                                                     ws_core_module_writer_t *write_module,
                                                     void *context, ws_writer_t *output);

#endif
