// Lists the records of an IREE instrument file one by one.
#include <inttypes.h>
#include <jansson.h>
#include <math.h>

#include "interop/iree/file.h"

static const char *const kinds[] = {[WS_IREE_WORKGROUP] = "workgroup",
                                    [WS_IREE_PRINT] = "print",
                                    [WS_IREE_VALUE] = "value",
                                    [WS_IREE_LOAD] = "load",
                                    [WS_IREE_STORE] = "store"};

typedef struct lister_t {
  FILE *stream;
  bool as_json;
  size_t limit;
  size_t count;
  const ws_iree_module_t *module;
  ws_writer_t text;
  ws_writer_t printable;
} lister_t;

typedef struct figure_t {
  char text[32];
} figure_t;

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

static figure_t address_figure(uint64_t address) {
  figure_t figure;
  (void)snprintf(figure.text, sizeof figure.text, "0x%" PRIx64, address);
  return figure;
}

static figure_t value_figure(const ws_iree_record_t *record) {
  const ws_iree_type_t *type = record->type;
  uint64_t mask = UINT64_MAX >> (64 - type->bits), bits = record->bits & mask;
  if (type->family == WS_IREE_POINTER) return address_figure(bits);
  figure_t figure;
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

static void end_line(lister_t *lister) {
  ws_writer_t *text = &lister->text;
  while (text->size && text->data[text->size - 1] == ' ') text->size--;
  ws_write_printable(&lister->printable, ws_writer_text(text));
  (void)fprintf(lister->stream, "%s\n", ws_writer_text(&lister->printable));
  text->size = lister->printable.size = 0;
}

static void print_details(lister_t *lister, const ws_iree_record_t *record) {
  ws_writer_t *line = &lister->text;
  const uint32_t *id = record->id.along, *grid = record->grid.along;
  if (record->tag == WS_IREE_WORKGROUP) {
    ws_write_format(line,
                    "%" PRIu32 ",%" PRIu32 ",%" PRIu32 " of %" PRIu32 "x%" PRIu32 "x%" PRIu32
                    ", processor %" PRIu32 ", site %" PRIu32 ", %s",
                    id[0], id[1], id[2], grid[0], grid[1], grid[2], record->processor, record->site,
                    function_of(lister, record));
  } else if (record->tag == WS_IREE_VALUE) {
    ws_write_format(line, "%" PRIu32 " = %s (%s)", record->ordinal, value_figure(record).text,
                    record->type->name);
  } else if (record->tag == WS_IREE_PRINT) {
    ws_write_utf8(line, record->text);
  } else {
    ws_write_format(line, "%" PRIu32 " byte%s at %s", record->length,
                    record->length == 1 ? "" : "s", address_figure(record->address).text);
  }
}

static void print_record(lister_t *lister, const ws_iree_record_t *record) {
  ws_writer_t *line = &lister->text;
  if (lister->count == 0) {
    ws_write_format(line, "%-8s %10s %10s  record", "module", "offset", "workgroup");
    end_line(lister);
  }
  ws_write_format(
      line, "%-8s %10s %10s  %-9s ", lister->module->name, address_figure(record->offset).text,
      record->site == WS_NONE ? "lost" : address_figure(record->owner).text, kinds[record->tag]);
  print_details(lister, record);
  end_line(lister);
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
  if (record->tag == WS_IREE_PRINT) {
    lister->text.size = 0;
    ws_write_utf8(&lister->text, record->text);
    return json_pack("{s:s}", "text", ws_writer_text(&lister->text));
  }
  return json_pack("{s:s, s:I}", "address", address_figure(record->address).text, "bytes",
                   (json_int_t)record->length);
}

// Consumes `value`.
static ws_status_t write_item(FILE *stream, size_t index, json_t *value) {
  (void)fputs(index ? ",\n    " : "\n    ", stream);
  int result = json_dumpf(value, stream, JSON_ENCODE_ANY);
  json_decref(value);
  return result == 0 || ferror(stream) ? WS_OK : ws_out_of_memory();
}

static ws_status_t write_record(lister_t *lister, const ws_iree_record_t *record) {
  bool is_lost = record->site == WS_NONE;
  json_t *item = json_pack("{s:s, s:I, s:s, s:o, s:o}", "module", lister->module->name, "offset",
                           (json_int_t)record->offset, "kind", kinds[record->tag], "workgroup",
                           is_lost ? json_null() : json_integer((json_int_t)record->owner), "site",
                           is_lost ? json_null() : json_integer(record->site));
  if (json_object_update_new(item, details_of(lister, record)) == 0) {
    return write_item(lister->stream, lister->count, item);
  }
  json_decref(item);
  return ws_out_of_memory();
}

static ws_status_t list_record(void *context, const ws_iree_record_t *record) {
  lister_t *lister = context;
  if (lister->count < lister->limit && !ferror(lister->stream)) {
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
  return WS_OK;
}

static ws_status_t list_as_json(lister_t *lister, ws_iree_file_t *file) {
  FILE *stream = lister->stream;
  (void)fputs("{\n  \"records\": [", stream);
  WS_TRY(list_rings(lister, file));
  (void)fprintf(stream, "%s],\n  \"notes\": [", lister->count ? "\n  " : "");
  for (size_t i = 0; i < file->notes.count; i++) {
    WS_TRY(write_item(stream, i, json_string(file->notes.items[i])));
  }
  (void)fprintf(stream, "%s]\n}\n", file->notes.count ? "\n  " : "");
  return WS_OK;
}

static void print_in_thousands(FILE *stream, size_t count) {
  if (count >= 1000) print_in_thousands(stream, count / 1000);
  (void)fprintf(stream, count >= 1000 ? ",%03zu" : "%zu", count % 1000);
}

static ws_status_t list_as_text(lister_t *lister, ws_iree_file_t *file) {
  FILE *stream = lister->stream;
  WS_TRY(list_rings(lister, file));
  if (lister->count == 0) (void)fputs("No records.\n", stream);
  if (lister->count > lister->limit) {
    (void)fputs("... ", stream);
    print_in_thousands(stream, lister->count - lister->limit);
    (void)fputs(" more\n", stream);
  }
  for (size_t i = 0; i < file->notes.count; i++) {
    (void)fprintf(stream, "%sNote: %s\n", i ? "" : "\n", file->notes.items[i]);
  }
  return WS_OK;
}

ws_status_t ws_list_iree_records(ws_iree_file_t *file, bool as_json, size_t limit, FILE *stream) {
  lister_t lister = {.stream = stream, .as_json = as_json, .limit = limit};
  ws_status_t status = as_json ? list_as_json(&lister, file) : list_as_text(&lister, file);
  if (!status && (lister.text.failed || lister.printable.failed)) status = ws_out_of_memory();
  ws_writer_release(&lister.text);
  ws_writer_release(&lister.printable);
  return status;
}
