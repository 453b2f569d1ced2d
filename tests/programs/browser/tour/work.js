// Each way to load and to end runs a function of its own once, so that a loss shows.
export const steps = Number(await (await fetch('steps')).text());
export const bytes = await (await fetch('app.wasm')).arrayBuffer();
export const module = new WebAssembly.Module(bytes);
export const work = (name) => new WebAssembly.Instance(module).exports[name](steps);
export const next = (target) =>
  new Promise((resolve) => target.addEventListener('message', resolve, { once: true }));

export async function inWorker(name, more = {}) {
  const worker = new Worker('worker.js');
  worker.postMessage({ name, module, steps, ...more });
  await next(worker);
  return worker;
}
