// What the page shows, kept in the URL's fragment. Every value is text, and '' is the default.

const blankState = {
  metric: '', // Its name
  thread: '',
  series: '', // Its number
  view: '', // flame, functions or lines
  search: '',
  own: '', // Library code is charged to the user's lines.
  inverted: '',
  inlined: '',
  folded: '', // Recursion
  old: '', // The old profile sets the widths of a differential flame graph.
  range: '', // FROM-TO in milliseconds
  zoom: '', // Function ids from the root, joined by dots
  fn: '',
  host: '', // The function whose code holds an inlined `fn`
  at: '', // The key of a row of code
  sort: '', // A column's title, after a minus for the reverse order
  wide: '', // The code fills the window.
  theme: '',
};

/**
 * @typedef {typeof blankState} State
 * @typedef {(changes: Partial<State>) => void} Update
 */

/** Changes of these make an entry in the browser's history. */
const navigating = ['metric', 'thread', 'view', 'range', 'zoom', 'inverted', 'own'];
/** Browsers refuse history that is rewritten as fast as a key repeats. */
const SAVE_DELAY = 100;

function stateOfUrl() {
  const given = new URLSearchParams(location.hash.slice(1));
  const entries = Object.keys(blankState).map((key) => [key, given.get(key) ?? '']);
  return /** @type {State} */ (Object.fromEntries(entries));
}

/** @param {State} state */
function urlOfState(state) {
  return `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
}

export class Store {
  state = stateOfUrl();
  #timer = 0;
  #onChange;

  /** @param {(state: State) => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    addEventListener('hashchange', () => {
      clearTimeout(this.#timer);
      this.state = stateOfUrl();
      onChange(this.state);
    });
  }

  /** @type {Update} */
  update = (changes) => {
    const before = this.state;
    this.state = { ...before, ...changes };
    clearTimeout(this.#timer);
    const keys = /** @type {(keyof State)[]} */ (navigating);
    if (keys.some((key) => before[key] !== this.state[key])) {
      history.replaceState(null, '', urlOfState(before));
      history.pushState(null, '', urlOfState(this.state));
    } else {
      const save = () => history.replaceState(null, '', urlOfState(this.state));
      this.#timer = setTimeout(save, SAVE_DELAY);
    }
    this.#onChange(this.state);
  };
}
