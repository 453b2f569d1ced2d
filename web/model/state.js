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
  frame: '', // The path of the chosen frame, as for the zoom
  host: '', // The function whose code holds an inlined `fn`
  at: '', // The key of a row of code
  sort: '', // Of functions: a column's title, after a minus for the reverse order
  lineSort: '',
  never: '', // Tables list only what never ran.
  wide: '', // The code fills the window.
  theme: '',
};

/**
 * @typedef {typeof blankState} State
 * @typedef {(changes: Partial<State>, gesture?: string) => void} Update Each makes an entry in the
 *   browser's history, but those in a row that name one gesture, such as typing, share theirs.
 */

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
  /** @type {string | undefined} */
  #gesture;
  /** Once it is chosen here. It is no place, so Back keeps it. */
  #theme = '';
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    addEventListener('hashchange', () => {
      this.state = stateOfUrl();
      this.state.theme = this.#theme || this.state.theme;
      this.endGesture();
      this.#save();
      onChange();
    });
  }

  #save() {
    clearTimeout(this.#timer);
    history.replaceState(null, '', urlOfState(this.state));
  }

  /** @type {Update} */
  update = (changes, gesture) => {
    const state = { ...this.state, ...changes };
    if (urlOfState(state) === urlOfState(this.state)) return;
    if (gesture && gesture === this.#gesture) {
      clearTimeout(this.#timer);
      const url = location.href;
      this.#timer = setTimeout(() => location.href === url && this.#save(), SAVE_DELAY);
    } else {
      if (location.hash !== urlOfState(this.state)) this.#save();
      clearTimeout(this.#timer);
      history.pushState(null, '', urlOfState(state));
    }
    this.state = state;
    this.#gesture = gesture;
    this.#onChange();
  };

  endGesture() {
    this.#gesture = undefined;
  }

  /** @param {string} theme */
  chooseTheme(theme) {
    this.state = { ...this.state, theme: (this.#theme = theme) };
    this.#save();
    this.#onChange();
  }
}
