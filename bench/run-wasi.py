"""run-wasi.py MODULE: runs a WASI preview 1 command in Wasmtime's Python package."""
import sys

import wasmtime

wasi = wasmtime.WasiConfig()
wasi.argv = sys.argv[1:]
wasi.inherit_stdin()
wasi.inherit_stdout()
wasi.inherit_stderr()
store = wasmtime.Store()
store.set_wasi(wasi)
linker = wasmtime.Linker(store.engine)
linker.define_wasi()
module = wasmtime.Module.from_file(store.engine, sys.argv[1])
linker.instantiate(store, module).exports(store)["_start"](store)
