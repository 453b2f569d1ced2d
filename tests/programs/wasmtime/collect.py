"""collect.py COMPONENT OUTPUT: runs a counting command, and saves what it counted."""
import sys

from wasmtime import Engine, Store, WasiConfig
from wasmtime.component import Component, Linker

engine = Engine()
store = Store(engine)
wasi = WasiConfig()
wasi.inherit_stdout()
store.set_wasi(wasi)
component = Component.from_file(engine, sys.argv[1])
linker = Linker(engine)
linker.add_wasip2()
instance = linker.instantiate(store, component)

command = component.get_export_index("wasi:cli/run@0.2.0")
run = instance.get_func(store, component.get_export_index("run", command))
run(store)
run.post_return(store)

with open(sys.argv[2], "wb") as output:
    for name in component.type.exports(engine):
        if name.startswith("wasmscope-counts"):
            counts = instance.get_func(store, name)
            output.write(counts(store))
            counts.post_return(store)
