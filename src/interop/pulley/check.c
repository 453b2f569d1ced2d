// The file names no version, and a table of the wrong one gives plausible nonsense. The only
// evidence is whether the bodies decode to their ends, with the samples on instruction starts.
#include "disasm/pulley.h"
#include "interop/pulley/data.h"

typedef struct fit_t {
  ws_reader_t reader;  // It has failed unless the function fits.
  bool needs_version;  // The other numbering reads it otherwise.
} fit_t;

// Passes the function's hits.
static fit_t check_function(const ws_pulley_data_t *data, ws_isa_t isa, uint32_t id,
                            size_t *inout_hit) {
  const ws_pulley_hit_t *hits = data->hits.items;
  size_t next = *inout_hit;
  while (*inout_hit < data->hits.count && hits[*inout_hit].function == id) ++*inout_hit;
  fit_t fit = {.reader = ws_reader_of(data->functions.items[id].code, 0, NULL)};
  while (ws_reader_remaining(&fit.reader) > 0) {
    if (next < *inout_hit && hits[next].offset == ws_reader_offset(&fit.reader)) next++;
    fit.needs_version |= ws_read_pulley_instruction(&fit.reader, isa, NULL);
  }
  if (next < *inout_hit) {
    ws_reader_fail_at(&fit.reader, hits[next].offset, "a sample inside an instruction");
  }
  return fit;
}

static size_t count_misfits(const ws_pulley_data_t *data, ws_isa_t isa) {
  size_t hit = 0, count = 0;
  for (uint32_t id = 0; id < data->functions.count; id++) {
    count += check_function(data, isa, id, &hit).reader.error != NULL;
  }
  return count;
}

// Whether the choice is certain.
static bool choose_version(ws_pulley_data_t *data) {
  size_t older = count_misfits(data, WS_ISA_PULLEY), newer = count_misfits(data, WS_ISA_PULLEY_52);
  data->isa = newer < older ? WS_ISA_PULLEY_52 : WS_ISA_PULLEY;
  return (older == 0) != (newer == 0);
}

static ws_status_t note_misfits(ws_pulley_data_t *data, size_t misfits, const char *example,
                                ws_profile_t *profile) {
  // The rest then decode only by chance.
  bool is_other_version = misfits > data->functions.count / 2;
  for (size_t i = 0; is_other_version && i < data->functions.count; i++) {
    data->functions.items[i].is_listed = false;
  }
  return ws_profile_add_note(profile,
                             "The bytecode of " WS_PULLEY_VERSIONS
                             " does not fit %zu of %zu functions (%s), so %s. The "
                             "shares of functions still hold.",
                             misfits, data->functions.count, example,
                             is_other_version
                                 ? "another version probably wrote the file, and nothing is listed"
                                 : "those are not listed");
}

ws_status_t ws_pulley_check_code(ws_pulley_data_t *data, ws_profile_t *profile) {
  bool knows_version = choose_version(data);
  size_t hit = 0, misfits = 0, doubtful = 0;
  const char *example = NULL;
  for (uint32_t id = 0; id < data->functions.count; id++) {
    ws_pulley_function_t *function = &data->functions.items[id];
    size_t first_hit = hit;
    fit_t fit = check_function(data, data->isa, id, &hit);
    bool is_doubtful = !fit.reader.error && fit.needs_version && !knows_version;
    doubtful += is_doubtful && hit > first_hit;
    function->is_listed = !fit.reader.error && !is_doubtful;
    if (!fit.reader.error || misfits++ > 0) continue;
    example = ws_arena_format(&data->arena, "%s, offset 0x%zx: %s", function->name,
                              fit.reader.error_offset, fit.reader.error);
    if (!example) return ws_out_of_memory();
  }
  if (misfits) WS_TRY(note_misfits(data, misfits, example, profile));
  if (doubtful == 0) return WS_OK;
  return ws_profile_add_note(
      profile,
      "Wasmtime 52 renumbered some opcodes, and the file does not show which "
      "numbers it has. Sampled functions that use them are not listed: %zu.",
      doubtful);
}
