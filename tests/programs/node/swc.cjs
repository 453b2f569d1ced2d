// swc.cjs ROUNDS: minifies the glue of sql.js with swc, which wasm-bindgen built.
const { minifySync } = require('@swc/wasm');
const source = require('node:fs').readFileSync(require.resolve('sql.js'), 'utf8');
let code = '';
for (let round = 0; round < Number(process.argv[2]); round++) ({ code } = minifySync(source));
console.log(require('node:crypto').createHash('sha1').update(code).digest('hex'));
