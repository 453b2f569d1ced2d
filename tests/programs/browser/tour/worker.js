async function serve({ name, module, steps, inner, then }, reply) {
  new WebAssembly.Instance(module).exports[name](steps);
  if (inner) {
    const worker = new Worker('worker.js');
    worker.postMessage({ name: inner, module, steps });
    await new Promise((resolve) => (worker.onmessage = resolve));
    worker.terminate();
  }
  if (then === 'close') close();
  reply.postMessage('done');
  while (then === 'chatter')
    reply.postMessage(new WebAssembly.Instance(module).exports.filler(1e6));
}

// A module cannot be posted to a shared worker or a service worker.
const withModule = (data) => ({ ...data, module: new WebAssembly.Module(data.bytes) });
onmessage = ({ data, source }) => serve(source ? withModule(data) : data, source ?? self);
self.onconnect = ({ ports: [port] }) =>
  (port.onmessage = ({ data }) => serve(withModule(data), port));
