/** What `--count` takes, in the order of ws_count_kind_t. */
export const countKinds = ['order', 'calls', 'blocks', 'stacks'];
