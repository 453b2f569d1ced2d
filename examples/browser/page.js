import { collect, join, save, watchInstances } from '../../js/wasmscope.js';
import { countPrimes } from './glue.js';

const instances = watchInstances();
const [output] = document.getElementsByTagName('output');
const [button] = document.getElementsByTagName('button');

try {
  const primes = await countPrimes(2, 5000);
  const worker = new Worker('worker.js', { type: 'module' });
  const { data } = await new Promise((resolve) => (worker.onmessage = resolve));
  output.textContent = `The page and a worker found ${primes + data.primes} primes below 10,000.`;
  button.onclick = () => save(join(collect(...instances), data.counts), 'primes.counts');
  button.disabled = false;
} catch (error) {
  output.textContent = `${error}. Has counting.wasm been made?`;
}
