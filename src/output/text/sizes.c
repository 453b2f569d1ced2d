#include "output/text/sizes.h"

#include "analysis/sizes.h"

static void write_part(ws_writer_t *text, uint64_t bytes, uint64_t total, const char *name) {
  if (!bytes) return;
  ws_write_format(text, "%s %s %s", text->size ? "," : "", ws_share_figure(bytes, total).text,
                  name);
}

static void print_parts(ws_page_t *page, ws_size_parts_t parts, uint64_t total) {
  ws_writer_t text = {0};
  write_part(&text, parts.bodies, total, "code");
  write_part(&text, parts.data, total, "data");
  write_part(&text, parts.debug, total, "debug data and names");
  write_part(&text, parts.other, total, "other");
  ws_page_format(page, "%s bytes", ws_count_figure(total).text);
  if (total > 999) ws_page_format(page, " (%s)", ws_bytes_figure(total).text);
  ws_page_sentence(page, ":%s", ws_writer_text(&text));
  page->failed |= text.failed;
  ws_writer_release(&text);
}

static const char *bound_of(const ws_metric_t *metric) {
  return metric->accuracy == WS_EXACT ? "" : "at most ";
}

void ws_print_sizes(ws_page_t *page, const ws_profile_t *profile) {
  const ws_metric_t *size = ws_profile_find_metric(profile, WS_SIZE_METRIC);
  const ws_metric_t *never_ran = ws_profile_find_metric(profile, WS_NEVER_RAN_METRIC);
  const ws_metric_t *skipped = ws_profile_find_metric(profile, WS_SKIPPED_METRIC);
  ws_size_parts_t parts = ws_size_parts_of(profile);
  print_parts(page, parts, size->total);
  if (never_ran) {
    ws_page_format(page, "Never ran: %s%s bytes (%s of the code)", bound_of(never_ran),
                   ws_count_figure(never_ran->total).text,
                   ws_share_figure(never_ran->total, parts.bodies).text);
    ws_page_sentence(page, "; %s%s of %s %sfunctions", bound_of(never_ran),
                     ws_count_figure(parts.functions.total - parts.functions.ran).text,
                     ws_count_figure(parts.functions.total).text,
                     profile->own_files.count ? "own " : "");
  }
  if (skipped) {
    // A function that is missed as a whole takes its skipped code along.
    bool is_bound = never_ran && never_ran->accuracy == WS_EXACT;
    ws_page_sentence(page, "Skipped:   %s%s bytes (%s of the code), within the functions that ran",
                     is_bound ? bound_of(skipped) : "about ", ws_count_figure(skipped->total).text,
                     ws_share_figure(skipped->total, parts.bodies).text);
  }
  if (profile->metric != size) ws_page_sentence(page, "Shares are of '%s'.", profile->metric->name);
}
