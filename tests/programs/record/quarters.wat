;; `light` and `heavy` do the same work for each turn. `run` gives them a quarter and three quarters.
(module
  (func $light (export "light") (param $turns i32) (result i64) (local $x i64)
    (loop $again
      (local.set $x (i64.mul (i64.xor (local.get $x) (i64.const 29)) (i64.const 0x7f4a7c15)))
      (br_if $again (local.tee $turns (i32.sub (local.get $turns) (i32.const 1)))))
    (local.get $x))
  (func $heavy (export "heavy") (param $turns i32) (result i64) (local $x i64)
    (loop $again
      (local.set $x (i64.mul (i64.xor (local.get $x) (i64.const 31)) (i64.const 0x7f4a7c17)))
      (br_if $again (local.tee $turns (i32.sub (local.get $turns) (i32.const 1)))))
    (local.get $x))
  (global $result (export "result") (mut i64) (i64.const 0))
  ;; Through a table that the host may change, so that no engine inlines them.
  (table (export "table") funcref (elem $light $heavy))
  ;; Each round is a quarter longer than the last. Short ones let the engine optimize, long ones
  ;; outlast a delayed tick, and none keep step with the samples.
  (func $run (export "_start") (local $turns i32)
    (local.set $turns (i32.const 100000))
    (loop $again
      (global.set $result (call_indirect (param i32) (result i64) (local.get $turns) (i32.const 0)))
      (global.set $result (call_indirect (param i32) (result i64)
        (i32.mul (local.get $turns) (i32.const 3)) (i32.const 1)))
      (local.set $turns (i32.add (local.get $turns) (i32.shr_u (local.get $turns) (i32.const 2))))
      (br_if $again (i32.lt_u (local.get $turns) (i32.const 50000000)))))
  (memory (export "memory") 1))
