// The names of the rows that gather functions by package or by generic function.
#ifndef WS_ANALYSIS_LABELS_H
#define WS_ANALYSIS_LABELS_H

#include "analysis/package.h"

// Set the first two fields, which are borrowed, and leave the rest zero. Use it for one kind of
// label only.
typedef struct ws_labeller_t {
  const ws_profile_t *profile;
  ws_strings_t *strings;  // Gets the labels, so equal ones are equal pointers.
  ws_package_finder_t packages;
  ws_key_set_t keys;  // Name and file.
  WS_VECTOR(const char *) labels;
  ws_writer_t text;
} ws_labeller_t;

// `name` and `file` are the profile's own text. As for ws_write_package, but with WS_NO_PACKAGE.
WS_MUST_USE ws_status_t ws_label_package(ws_labeller_t *labeller, const char *name,
                                         const char *file, const char **out_label);
// As for ws_write_generic_name.
WS_MUST_USE ws_status_t ws_label_generic(ws_labeller_t *labeller, const char *name,
                                         const char **out_label);
void ws_labeller_release(ws_labeller_t *labeller);

#endif
