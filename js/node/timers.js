// Makes marks of performance.mark, console.time and console.profile.
import { watchMarks, watchTimer } from '../shared/timers.js';
import { builtin, whenLoaded } from './builtins.js';
import { mark } from './marks.js';

export function watchTimers() {
  whenLoaded('perf_hooks', () => watchMarks(builtin('perf_hooks').performance, mark));
  watchTimer(console, 'time', mark);
  watchTimer(console, 'profile', mark);
  watchTimer(console.Console.prototype, 'time', mark);
}
