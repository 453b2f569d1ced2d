// Stands for the glue that a toolchain writes: it keeps its instance to itself.

/** @type {(from: number, to: number) => Promise<number>} */
export async function countPrimes(from, to) {
  const { instance } = await WebAssembly.instantiateStreaming(fetch('counting.wasm'));
  return /** @type {Function} */ (instance.exports.countPrimes)(from, to);
}
