// Installs the build under test, moves the prefix, and uses it as others would.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { before, describe, test } from 'node:test';
import { declarationsOf, symbolsOf } from '../support/compat/headers.mjs';
import {
  build,
  command,
  compile,
  needTool,
  root,
  run,
  sanitized,
  scratch,
} from '../support/harness.mjs';
import { commands } from '../support/help.mjs';

const settingsOf = (folder) => fs.readFileSync(path.join(folder, 'CMakeCache.txt'), 'utf8');
const [, lib] = /^CMAKE_INSTALL_LIBDIR:\w+=(.*)/m.exec(settingsOf(build));

const prefix = path.join(scratch(), 'moved');
const installed = (name) => path.join(prefix, name);
const wasmscope = (...args) => run(installed('bin/wasmscope'), args).stdout;
const filesUnder = (folder) =>
  run('find', [folder, '-type', 'f', '-printf', '%P\n']).stdout.split('\n').filter(Boolean);

const searchPathOf = (program) =>
  /runpath: \[(.*)\]/.exec(run('readelf', ['-d', program]).stdout)[1].split(':');

const jit = path.join(root, 'examples/jit/jit.c');
const instrumenter = path.join(root, 'tests/drivers/public_instrument.c');
const emptyModule = Buffer.from('\0asm\x01\0\0\0');

function assertJitWorks(program, options) {
  const [map] = run(program, [], options).stdout.split('\n');
  assert.match(fs.readFileSync(map, 'utf8'), /example::count_down/);
  fs.rmSync(map);
}

function assertInstrumenterWorks(program, options) {
  assert.match(run(program, [], { ...options, input: emptyModule }).stdout, /__query_instruments/);
}

function buildProject(body, ...flags) {
  const cwd = scratch();
  const head = 'cmake_minimum_required(VERSION 3.20)\nproject(user C)\n';
  fs.writeFileSync(path.join(cwd, 'CMakeLists.txt'), head + body);
  run('cmake', ['-B', 'out', '-G', 'Ninja', ...flags], { cwd });
  run('cmake', ['--build', 'out'], { cwd });
  return path.join(cwd, 'out');
}

describe('an installation', { skip: sanitized && 'nobody installs a sanitized build' }, () => {
  before(() => {
    const first = path.join(scratch(), 'first');
    run('cmake', ['--install', build, '--strip', '--prefix', first]);
    fs.renameSync(first, prefix);
  });

  test('profiles a module with its own Wasmtime, and writes the page', () => {
    const loaded = run('ldd', [installed('bin/wasmscope')]).stdout.match(/libwasmtime.so => (\S+)/);
    assert.equal(path.normalize(loaded[1]), installed(`${lib}/wasmscope/libwasmtime.so`));
    const [recording, page] = ['a.prof', 'a.html'].map((name) => path.join(scratch(), name));
    wasmscope('run', '-o', recording, compile(path.join(root, 'examples/primes.c')));
    assert.match(wasmscope('report', recording), /count_by_division/);
    wasmscope('report', recording, '-o', page);
    assert.match(fs.readFileSync(page, 'utf8'), /^<!doctype html>[^]*<\/script>/i);
  });

  test('names neither the checkout, the build, the cache nor its first prefix', () => {
    const places = [root, build, ...searchPathOf(command), path.dirname(scratch())];
    const isCopied = (name) => /^share\/doc|libwasmtime/.test(name);
    for (const name of filesUnder(prefix).filter((name) => !isCopied(name))) {
      const bytes = fs.readFileSync(installed(name));
      for (const place of places) assert.ok(!bytes.includes(place), `${name} names ${place}`);
    }
  });

  test('loads no library from the current folder, nor does the build', () => {
    assert.deepEqual(searchPathOf(installed('bin/wasmscope')), [`$ORIGIN/../${lib}/wasmscope`]);
    for (const folder of searchPathOf(command)) assert.match(folder, /^\//);
  });

  test('exports from each library just what its header declares', () => {
    const declared = (name) =>
      declarationsOf(installed('include'), [`${name}.h`])
        .join('\n')
        .match(/(?<=^function )\w+/gm)
        .sort();
    const exported = (file) => symbolsOf(installed(`${lib}/libwasmscope-${file}`)).sort();
    assert.deepEqual(exported('agent.a'), declared('agent'));
    for (const name of ['agent', 'instrument']) {
      const version = `WASMSCOPE_${name.toUpperCase()}_1`;
      assert.deepEqual(
        exported(`${name}.so.1`),
        declared(name).map((symbol) => `${symbol}@@${version}`),
      );
    }
    assert.deepEqual(filesUnder(installed('include')).sort(), filesUnder(`${root}/include`).sort());
  });

  test('is found by pkg-config', () => {
    const PKG_CONFIG_LIBDIR = installed(`${lib}/pkgconfig`);
    const env = { ...process.env, PKG_CONFIG_LIBDIR, LD_LIBRARY_PATH: installed(lib) };
    const options = { cwd: scratch(), env };
    const link = (source, name) => {
      const flags = run('pkg-config', ['--cflags', '--libs', name], options).stdout;
      run('cc', [source, ...flags.trim().split(/ +/)], options);
    };
    link(jit, 'wasmscope-agent');
    assertJitWorks('./a.out', options);
    link(instrumenter, 'wasmscope-instrument');
    assertInstrumenterWorks('./a.out', options);
  });

  test('is found by find_package', () => {
    const cwd = buildProject(
      `find_package(wasmscope 0.1 REQUIRED)
      foreach(library agent agent_shared)
        add_executable(\${library} "${jit}")
        target_link_libraries(\${library} wasmscope::\${library})
      endforeach()
      add_executable(instrument "${instrumenter}")
      target_link_libraries(instrument wasmscope::instrument)`,
      `-DCMAKE_PREFIX_PATH=${prefix}`,
    );
    assertJitWorks('./agent', { cwd });
    assertJitWorks('./agent_shared', { cwd });
    assertInstrumenterWorks('./instrument', { cwd });
  });

  test("has the collector, at the command's version", async () => {
    const { version, exports } = JSON.parse(
      fs.readFileSync(installed('share/wasmscope/js/package.json')),
    );
    assert.equal(wasmscope('--version'), `wasmscope ${version}\n`);
    const collector = await import(installed(`share/wasmscope/js/${exports}`));
    assert.equal(typeof collector.collect, 'function');
  });

  test('has the notices of the Wasmtime that it bundles', () => {
    const notices = fs.readFileSync(installed('share/doc/wasmscope/notices/wasmtime.txt'), 'utf8');
    // Rust's panic messages name the source folder of their crate.
    const library = fs.readFileSync(installed(`${lib}/wasmscope/libwasmtime.so`), 'latin1');
    const crates = [...library.matchAll(/registry\/src\/[\w.-]+\/([\w-]+)-(\d+\.\d+\.\d+)/g)];
    assert.ok(crates.length > 0);
    const listed = notices.match(/^[\w-]+ v\d+\.\d+\.\d+/gm);
    for (const [, name, version] of crates) assert.ok(listed.includes(`${name} v${version}`), name);
  });

  test('has a notice for each library that it links', () => {
    const notice = (name) =>
      fs.readFileSync(installed(`share/doc/wasmscope/notices/${name}`), 'utf8');
    const binaries = filesUnder(prefix).filter((name) => /^bin|\.so/.test(name));
    const loaded = run('readelf', ['-d', ...binaries.map(installed)]).stdout;
    const archives = settingsOf(build).match(/\blib\w+(?=\.a$)/gm);
    const partsOfGlibc = ['libdl', 'libpthread', 'librt'];
    for (const name of [...loaded.match(/(?<=Shared library: \[)lib\w+/g), ...archives]) {
      if (!partsOfGlibc.includes(name)) assert.match(notice('README.md'), RegExp(`${name}\\b`));
    }
    assert.match(notice('xxhash.txt'), /Copyright[^]*Redistributions in binary form/);
    assert.match(notice('libiberty.txt'), /Copyright[^]*permission to link/);
    assert.match(notice('LGPL-2.1'), /Version 2\.1/);
  });

  test('has a man page with every option and example', (t) => {
    if (!needTool(t, 'man')) return;
    const env = { ...process.env, MANWIDTH: '200', LC_ALL: 'C.UTF-8' };
    const page = run('man', ['--warnings=w', '-M', installed('share/man'), 'wasmscope'], { env });
    assert.equal(page.stderr, '');
    for (const { name, options, example } of commands()) {
      const section = page.stdout.split(/^ {3}wasmscope /m).find((text) => text.startsWith(name));
      for (const text of [...options, example]) assert.ok(section.includes(text), text);
    }
  });

  test('completes commands, options and values in bash', () => {
    // compopt works only during a real completion.
    const script = `. "$0"; compopt() { files=no; }; files=yes; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
      _wasmscope "$1" "\${@: -1}" "\${@: -2:1}"; echo $files "\${COMPREPLY[@]}"`;
    const file = installed('share/bash-completion/completions/wasmscope');
    const complete = (line) =>
      run('bash', ['-c', script, file, 'wasmscope', ...line.split(' ')]).stdout.trim();
    for (const { name, options } of commands()) {
      assert.equal(complete(name), `no ${name}`);
      assert.equal(complete(`${name} --`), `no ${options.join(' ')}`);
    }
    assert.equal(complete('report --format f'), 'no folded firefox');
    assert.equal(complete('run --count = b'), 'no blocks');
    assert.equal(complete('annotate --view source,n'), 'no source,native');
    assert.equal(complete('run --rate '), 'no');
    assert.equal(complete('run -o '), 'yes');
    assert.equal(complete('report '), 'yes');
  });

  test('can be a .deb that depends on the packages of its libraries', (t) => {
    if (!needTool(t, 'dpkg-shlibdeps')) return;
    const cwd = scratch();
    const quickly = ['-D', 'CPACK_DEBIAN_COMPRESSION_TYPE=zstd'];
    run('cpack', ['-G', 'DEB', '-B', cwd, ...quickly], { cwd: build });
    const [deb] = run('find', [cwd, '-maxdepth', '1', '-name', '*.deb']).stdout.split('\n');
    const depends = run('dpkg-deb', ['--field', deb, 'Depends']).stdout;
    for (const name of [
      'libcapstone',
      'libdw1',
      'libevent',
      'libjansson4',
      'libzydis',
      'libgcc-s1',
      'zlib1g',
    ]) {
      assert.ok(depends.includes(name), `${name} is not in ${depends}`);
    }
    const contents = run('dpkg-deb', ['--contents', deb]).stdout;
    for (const name of ['bin/wasmscope', 'wasmscope.1.gz', 'vendor-completions/_wasmscope']) {
      assert.match(contents, new RegExp(`root/root .* \\./usr/.*${name}$`, 'm'));
    }
  });

  test('is not needed to take the agent from a git URL, which brings nothing else', (t) => {
    if (!needTool(t, 'git')) return;
    // The files as they are now, committed or not.
    const cwd = scratch();
    for (const name of ['CMakeLists.txt', 'cmake', 'include', 'src']) {
      fs.cpSync(path.join(root, name), path.join(cwd, name), { recursive: true });
    }
    const git = (...args) =>
      run('git', ['-c', 'user.name=test', '-c', 'user.email=', ...args], { cwd });
    git('init', '-b', 'main');
    git('add', '.');
    git('commit', '-m', 'Test');
    const out = buildProject(`include(FetchContent)
      FetchContent_Declare(wasmscope GIT_REPOSITORY "file://${cwd}" GIT_TAG main)
      FetchContent_MakeAvailable(wasmscope)
      add_executable(jit "${jit}")
      target_link_libraries(jit wasmscope::agent)
      install(TARGETS jit)`);
    assertJitWorks('./jit', { cwd: out });
    assert.doesNotMatch(settingsOf(out), /^(PKG_CONFIG|ZLIB|CPACK|\w+_LIBRARY:)/m);
    run('cmake', ['--install', out, '--prefix', path.join(out, 'prefix')]);
    assert.deepEqual(filesUnder(path.join(out, 'prefix')), ['bin/jit']);
  });
});
