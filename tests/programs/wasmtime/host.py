"""host.py FILE ROUNDS: runs plugin.c, as a module or a component, and prints the CPU time of each phase."""
import json
import sys
import time

import wasmtime

times = [0] * 8
last = 0


def end_phase(phase):
    global last
    now = time.thread_time_ns()
    times[phase] += now - last
    last = now


def work(amount):
    sum(i * i for i in range(amount // 8))


def run_module(store, path, rounds):
    takes_number = wasmtime.FuncType([wasmtime.ValType.i32()], [])
    linker = wasmtime.Linker(store.engine)
    linker.define_func("host", "end-phase", takes_number, end_phase)
    linker.define_func("host", "work", takes_number, work)
    module = wasmtime.Module.from_file(store.engine, path)
    linker.instantiate(store, module).exports(store)["run"](store, rounds)


def run_component(store, path, rounds):
    from wasmtime import component

    linker = component.Linker(store.engine)
    with linker.root() as root, root.add_instance("test:plugin/host") as host:
        host.add_func("end-phase", lambda _, phase: end_phase(phase))
        host.add_func("work", lambda _, amount: work(amount))
    instance = linker.instantiate(store, component.Component.from_file(store.engine, path))
    instance.get_func(store, "run")(store, rounds)


with open(sys.argv[1], "rb") as file:
    is_component = file.read(8)[6] == 1
(run_component if is_component else run_module)(wasmtime.Store(), sys.argv[1], int(sys.argv[2]))
print(json.dumps(times))
