// The file names no version, and a table of the wrong one gives plausible nonsense. The only
// evidence is whether the bodies decode to their ends, with the samples on instruction starts.
#include "disasm/pulley.h"
#include "interop/pulley/data.h"

// Gives a reader that has failed unless the function fits. Passes the function's hits.
static ws_reader_t check_function(const ws_pulley_data_t *data, uint32_t id, size_t *inout_hit) {
  const ws_pulley_hit_t *hits = data->hits.items;
  size_t next = *inout_hit;
  while (*inout_hit < data->hits.count && hits[*inout_hit].function == id) ++*inout_hit;
  ws_reader_t reader = ws_reader_of(data->functions.items[id].code, 0, NULL);
  while (ws_reader_remaining(&reader) > 0) {
    if (next < *inout_hit && hits[next].offset == ws_reader_offset(&reader)) next++;
    ws_read_pulley_instruction(&reader, NULL);
  }
  if (next < *inout_hit) {
    ws_reader_fail_at(&reader, hits[next].offset, "a sample inside an instruction");
  }
  return reader;
}

ws_status_t ws_pulley_check_code(ws_pulley_data_t *data, ws_profile_t *profile) {
  size_t hit = 0, misfits = 0;
  const char *example = NULL;
  for (uint32_t id = 0; id < data->functions.count; id++) {
    ws_pulley_function_t *function = &data->functions.items[id];
    ws_reader_t reader = check_function(data, id, &hit);
    function->is_listed = !reader.error;
    if (function->is_listed || misfits++ > 0) continue;
    example = ws_arena_format(&data->arena, "%s, offset 0x%zx: %s", function->name,
                              reader.error_offset, reader.error);
    if (!example) return ws_out_of_memory();
  }
  if (misfits == 0) return WS_OK;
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
