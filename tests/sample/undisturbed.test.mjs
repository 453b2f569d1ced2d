// A recorded command behaves as it does alone.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';

import { attempt, needTool, reportOf, root, run, scratch } from '../support/harness.mjs';
import { nativeProgram, preloadable, recordWith, testEachSampler } from '../support/record.mjs';

const alone = { env: { ...process.env, MOCK_UNLISTED: '1' } };

/** Starts a recording in a process group of its own. */
function start(t, { argv }, args, options = {}) {
  const child = spawn(argv[0], [...argv.slice(1), '-q', ...args], {
    cwd: scratch(),
    detached: true,
    stdio: ['pipe', 'pipe', 'ignore'],
    ...options,
  });
  t.after(() => child.kill('SIGKILL'));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return { child, exit: once(child, 'exit'), nextLine: async () => (await lines.next()).value };
}

function stateOf(pid) {
  try {
    return /\) (\S)/.exec(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'))[1];
  } catch {
    return 'Z';
  }
}

async function until(condition) {
  for (const end = Date.now() + 60_000; !condition(); await setTimeout(10)) {
    assert.ok(Date.now() < end, `never ${condition}`);
  }
}

for (const [kind, title] of [
  ['waits', '100,000 short waits see no EINTR'],
  ['transfers', 'no blocking transfer is cut short'],
  ['signals', 'ignored signals neither end a wait nor make it endless'],
]) {
  testEachSampler(title, (way) => {
    const { stdout, profile } = recordWith(way, ['--rate', '5000', nativeProgram('calls'), kind]);
    assert.equal(stdout, '0 disturbed\n');
    assert.ok(reportOf(profile).functions.some((f) => f.name === 'work' && f.self > 0));
  });
}

testEachSampler('200 runs with threads, children and signals end as they do alone', (way) => {
  const program = nativeProgram('family');
  for (const ending of ['status', 'signal', 'exec', 'thread']) {
    const expected = attempt(program, [ending], alone);
    assert.equal(expected.stdout, '120 signals\n');
    for (let i = 0; i < 50; i++) {
      const { stdout, signal } = recordWith(way, ['-q', '--rate', '5000', program, ending], {
        status: expected.status,
        timeout: 60_000,
      });
      assert.deepEqual([stdout, signal], [expected.stdout, expected.signal]);
    }
  }
});

testEachSampler('streams, descriptors, limits and signal settings are inherited', ({ argv }) => {
  const probe =
    'cat; echo error >&2; echo extra >&3; ls /proc/self/fd; ulimit -n; ' +
    'grep -E "^Sig(Blk|Ign)" /proc/self/status';
  const shell = (prefix) =>
    run(
      'bash',
      ['-c', 'ulimit -Sn 200; trap "" HUP; exec "$@" 3>&1', '-', ...prefix, 'bash', '-c', probe],
      { input: 'input\n', cwd: scratch() },
    );
  const recorded = shell([...argv, '--']);
  assert.equal(recorded.stdout, shell([]).stdout);
  assert.match(recorded.stderr, /^error\nwasmscope: no WebAssembly was seen to run[^\n]*\n$/);
});

testEachSampler('a command that cannot be run ends as in a shell', (way) => {
  assert.match(recordWith(way, ['nonesuch'], { status: 127 }).stderr, /cannot run nonesuch: No/);
  assert.match(recordWith(way, [root], { status: 126 }).stderr, /Permission denied/);
});

testEachSampler(
  'a signal arrives once, whether sent to wasmscope or to its group',
  async (way, t) => {
    const script = `
    const seen = [];
    for (const name of ['SIGUSR2', 'SIGHUP', 'SIGINT', 'SIGQUIT']) {
      process.on(name, () => { seen.push(name); console.log(name); });
    }
    process.stdin.on('data', () => console.log(seen.length));
    console.log('ready');`;
    const { child, exit, nextLine } = start(t, way, [process.execPath, '-e', script]);
    assert.equal(await nextLine(), 'ready');
    for (const name of ['SIGUSR2', 'SIGHUP', 'SIGINT', 'SIGQUIT']) {
      for (const target of [child.pid, -child.pid, child.pid]) {
        process.kill(target, name);
        assert.equal(await nextLine(), name);
        await setTimeout(50);
      }
    }
    child.stdin.write('\n');
    assert.equal(await nextLine(), '12');
    child.kill('SIGTERM');
    assert.deepEqual(await exit, [null, 'SIGTERM']);
  },
);

testEachSampler('Ctrl-Z stops the job, fg continues it and Ctrl-C ends it', ({ argv }, t) => {
  const python = needTool(t, 'python3');
  if (!python) return;
  const job = 'echo ready; sh -c "while :; do echo tick; sleep 0.02; done"; :';
  const late = [
    `LD_PRELOAD=${preloadable('late-signals')}`,
    'ASAN_OPTIONS=verify_asan_link_order=0',
  ];
  for (const settings of [[], late]) {
    const { stdout } = run(
      python,
      [
        path.join(root, 'tests/programs/record/terminal.py'),
        'env',
        ...settings,
        ...argv,
        'bash',
        '-c',
        job,
      ],
      { cwd: scratch() },
    );
    assert.equal(stdout.match(/stopped SIGTSTP\n(tick\n)?continued\n/g)?.length, 2, stdout);
    assert.match(stdout, /ended -2\n$/);
  }
});

testEachSampler('the command alone can be stopped and continued', async (way, t) => {
  const { child, exit, nextLine } = start(t, way, ['sh', '-c', 'echo $$; read line; exit 4']);
  const pid = Number(await nextLine());
  process.kill(pid, 'SIGSTOP');
  await until(() => /t/i.test(stateOf(pid)));
  child.stdin.write('\n');
  await setTimeout(200);
  assert.match(stateOf(pid), /t/i);
  process.kill(pid, 'SIGCONT');
  assert.deepEqual(await exit, [4, null]);
});

testEachSampler('a process that outlives the command runs on, untraced', async (way, t) => {
  const script = 'exec 3<&0; (read line <&3; grep TracerPid /proc/self/status) & exit 0';
  const pipe = path.join(scratch(), 'pipe');
  run('mkfifo', [pipe]);
  const input = fs.openSync(pipe, 'r+');
  const { exit, nextLine } = start(t, way, ['sh', '-c', script], {
    stdio: [input, 'pipe', 'ignore'],
  });
  assert.deepEqual(await exit, [0, null]);
  fs.writeSync(input, '\n');
  assert.equal(await nextLine(), 'TracerPid:\t0');
  fs.closeSync(input);
});

testEachSampler(
  'kill -9 ends the command, and keeps the samples and nothing else',
  async (way, t) => {
    const [cwd, temporary] = [scratch(), scratch()];
    const { child, exit, nextLine } = start(
      t,
      way,
      ['sh', '-c', 'echo $$; exec "$0" spin 100', nativeProgram('shapes')],
      { cwd, env: { ...process.env, TMPDIR: temporary } },
    );
    const pid = Number(await nextLine());
    const profile = path.join(cwd, 'wasmscope.prof');
    await until(() => fs.existsSync(profile) && reportOf(profile).total > 100);
    child.kill('SIGKILL');
    await exit;
    await until(() => stateOf(pid) === 'Z' && fs.readdirSync(temporary).length === 0);
    assert.ok(!fs.existsSync(`/tmp/perf-${pid}.map`));
    assert.match(JSON.stringify(reportOf(profile).notes), /cut off|ends early|missing/);
  },
);

testEachSampler(
  'a full disk ends the recording, which says so, but not the command',
  ({ argv }) => {
    const cwd = scratch();
    const limited = ['-c', 'ulimit -f 4; exec "$@"', '-', ...argv, '--rate', '5000'];
    const result = attempt('bash', [...limited, nativeProgram('shapes'), 'spin', '0.8'], { cwd });
    assert.deepEqual([result.status, result.stdout], [1, 'done\n']);
    assert.match(result.stderr, /^wasmscope: wasmscope.prof: cannot write: File too large\n$/);
    const { notes } = reportOf(path.join(cwd, 'wasmscope.prof'));
    assert.match(JSON.stringify(notes), /cut off|ends early|missing/);
  },
);

testEachSampler(
  'ticks that are delayed, and so stand for many samples, are said to',
  async (way, t) => {
    const cwd = scratch();
    const { child, exit } = start(t, way, [nativeProgram('shapes'), 'spin', '0.6'], { cwd });
    // Each pause is shorter than what one tick may stand for.
    for (; child.exitCode === null; await setTimeout(3)) {
      child.kill('SIGSTOP');
      await setTimeout(60);
      child.kill('SIGCONT');
    }
    await exit;
    const { notes } = reportOf(path.join(cwd, 'wasmscope.prof'));
    assert.equal(/a share may be off by \d+ points/.test(notes.join()), way.name === 'ptrace');
  },
);

testEachSampler('a stream that the command closes is closed', async (way, t) => {
  const { child, exit, nextLine } = start(t, way, ['sh', '-c', 'exec >&-; read line']);
  assert.equal(
    await Promise.race([nextLine(), setTimeout(60_000, 'open', { ref: false })]),
    undefined,
  );
  child.stdin.write('\n');
  assert.deepEqual(await exit, [0, null]);
});

testEachSampler(
  'time that passes while wasmscope is stopped is sampled, or said to be lost',
  async (way, t) => {
    const cwd = scratch();
    const args = ['sh', '-c', 'echo $$; exec "$0" spin 1.5', nativeProgram('shapes')];
    const { child, exit, nextLine } = start(t, way, args, { cwd });
    const pid = Number(await nextLine());
    const profile = path.join(cwd, 'wasmscope.prof');
    await until(() => fs.existsSync(profile));
    child.kill('SIGSTOP');
    await until(() => /[Zt]/.test(stateOf(pid)));
    child.kill('SIGCONT');
    assert.deepEqual(await exit, [0, null]);
    const report = reportOf(profile);
    assert.ok(report.total + report.run.lost_samples > 1350, JSON.stringify(report.run));
  },
);
