import { collect, join, save, watchInstances } from '../../js/wasmscope.js';
import { countPrimes } from './glue.js';

const instances = watchInstances();
const [output] = document.getElementsByTagName('output');
const [button] = document.getElementsByTagName('button');

/** @returns {Promise<{primes: number, counts: Uint8Array}>} */
function askWorker() {
  return new Promise((resolve, reject) => {
    const worker = new Worker('worker.js', { type: 'module' });
    worker.onmessage = ({ data }) => (data.failure ? reject(data.failure) : resolve(data));
    worker.onerror = ({ message }) => reject(message ?? 'The worker did not load');
  });
}

/** @param {Uint8Array} ofWorker */
function saveCounts(ofWorker) {
  try {
    save(join(collect(...instances), ofWorker), 'primes.counts');
  } catch (error) {
    output.textContent = `The counts were not saved: ${error}.`;
  }
}

try {
  const primes = await countPrimes(2, 5000);
  const worker = await askWorker();
  output.textContent = `The page and a worker found ${primes + worker.primes} primes below 10,000.`;
  button.onclick = () => saveCounts(worker.counts);
  button.disabled = false;
} catch (error) {
  output.textContent = `${error}. Has counting.wasm been made, and is wasmscope's folder served?`;
}
