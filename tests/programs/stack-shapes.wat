;; Each export spends its time in one awkward shape of stack, for as many rounds as it is given.
(module
  (import "wasi_snapshot_preview1" "random_get" (func $random_get (param i32 i32) (result i32)))
  (type $step (func (param i32) (result i32)))
  (memory (export "memory") 16)
  (table funcref (elem $narrow))
  (tag $failure)

  (func $spin (param $n i32)
    (loop $again (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))

  ;; Nearly all prologues and epilogues.
  (func $inner (param i32) (result i32) (local.get 0))
  (func $middle (param i32) (result i32) (call $inner (call $inner (local.get 0))))
  (func $calls (export "calls") (param $n i32)
    (loop $again
      (br_if $again (local.tee $n (call $middle (i32.sub (local.get $n) (i32.const 1)))))))

  ;; These pass more and then fewer arguments than they received, and so move their frames.
  (func $narrow (type $step)
    (if (i32.eqz (local.get 0)) (then (return (i32.const 0))))
    (return_call $wide (local.get 0) (v128.const i64x2 0 0)
      (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0)
      (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0)))
  (func $wide (param i32 v128 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64) (result i32)
    (return_call $widest (local.get 0)
      (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0)
      (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0)
      (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0)
      (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0)
      (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0)))
  (func $widest
    (param i32 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64)
    (param i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64) (result i32)
    (return_call_indirect (type $step) (i32.sub (local.get 0) (i32.const 1)) (i32.const 0)))
  (func $launch (param $n i32) (drop (call $narrow (local.get $n))))
  (func $tail_calls (export "tail_calls") (param $n i32) (call $launch (local.get $n)))

  (func $thrower (throw $failure))
  (func $passer (call $thrower))
  (func $exceptions (export "exceptions") (param $n i32)
    (loop $again
      (block $caught (try_table (catch $failure $caught) (call $passer)))
      (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))

  (func $descend (param $depth i32) (param $n i32)
    (if (local.get $depth)
      (then (call $descend (i32.sub (local.get $depth) (i32.const 1)) (local.get $n)))
      (else (call $spin (local.get $n)))))
  (func $first_path (param i32 i32) (call $descend (local.get 0) (local.get 1)))
  (func $second_path (param i32 i32) (call $descend (local.get 0) (local.get 1)))
  (func $deep (export "deep") (param $depth i32) (param $n i32)
    (call $first_path (local.get $depth) (local.get $n))
    (call $second_path (local.get $depth) (local.get $n)))

  (func $endless (call $spin (i32.const 5000)) (call $endless))
  (func $overflow (export "overflow") (call $endless))

  (func $copier (memory.copy (i32.const 0) (i32.const 4096) (i32.const 16384)))
  (func $filler (memory.fill (i32.const 0) (i32.const 1) (i32.const 16384)))
  (func $grower (drop (memory.grow (i32.const 1))))
  (func $asker (drop (call $random_get (i32.const 0) (i32.const 2048))))
  (func $host (export "host") (param $n i32)
    (loop $again
      (call $copier) (call $filler) (call $grower) (call $asker) (call $spin (i32.const 2000))
      (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))))
