/** What `--count` takes for any module, with the numbers of ws_count_kind_t. */
export const kindNumbers = { order: 1, calls: 2, blocks: 3, stacks: 4, coverage: 6 };
export const countKinds = Object.keys(kindNumbers);
