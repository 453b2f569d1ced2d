import { bytes, inWorker, module, next, steps, work } from './work.js';

async function inFrame(url) {
  const frame = document.body.appendChild(
    Object.assign(document.createElement('iframe'), { src: url }),
  );
  await next(window);
  return frame;
}

async function load() {
  const streamed = await WebAssembly.instantiateStreaming(fetch('app.wasm'));
  streamed.instance.exports.streamed(steps);
  const compiled = await WebAssembly.compileStreaming(fetch('app.wasm'));
  (await WebAssembly.instantiate(compiled)).exports.compiled(steps);
  (await WebAssembly.instantiate(bytes)).instance.exports.fromBytes(steps);
  work('atOnce');
}

async function useWorkers() {
  await inWorker('outer', { inner: 'nested' });
  await inWorker('closed', { then: 'close' });
  (await inWorker('terminated')).terminate();

  const { port } = new SharedWorker('worker.js');
  port.start();
  port.postMessage({ name: 'shared', bytes, steps });
  await next(port);

  await navigator.serviceWorker.register('worker.js');
  navigator.serviceWorker.startMessages();
  (await navigator.serviceWorker.ready).active.postMessage({ name: 'service', bytes, steps });
  await next(navigator.serviceWorker);

  const audio = new OfflineAudioContext(1, 128, 44100);
  await audio.audioWorklet.addModule('worklet.js');
  const node = new AudioWorkletNode(audio, 'work', { processorOptions: { module, steps } });
  node.port.start();
  await next(node.port);
}

async function useWindows() {
  const frame = await inFrame('frame.html#removedFrame');
  const busy = await inWorker('terminatedBusy', { then: 'chatter' });
  busy.terminate();
  busy.onmessage = () => console.log('a terminated worker was heard');
  // The browser lets it run for two more seconds, in which it answers nothing.
  await new Promise((resolve) => setTimeout(resolve, 500));
  frame.remove();
  await inFrame(`http://localhost:${location.port}/frame.html#otherSite`);
  const popup = open('frame.html#popup');
  await next(window);
  popup.close();
}

if (sessionStorage.reloaded) {
  work('reloaded');
  addEventListener('beforeunload', () => work('leaving'));
  location.href = `http://localhost:${location.port}/last.html`;
} else {
  await load();
  await useWorkers();
  await useWindows();
  sessionStorage.reloaded = true;
  location.reload();
}
