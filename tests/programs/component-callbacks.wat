;; A command that has the host call back into it, and drops resources of its own and of the host's.
(component
  (import "wasi:random/random@0.2.0" (instance $random
    (export "get-random-bytes" (func (param "len" u64) (result (list u8))))))
  (import "wasi:io/poll@0.2.0" (instance $poll (export "pollable" (type (sub resource)))))
  (alias export $poll "pollable" (type $pollable))
  (import "wasi:clocks/monotonic-clock@0.2.0" (instance $clock
    (alias outer 1 $pollable (type $outer))
    (export "pollable" (type $inner (eq $outer)))
    (export "subscribe-duration" (func (param "when" u64) (result (own $inner))))))

  (core module $heap
    (memory (export "memory") 200)
    (func $allocate (export "realloc") (param i32 i32 i32 i32) (result i32) (local $n i32)
      (local.set $n (i32.const 100000000))
      (loop (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
      (i32.const 64))
    (func $destroy (export "destroy") (param $n i32)
      (loop (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))))
  (core instance $heap (instantiate $heap))
  (type $own (resource (rep i32) (dtor (core func $heap "destroy"))))
  (core func $new (canon resource.new $own))
  (core func $drop (canon resource.drop $own))
  (core func $bytes (canon lower (func $random "get-random-bytes")
    (memory (core memory $heap "memory")) (realloc (core func $heap "realloc"))))
  (core func $subscribe (canon lower (func $clock "subscribe-duration")))
  (core func $unsubscribe (canon resource.drop $pollable))

  (core module $main
    (import "test:host/all" "bytes" (func $bytes (param i64 i32)))
    (import "test:host/all" "subscribe" (func $subscribe (param i64) (result i32)))
    (import "test:host/all" "unsubscribe" (func $unsubscribe (param i32)))
    (import "test:host/all" "new" (func $new (param i32) (result i32)))
    (import "test:host/all" "drop" (func $drop (param i32)))
    (func $run (export "run") (result i32) (local $n i32)
      (call $bytes (i64.const 8000000) (i32.const 0))
      (call $drop (call $new (i32.const 100000000)))
      (local.set $n (i32.const 300000))
      (loop
        (call $unsubscribe (call $subscribe (i64.const 0)))
        (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
      (i32.const 0)))
  (core instance $main (instantiate $main (with "test:host/all" (instance
    (export "bytes" (func $bytes))
    (export "subscribe" (func $subscribe))
    (export "unsubscribe" (func $unsubscribe))
    (export "new" (func $new))
    (export "drop" (func $drop))))))
  (func $run (result (result)) (canon lift (core func $main "run")))
  (instance $command (export "run" (func $run)))
  (export "wasi:cli/run@0.2.0" (instance $command)))
