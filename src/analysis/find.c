#include "analysis/find.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_CANDIDATES = 8 };

// From worst to best.
typedef enum match_t { NO_MATCH, PART_OF_NAME, DROPPED_NAME, INLINED_NAME, INDEX, NAME } match_t;

static bool is_index_of(const ws_profile_t *profile, const ws_function_t *function,
                        const char *wanted) {
  if (function->kind != WS_FUNCTION_GUEST) return false;
  char index[sizeof "4294967295"];
  (void)snprintf(index, sizeof index, "%" PRIu32, function->index);
  const char *sign = strrchr(wanted, '#');
  if (!sign) return strcmp(wanted, index) == 0;
  ws_bytes_t module = {(const uint8_t *)wanted, (size_t)(sign - wanted)};
  return strcmp(sign + 1, index) == 0 &&
         ws_bytes_are(module, profile->modules.items[function->module].name);
}

// As in shortened names, ".." stands for any text.
static bool is_part_of(const char *name, const char *wanted) {
  for (const char *gap; (gap = strstr(wanted, "..")); wanted = gap + strlen("..")) {
    name = memmem(name, strlen(name), wanted, (size_t)(gap - wanted));
    if (!name) return false;
    name += gap - wanted;
  }
  return strstr(name, wanted);
}

static match_t match_row(const ws_profile_t *profile, const ws_row_t *row, const char *wanted) {
  if (row->group.kind == WS_FUNCTION_DROPPED) {
    return strcmp(row->group.name, wanted) == 0 ? DROPPED_NAME : NO_MATCH;
  }
  if (strcmp(row->group.name, wanted) == 0) return row->group.inlined ? INLINED_NAME : NAME;
  if (!row->group.inlined) {
    const ws_function_t *function = &profile->functions.items[row->function];
    if (function->raw_name && strcmp(function->raw_name, wanted) == 0) return NAME;
    if (is_index_of(profile, function, wanted)) return INDEX;
  }
  return is_part_of(row->group.name, wanted) ? PART_OF_NAME : NO_MATCH;
}

typedef struct matches_t {
  match_t best;
  size_t count;
  uint32_t rows[MOST_CANDIDATES];
} matches_t;

static matches_t match_rows(const ws_profile_t *profile, const ws_table_t *table,
                            const char *wanted) {
  matches_t matches = {0};
  for (uint32_t row = 0; row < table->rows.count; row++) {
    match_t match = match_row(profile, &table->rows.items[row], wanted);
    if (match == NO_MATCH || match < matches.best) continue;
    if (match > matches.best) matches = (matches_t){.best = match};
    if (matches.count < MOST_CANDIDATES) matches.rows[matches.count] = row;
    matches.count++;
  }
  return matches;
}

size_t ws_match_functions(const ws_profile_t *profile, const ws_table_t *table, const char *wanted,
                          bool *inout_rows) {
  match_t least = match_rows(profile, table, wanted).best;
  if (least > INLINED_NAME) least = INLINED_NAME;
  size_t count = 0;
  for (size_t row = 0; least != NO_MATCH && row < table->rows.count; row++) {
    if (match_row(profile, &table->rows.items[row], wanted) < least) continue;
    inout_rows[row] = true;
    count++;
  }
  return count;
}

// Consumes `message`, and ends it with the functions of the rows.
static ws_status_t list_candidates(ws_writer_t *message, const ws_names_t *names,
                                   const ws_table_t *table, const matches_t *matches) {
  for (size_t i = 0; i < matches->count && i < MOST_CANDIDATES; i++) {
    ws_row_t row = table->rows.items[matches->rows[i]];
    const ws_function_t *function = &names->profile->functions.items[row.function];
    if (table->grouping == WS_BY_LOCAL_INLINED) {
      row.group.name = function->name;
      row.group.inlined = false;
    }
    ws_write_format(message, "%s%s", i ? ", " : "", ws_row_name(names, &row));
    ws_write_row_mark(message, names, &row);
  }
  if (matches->count > MOST_CANDIDATES) {
    ws_write_format(message, " and %zu more", matches->count - MOST_CANDIDATES);
  }
  ws_status_t status = ws_error("%s", ws_writer_text(message));
  ws_writer_release(message);
  return status;
}

// The whole name of an inlined function must not be taken for a part of another's.
static ws_status_t refuse_inlined(const ws_names_t *names, const ws_walk_t *walk,
                                  const char *wanted) {
  ws_table_t table;
  ws_status_t status = ws_table_make(walk, WS_BY_LOCAL_INLINED, &table);
  matches_t matches = status ? (matches_t){0} : match_rows(names->profile, &table, wanted);
  if (matches.best == INLINED_NAME) {
    ws_writer_t message = {0};
    ws_write_format(&message, "\"%s\" was inlined: see report --inlined, or annotate ", wanted);
    status = list_candidates(&message, names, &table, &matches);
  }
  ws_table_release(&table);
  return status;
}

ws_status_t ws_find_function(const ws_names_t *names, const ws_walk_t *walk,
                             const ws_table_t *table, const char *wanted, uint32_t *out_row) {
  matches_t matches = match_rows(names->profile, table, wanted);
  if (matches.best <= PART_OF_NAME) WS_TRY(refuse_inlined(names, walk, wanted));
  if (matches.count == 0) return ws_error("no function in the profile matches \"%s\"", wanted);
  *out_row = matches.rows[0];
  if (matches.count == 1) return WS_OK;
  ws_writer_t message = {0};
  ws_write_format(&message,
                  "\"%s\" matches %zu functions; give a whole name or MODULE#INDEX: ", wanted,
                  matches.count);
  return list_candidates(&message, names, table, &matches);
}
