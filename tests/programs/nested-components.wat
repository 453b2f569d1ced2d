;; A command whose work is in another component, behind an adapter of Wasmtime's making.
(component
  (component $library
    (core module $worker
      (func $work (export "work") (param $n i32)
        (loop (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))))
    (core instance $worker (instantiate $worker))
    (func (export "work") (param "n" u32) (canon lift (core func $worker "work"))))

  (component $client
    (import "work" (func $work (param "n" u32)))
    (core func $work (canon lower (func $work)))
    (core module $caller
      (import "library" "work" (func $work (param i32)))
      (func $run (export "run") (result i32) (local $n i32)
        (local.set $n (i32.const 3000000))
        (loop
          (call $work (i32.const 50))
          (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
        (i32.const 0)))
    (core instance $caller
      (instantiate $caller (with "library" (instance (export "work" (func $work))))))
    (func (export "run") (result (result)) (canon lift (core func $caller "run"))))

  (instance $library (instantiate $library))
  (instance $client (instantiate $client (with "work" (func $library "work"))))
  (export "wasi:cli/run@0.2.0" (instance $client)))
