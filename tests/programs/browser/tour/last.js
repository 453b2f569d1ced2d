import { inWorker, work } from './work.js';

await inWorker('survivor');
work('last');
console.profileEnd();
for (;;) work('filler');
