import { inWorker, work } from './work.js';

const name = location.hash.slice(1);
work(name);
await inWorker(`${name}Worker`);
(opener ?? parent).postMessage('done', '*');
