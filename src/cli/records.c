#include "cli/records.h"

#include "base/os/gzip.h"
#include "cli/inputs.h"
#include "cli/view_output.h"
#include "interop/iree/file.h"

ws_status_t ws_report_records(const ws_arguments_t *arguments, bool as_json) {
  const char *from = ws_argument_text(arguments, "from", "iree");
  if (strcmp(from, "iree") != 0) ws_usage_error(arguments, "--from takes iree, not '%s'", from);
  size_t limit = ws_argument_limit(arguments, "limit", 0);
  const char *path = ws_profile_path(arguments);
  ws_writer_t contents = {0};
  ws_iree_file_t file = {0};
  ws_status_t status = ws_file_read_expanded(path, INT32_MAX, ws_iree_has_magic, &contents);
  if (!status) {
    status = ws_status_prefix(ws_iree_file_read(ws_writer_bytes(&contents), &file), "%s", path);
  }
  ws_output_t output;
  if (!status) status = ws_open_view_output(arguments, &output);
  if (!status) {
    status = ws_output_close(&output, ws_list_iree_records(&file, as_json, limit, output.stream));
  }
  ws_iree_file_release(&file);
  ws_writer_release(&contents);
  return status;
}
