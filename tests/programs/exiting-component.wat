;; A command that names its core import and export as wit-component's input does, and fails by exiting.
(component
  (import "wasi:cli/exit@0.2.0" (instance $exit (export "exit" (func (param "status" (result))))))
  (core func $exit (canon lower (func $exit "exit")))
  (core module $main
    (import "wasi:cli/exit@0.2.0" "exit" (func $exit (param i32)))
    (table funcref (elem $exit))
    (func $run (export "wasi:cli/run@0.2.0#run") (result i32)
      (drop (ref.func $run))
      (call_indirect (param i32) (i32.const 1) (i32.const 0))
      unreachable))
  (core instance $main
    (instantiate $main (with "wasi:cli/exit@0.2.0" (instance (export "exit" (func $exit))))))
  (func $run (result (result)) (canon lift (core func $main "wasi:cli/run@0.2.0#run")))
  (instance $command (export "run" (func $run)))
  (export "wasi:cli/run@0.2.0" (instance $command)))
