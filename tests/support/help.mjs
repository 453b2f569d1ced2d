// What the command says of itself.
import { command, run } from './harness.mjs';

/** Each command's name, its help, and the long options and the example in that. */
export function commands() {
  const names = run(command, ['--help']).stdout.match(/(?<=^ {2})[a-z-]+(?= {2,}[A-Z])/gm);
  return names.map((name) => {
    const help = run(command, [name, '--help']).stdout;
    const options = help.match(/(?<=^ {2}(-\w,| {3}) )--[\w-]+/gm);
    return { name, help, options, example: help.split('Example:')[1].trim() };
  });
}
