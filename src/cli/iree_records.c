#include "cli/iree_records.h"

#include <inttypes.h>
#include <math.h>

#include "output/json.h"
#include "output/text/page.h"

static const char *const kinds[] = {[WS_IREE_WORKGROUP] = "workgroup",
                                    [WS_IREE_PRINT] = "print",
                                    [WS_IREE_VALUE] = "value",
                                    [WS_IREE_LOAD] = "load",
                                    [WS_IREE_STORE] = "store"};

typedef struct lister_t {
  ws_page_t page;
  bool as_json;
  size_t limit;
  size_t count;
  const ws_iree_module_t *module;
  ws_writer_t text;
} lister_t;

static double float_of(uint64_t bits, const ws_iree_type_t *type) {
  unsigned exponent_bits = type->bits - 1 - type->fraction_bits;
  int greatest = (1 << exponent_bits) - 1;
  int exponent = (int)(bits >> type->fraction_bits) & greatest;
  uint64_t one = UINT64_C(1) << type->fraction_bits, fraction = bits & (one - 1);
  double magnitude = ldexp((double)(exponent ? one + fraction : 2 * fraction),
                           exponent - greatest / 2 - (int)type->fraction_bits);
  if (exponent == greatest) magnitude = fraction ? (double)NAN : (double)INFINITY;
  return bits >> (type->bits - 1) ? -magnitude : magnitude;
}

static ws_figure_t address_figure(uint64_t address) {
  ws_figure_t figure;
  (void)snprintf(figure.text, sizeof figure.text, "0x%" PRIx64, address);
  return figure;
}

static ws_figure_t value_figure(const ws_iree_record_t *record) {
  const ws_iree_type_t *type = record->type;
  uint64_t mask = UINT64_MAX >> (64 - type->bits), bits = record->bits & mask;
  if (type->family == WS_IREE_POINTER) return address_figure(bits);
  ws_figure_t figure;
  if (type->family == WS_IREE_FLOAT) {
    // Enough digits to tell any two values of the type apart.
    int digits = (int)ceil((type->fraction_bits + 1) * log10(2)) + 1;
    (void)snprintf(figure.text, sizeof figure.text, "%.*g", digits, float_of(bits, type));
  } else {
    bool is_negative = type->family == WS_IREE_SIGNED && bits >> (type->bits - 1);
    (void)snprintf(figure.text, sizeof figure.text, "%s%" PRIu64, is_negative ? "-" : "",
                   is_negative ? -bits & mask : bits);
  }
  return figure;
}

static const char *function_of(const lister_t *lister, const ws_iree_record_t *record) {
  const ws_iree_metadata_t *metadata = &lister->module->metadata;
  return metadata->function_names.items[metadata->site_functions.items[record->site]];
}

static const char *text_of(lister_t *lister, const ws_iree_record_t *record) {
  lister->text.size = 0;
  ws_write_utf8(&lister->text, record->text);
  return ws_writer_text(&lister->text);
}

static void print_details(lister_t *lister, const ws_iree_record_t *record) {
  ws_page_t *page = &lister->page;
  const uint32_t *id = record->id.along, *grid = record->grid.along;
  if (record->tag == WS_IREE_WORKGROUP) {
    ws_page_format(page,
                   "%" PRIu32 ",%" PRIu32 ",%" PRIu32 " of %" PRIu32 "x%" PRIu32 "x%" PRIu32
                   ", processor %" PRIu32 ", site %" PRIu32 ", %s",
                   id[0], id[1], id[2], grid[0], grid[1], grid[2], record->processor, record->site,
                   function_of(lister, record));
  } else if (record->tag == WS_IREE_VALUE) {
    ws_page_format(page, "%" PRIu32 " = %s (%s)", record->ordinal, value_figure(record).text,
                   record->type->name);
  } else if (record->tag == WS_IREE_PRINT) {
    ws_page_format(page, "%s", text_of(lister, record));
  } else {
    ws_page_format(page, "%" PRIu32 " byte%s at %s", record->length, ws_plural(record->length),
                   address_figure(record->address).text);
  }
}

static void print_record(lister_t *lister, const ws_iree_record_t *record) {
  ws_page_t *page = &lister->page;
  if (lister->count == 0) {
    ws_page_format(page, "%-8s %10s %10s  record", "module", "offset", "workgroup");
    ws_page_end_line(page);
  }
  ws_page_format(
      page, "%-8s %10s %10s  %-9s ", lister->module->name, address_figure(record->offset).text,
      record->site == WS_NONE ? "lost" : address_figure(record->owner).text, kinds[record->tag]);
  print_details(lister, record);
  ws_page_end_line(page);
}

static json_t *grid_record(ws_grid_t grid) {
  return json_pack("[I, I, I]", (json_int_t)grid.along[0], (json_int_t)grid.along[1],
                   (json_int_t)grid.along[2]);
}

// Values and addresses are text, since JSON's readers lose some 64-bit integers and floats.
static json_t *details_of(lister_t *lister, const ws_iree_record_t *record) {
  if (record->tag == WS_IREE_WORKGROUP) {
    return json_pack("{s:s, s:o, s:o, s:I}", "function", function_of(lister, record), "id",
                     grid_record(record->id), "grid", grid_record(record->grid), "processor",
                     (json_int_t)record->processor);
  }
  if (record->tag == WS_IREE_VALUE) {
    return json_pack("{s:I, s:s, s:s}", "ordinal", (json_int_t)record->ordinal, "type",
                     record->type->name, "value", value_figure(record).text);
  }
  if (record->tag == WS_IREE_PRINT) return json_pack("{s:s}", "text", text_of(lister, record));
  return json_pack("{s:s, s:I}", "address", address_figure(record->address).text, "bytes",
                   (json_int_t)record->length);
}

// Consumes `value`.
static ws_status_t write_item(FILE *stream, size_t index, json_t *value) {
  return ws_put_spaced_json(stream, index ? ",\n    " : "\n    ", value);
}

static ws_status_t write_record(lister_t *lister, const ws_iree_record_t *record) {
  bool is_lost = record->site == WS_NONE;
  json_t *item = json_pack("{s:s, s:I, s:s, s:o, s:o}", "module", lister->module->name, "offset",
                           (json_int_t)record->offset, "kind", kinds[record->tag], "workgroup",
                           is_lost ? json_null() : json_integer((json_int_t)record->owner), "site",
                           is_lost ? json_null() : json_integer(record->site));
  ws_value_join(&item, details_of(lister, record));
  return write_item(lister->page.stream, lister->count, item);
}

static ws_status_t list_record(void *context, const ws_iree_record_t *record) {
  lister_t *lister = context;
  if (lister->count < lister->limit && !ferror(lister->page.stream)) {
    if (lister->as_json) {
      WS_TRY(write_record(lister, record));
    } else {
      print_record(lister, record);
    }
  }
  lister->count++;
  return WS_OK;
}

static ws_status_t list_rings(lister_t *lister, ws_iree_file_t *file) {
  for (size_t i = 0; i < file->rings.count; i++) {
    const ws_iree_module_ring_t *ring = &file->rings.items[i];
    lister->module = &file->modules.items[ring->module];
    ws_iree_outcome_t outcome;
    WS_TRY(ws_iree_file_walk(file, ring, (ws_iree_visitor_t){list_record, lister}, &outcome));
  }
  return ws_writer_status(&lister->text);
}

static ws_status_t list_as_json(lister_t *lister, ws_iree_file_t *file) {
  FILE *stream = lister->page.stream;
  (void)fputs("{\n  \"records\": [", stream);
  WS_TRY(list_rings(lister, file));
  (void)fprintf(stream, "%s],\n  \"notes\": [", lister->count ? "\n  " : "");
  for (size_t i = 0; i < file->notes.count; i++) {
    WS_TRY(write_item(stream, i, json_string(file->notes.items[i])));
  }
  (void)fprintf(stream, "%s]\n}\n", file->notes.count ? "\n  " : "");
  return WS_OK;
}

static ws_status_t list_as_text(lister_t *lister, ws_iree_file_t *file) {
  ws_page_t *page = &lister->page;
  WS_TRY(list_rings(lister, file));
  if (lister->count == 0) ws_page_sentence(page, "No records.");
  if (lister->count > lister->limit) {
    ws_page_sentence(page, "... %s more", ws_count_figure(lister->count - lister->limit).text);
  }
  if (file->notes.count) ws_page_end_line(page);
  for (size_t i = 0; i < file->notes.count; i++) {
    ws_page_sentence(page, "Note: %s", file->notes.items[i]);
  }
  return WS_OK;
}

ws_status_t ws_list_iree_records(ws_iree_file_t *file, bool as_json, size_t limit, FILE *stream) {
  lister_t lister = {.page = {.stream = stream}, .as_json = as_json, .limit = limit};
  ws_status_t status = as_json ? list_as_json(&lister, file) : list_as_text(&lister, file);
  ws_writer_release(&lister.text);
  return ws_page_close(&lister.page, status);
}
