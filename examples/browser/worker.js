import { collect, watchInstances } from '../../js/wasmscope.js';
import { countPrimes } from './glue.js';

const instances = watchInstances();
try {
  const primes = await countPrimes(5000, 10_000);
  postMessage({ primes, counts: collect(...instances) });
} catch (error) {
  postMessage({ failure: `The worker failed: ${error}` });
}
