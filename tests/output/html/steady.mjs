// A sampled run of tests/programs/two-phases.c whose shape does not depend on the machine.
import fs from 'node:fs';
import { sized, uleb } from '../../support/leb.mjs';
import { saved } from '../../support/modules.mjs';
import { chunksOf, fileOf, readRecording } from '../../support/recording.mjs';
import { record } from '../../support/sampling.mjs';

/**
 * Records the program, and then gives each phase so many samples, one at each tick. They are drawn
 * in turn from the phase's real samples in `spin`, so they keep their lines and their machine code.
 */
export function steadyProfile(module, { rate, early, late }) {
  const file = fs.readFileSync(record(['--rate', `${rate}`, module]).profile);
  const { samples, frames, functions, names, run } = readRecording(file);
  const nameOf = (frame) =>
    names.find(({ index }) => index === functions[frames[frame].function].index)?.name;
  const stacks = Object.entries({ early, late }).flatMap(([phase, count]) => {
    const real = samples
      .map(({ stack }) => stack)
      .filter((stack) => stack.slice(-2).map(nameOf).join() === `${phase},spin`);
    return Array.from({ length: count }, (_, i) => real[i % real.length]);
  });

  const period = 1e9 / rate;
  const time = (stacks.length + 0.5) * period;
  const sampleOf = (stack) => [period, 1, 0, 0, stack.length, ...stack];
  const list = [0, stacks.length, ...stacks.flatMap(sampleOf)].flatMap(uleb);
  const end = [...[stacks.length, run.startUp, time, time].flatMap(uleb), ...sized(run.ending)];
  const chunks = chunksOf(file)
    .filter(({ tag }) => !['smpl', 'lost'].includes(tag))
    .flatMap((chunk) =>
      chunk.tag === 'done'
        ? [
            { tag: 'smpl', payload: list },
            { tag: 'done', payload: end },
          ]
        : [chunk],
    );
  return saved(fileOf(chunks), 'run.prof');
}
