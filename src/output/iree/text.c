#include "output/iree/text.h"

#include <inttypes.h>

#include "output/iree/summary.h"

enum { GAP = 2 };

static const char *const titles[WS_WORK_KIND_COUNT] = {
    "workgroups", "dispatches", "loads", "bytes loaded", "stores", "bytes stored"};

typedef struct printer_t {
  ws_text_view_t *view;
  ws_page_t *page;
  const ws_report_options_t *options;
  ws_dispatch_summary_t summary;
} printer_t;

static const char *reason_for_nothing(const printer_t *printer) {
  const ws_profile_t *profile = printer->view->profile;
  bool has_functions = false;
  for (size_t i = 0; i < profile->modules.count; i++) {
    has_functions |= profile->modules.items[i].defined_function_count > 0;
  }
  if (!has_functions) return "No functions: the program has no dispatch that IREE instruments.";
  if (profile->notes.count) return "No workgroups: none is in what could be read.";
  return "No records: nothing was dispatched, or it ran on a backend other than llvm-cpu.";
}

static void print_accesses(ws_page_t *page, const char *title, const ws_work_t *work) {
  const uint64_t *of = work->of;
  ws_page_sentence(page, "%s%s load%s of %s bytes, %s store%s of %s bytes", title,
                   ws_count_figure(of[WS_LOADS]).text, ws_plural(of[WS_LOADS]),
                   ws_count_figure(of[WS_LOADED_BYTES]).text, ws_count_figure(of[WS_STORES]).text,
                   ws_plural(of[WS_STORES]), ws_count_figure(of[WS_STORED_BYTES]).text);
}

static void print_header(const printer_t *printer) {
  ws_page_t *page = printer->page;
  const ws_work_t *work = &printer->view->profile->work;
  const ws_dispatch_summary_t *summary = &printer->summary;
  const ws_dispatches_t *all = &summary->all;
  ws_page_sentence(page, "%s workgroup%s in %s dispatch%s, from %s of %s site%s",
                   ws_count_figure(page->total).text, ws_plural(page->total),
                   ws_count_figure(work->of[WS_DISPATCHES]).text,
                   work->of[WS_DISPATCHES] == 1 ? "" : "es",
                   ws_count_figure(summary->sites.count).text,
                   ws_count_figure(summary->site_count).text, ws_plural(summary->site_count));
  if (summary->has_accesses) print_accesses(page, "", work);
  if (all->without_site.of[WS_LOADS] || all->without_site.of[WS_STORES]) {
    print_accesses(page,
                   "Of those, in no row because their workgroup is lost: ", &all->without_site);
  }
  if (all->lost_bytes) {
    ws_page_style(page, WS_WARNING);
    ws_page_sentence(page, "Lost: %s bytes of records, %s of those written.",
                     ws_count_figure(all->lost_bytes).text,
                     ws_share_figure(all->lost_bytes, all->lost_bytes + all->read_bytes).text);
  }
  if (page->total) return;
  ws_page_style(page, WS_WARNING);
  ws_page_sentence(page, "%s", reason_for_nothing(printer));
}

static int columns_of(const printer_t *printer, size_t kind) {
  return GAP + ws_count_columns(printer->view->profile->work.of[kind], titles[kind]);
}

static void print_titles(const printer_t *printer, size_t kind_count) {
  ws_page_end_line(printer->page);
  ws_page_style(printer->page, WS_BOLD);
  ws_page_format(printer->page, "%*s", WS_SHARE_COLUMNS, "share");
  for (size_t kind = 0; kind < kind_count; kind++) {
    ws_page_format(printer->page, "%*s", columns_of(printer, kind), titles[kind]);
  }
  ws_page_format(printer->page, "%*s", GAP, "");
}

static void print_work(const printer_t *printer, const ws_work_t *work, size_t kind_count,
                       uint64_t hottest) {
  ws_page_t *page = printer->page;
  ws_page_heat(page, work->of[WS_WORKGROUPS], hottest);
  ws_page_share(page, work->of[WS_WORKGROUPS]);
  ws_page_style(page, WS_PLAIN);
  for (size_t kind = 0; kind < kind_count; kind++) {
    ws_page_format(page, "%*s", columns_of(printer, kind), ws_count_figure(work->of[kind]).text);
  }
  ws_page_format(page, "%*s", GAP, "");
}

// The rows of a table that the options leave out.
typedef struct rest_t {
  size_t count;
  ws_work_t work;
} rest_t;

static bool is_shown(const printer_t *printer, size_t row, const ws_work_t *work, rest_t *rest) {
  if (row - rest->count < printer->options->limit &&
      ws_reaches(work->of[WS_WORKGROUPS], printer->options->threshold, printer->page->total)) {
    return true;
  }
  rest->count++;
  ws_work_add(&rest->work, work);
  return false;
}

static void print_rest(const printer_t *printer, const rest_t *rest, size_t kind_count) {
  if (!rest->count) return;
  print_work(printer, &rest->work, kind_count, printer->page->total);
  ws_page_style(printer->page, WS_DIM);
  ws_page_format(printer->page, "... %s more", ws_count_figure(rest->count).text);
  ws_page_end_line(printer->page);
}

static void print_functions(const printer_t *printer, const ws_rows_t *rows) {
  size_t kind_count = ws_known_work(&printer->summary);
  print_titles(printer, kind_count);
  ws_page_format(printer->page, "function");
  ws_page_end_line(printer->page);
  rest_t rest = {0};
  for (size_t i = 0; i < rows->count && rows->items[i].self; i++) {
    const ws_work_t *work = &printer->summary.functions.items[rows->items[i].function];
    if (!is_shown(printer, i, work, &rest)) continue;
    print_work(printer, work, kind_count, rows->items[0].self);
    ws_print_function(printer->view, &rows->items[i], 0);
    ws_page_end_line(printer->page);
  }
  print_rest(printer, &rest, kind_count);
}

typedef struct label_t {
  char text[64];
} label_t;

static label_t site_label(const ws_profile_t *profile, const ws_site_row_t *row) {
  label_t label;
  bool has_several = profile->modules.count > 1;
  (void)snprintf(label.text, sizeof label.text, "%.32s%s%" PRIu32,
                 has_several ? profile->modules.items[row->module].name : "",
                 has_several ? ":" : "", row->index);
  return label;
}

static label_t grid_label(const ws_site_row_t *row) {
  label_t label = {"varies"};
  const uint32_t *along = row->site->grid.along;
  if (!along[0]) return label;
  (void)snprintf(label.text, sizeof label.text, "%" PRIu32 "x%" PRIu32 "x%" PRIu32, along[0],
                 along[1], along[2]);
  return label;
}

static int widen(int columns, label_t label) {
  return (int)strlen(label.text) > columns ? (int)strlen(label.text) : columns;
}

static void print_sites(const printer_t *printer) {
  const ws_profile_t *profile = printer->view->profile;
  const ws_site_row_t *rows = printer->summary.sites.items;
  size_t count = printer->summary.sites.count, kind_count = ws_known_work(&printer->summary);
  int site_columns = (int)strlen("site"), grid_columns = (int)strlen("grid");
  for (size_t i = 0; i < count && i < printer->options->limit; i++) {
    site_columns = widen(site_columns, site_label(profile, &rows[i]));
    grid_columns = widen(grid_columns, grid_label(&rows[i]));
  }
  print_titles(printer, kind_count);
  ws_page_format(printer->page, "%-*s  %-*s  function", site_columns, "site", grid_columns, "grid");
  ws_page_end_line(printer->page);
  rest_t rest = {0};
  for (size_t i = 0; i < count; i++) {
    if (!is_shown(printer, i, &rows[i].site->work, &rest)) continue;
    print_work(printer, &rows[i].site->work, kind_count, rows[0].site->work.of[WS_WORKGROUPS]);
    ws_page_format(printer->page, "%-*s  %-*s  ", site_columns, site_label(profile, &rows[i]).text,
                   grid_columns, grid_label(&rows[i]).text);
    ws_page_name(printer->page, profile->functions.items[rows[i].function].name, 0);
    ws_page_end_line(printer->page);
  }
  print_rest(printer, &rest, kind_count);
}

static void print_processors(const printer_t *printer) {
  const size_t kind_count = WS_WORKGROUPS + 1;
  print_titles(printer, kind_count);
  ws_page_format(printer->page, "processor");
  ws_page_end_line(printer->page);
  rest_t rest = {0};
  for (size_t i = 0; i < printer->summary.all.processors.count; i++) {
    const ws_processor_t *processor = &printer->summary.all.processors.items[i];
    ws_work_t work = {.of[WS_WORKGROUPS] = processor->workgroups};
    if (!is_shown(printer, i, &work, &rest)) continue;
    print_work(printer, &work, kind_count, printer->page->total);
    ws_page_format(printer->page, "%" PRIu32, processor->id);
    ws_page_end_line(printer->page);
  }
  print_rest(printer, &rest, kind_count);
}

static ws_status_t print_tables(const printer_t *printer) {
  const ws_report_options_t *options = printer->options;
  if (options->by != WS_BY_FUNCTION) {
    return ws_print_table(printer->view, options->by, options->limit, options->threshold);
  }
  ws_table_t table;
  ws_status_t status = ws_table_make(&printer->view->walk, WS_BY_FUNCTION, &table);
  if (!status) {
    print_functions(printer, &table.rows);
    print_sites(printer);
    print_processors(printer);
  }
  ws_table_release(&table);
  return status;
}

ws_status_t ws_print_dispatches(ws_text_view_t *view, const ws_report_options_t *options) {
  printer_t printer = {.view = view, .page = &view->page, .options = options};
  ws_status_t status = ws_dispatch_summary_make(view->profile, &printer.summary);
  if (!status) print_header(&printer);
  if (!status && view->profile->total) status = print_tables(&printer);
  ws_dispatch_summary_release(&printer.summary);
  return status;
}
