// Spares work whose inputs have not changed.

/** @template T */
export class Latest {
  /** @type {{inputs: unknown[], value: T} | undefined} */
  #known;

  /** @type {(inputs: unknown[], make: () => T) => T} */
  get(inputs, make) {
    const known = this.#known;
    if (known && inputs.every((input, i) => input === known.inputs[i])) return known.value;
    this.#known = { inputs, value: make() };
    return this.#known.value;
  }
}
