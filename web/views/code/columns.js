// The figures beside a pane's code.
import { countText, metricText, printable, shareText, shortTimeText } from '../../base/format.js';
import { hasColumnByLine } from '../../model/lines.js';

/**
 * @typedef {import('../../model/code-rows.js').CodeRow} CodeRow
 * @typedef {import('../../model/figures.js').Figures} Figures
 * @typedef {{title: string, style: string, text: (row: CodeRow) => string}} Column
 */

/** @type {(metric: Figures['metric'], kind: string) => boolean} */
export const isMeasuredIn = (metric, kind) =>
  Boolean(metric.resolution) && !(metric.isOfExecutions && kind === 'native');

/**
 * The first column, or nothing where a share would look like a cost.
 * @type {(figures: Figures) => Omit<Column, 'style'> | undefined}
 */
export function selfColumn({ metric, total }) {
  if (metric.saysOnlyWhatIsCovered) return undefined;
  if (metric.isOfFile) return { title: 'bytes', text: ({ self }) => (self ? countText(self) : '') };
  return { title: 'self', text: ({ self }) => (self ? shareText(self, total) : '') };
}

/**
 * The columns after the self share, as `wasmscope annotate` has them.
 * @type {(level: import('../../model/code.js').Level, figures: Figures) => Column[]}
 */
export function paneColumns({ kind, rows }, figures) {
  /** @type {Column[]} */
  const columns = [];
  /** @type {(title: string, style: string, text: Column['text']) => unknown} */
  const add = (title, style, text) => columns.push({ title, style, text });
  if (figures.metric.hasStacks && isMeasuredIn(figures.metric, kind)) {
    add('callees', 'dim', ({ self, total }) =>
      total > self ? shareText(total - self, figures.total) : '',
    );
  }
  figures.others.forEach(({ metric }, i) => {
    // For one instruction, that is its count.
    const isCount = metric.isOfExecutions && kind === 'wasm';
    if (!hasColumnByLine(metric) || !isMeasuredIn(metric, kind) || isCount) return;
    add(printable(metric.name), 'other', ({ others }) =>
      others[i] ? metricText(metric, others[i]) : '',
    );
  });
  if (figures.isWhole && rows.some(({ count }) => count !== undefined)) {
    const { lacksCounts } = figures.profile.data;
    const idle = figures.profile.idleWord();
    add(lacksCounts ? 'ran' : 'count', 'count', ({ count }) =>
      count === undefined ? '' : !count ? idle : lacksCounts ? 'yes' : countText(count),
    );
    if (kind === 'source' && rows.some((row) => row.isPartial)) {
      add('branches', 'partly', (row) => (row.isPartial ? `${row.ways?.join(' of ')}` : ''));
    }
    if (figures.time?.resolution)
      add('self/count', 'each', (row) => shortTimeText(figures.timeEach(row, row.count)));
  }
  // Beside other figures, a column without any would only take room from the code.
  const used = columns.filter(({ text }) => rows.some(text));
  return columns.length > 1 ? used : columns;
}
