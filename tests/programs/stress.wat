;; For each byte of its input, does a round of all that troubles a stack walk and prints a checksum
;; that depends on that byte alone. Exits with the error number of a host call that fails.
(module
  (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "random_get" (func $random_get (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (type $step (func (param i32 i64) (result i64)))
  (table funcref (elem $narrow))
  (tag $found (param i64))

  ;; 0: the vector that reads a byte to 32. 8: the one that writes 17 from 40. 16: results.
  ;; 64: a subscription to the monotonic clock, 50 microseconds ahead. From 1024: scratch.
  (memory (export "memory") 2 20000)
  (data (i32.const 0) "\20\00\00\00\01\00\00\00\28\00\00\00\11\00\00\00")
  (data (i32.const 56) "\n")
  (data (i32.const 80) "\01\00\00\00\00\00\00\00\50\c3")
  (data (i32.const 256) "0123456789abcdef")

  (func $check (param $error i32) (if (local.get $error) (then (call $exit (local.get $error)))))

  (func $mix (param $sum i64) (result i64)
    (i64.add (i64.const 1)
      (i64.rotl (i64.mul (local.get $sum) (i64.const 0x9e3779b97f4a7c15)) (i64.const 23))))

  ;; These pass more and then fewer arguments than they received, and so move their frames.
  (func $narrow (type $step)
    (if (i32.eqz (local.get 0)) (then (return (local.get 1))))
    (return_call $wide (local.get 0) (i64.const 1) (i64.const 2) (i64.const 3) (i64.const 4)
      (i64.const 5) (i64.const 6) (i64.const 7) (i64.const 8) (call $mix (local.get 1))))
  (func $wide (param i32 i64 i64 i64 i64 i64 i64 i64 i64 i64) (result i64)
    (return_call_indirect (type $step) (i32.sub (local.get 0) (i32.const 1))
      (i64.add (local.get 8) (local.get 9)) (i32.const 0)))

  (func $throw_from (param $depth i32) (param $sum i64)
    (if (i32.eqz (local.get $depth)) (then (throw $found (local.get $sum))))
    (call $throw_from (i32.sub (local.get $depth) (i32.const 1)) (call $mix (local.get $sum))))
  (func $exceptions (param $n i32) (param $sum i64) (result i64)
    (loop $again
      (local.set $sum (block $caught (result i64)
        (try_table (catch $found $caught) (call $throw_from (local.get $n) (local.get $sum)))
        unreachable))
      (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $sum))

  (func $host_calls (param $sum i64) (result i64)
    (call $check (call $random_get (i32.const 1024) (i32.const 4096)))
    (memory.fill (i32.const 1024) (i32.wrap_i64 (local.get $sum)) (i32.const 60000))
    (memory.copy (i32.const 65536) (i32.const 1024) (i32.const 60000))
    (i64.add (local.get $sum) (i64.load (i32.const 125000))))

  ;; The work is done at the bottom, and each frame on the way back adds to the sum.
  (func $descend (param $depth i32) (param $sum i64) (result i64)
    (if (result i64) (local.get $depth)
      (then (call $mix (call $descend (i32.sub (local.get $depth) (i32.const 1)) (local.get $sum))))
      (else (call $host_calls
        (call $exceptions (i32.const 60) (call $narrow (i32.const 20000) (local.get $sum)))))))

  ;; A new page must be empty.
  (func $grow (local $at i32)
    (local.set $at (i32.shl (memory.grow (i32.const 1)) (i32.const 16)))
    (if (i32.lt_s (local.get $at) (i32.const 0)) (then return))
    (if (i32.load (local.get $at)) (then unreachable))
    (i32.store (local.get $at) (i32.const 1)))

  (func $print (param $sum i64) (local $digit i32)
    (loop $again
      (i32.store8 offset=40 (local.get $digit)
        (i32.load8_u offset=256 (i32.and (i32.wrap_i64 (local.get $sum)) (i32.const 15))))
      (local.set $sum (i64.shr_u (local.get $sum) (i64.const 4)))
      (local.set $digit (i32.add (local.get $digit) (i32.const 1)))
      (br_if $again (i32.lt_u (local.get $digit) (i32.const 16))))
    (call $check (call $write (i32.const 1) (i32.const 8) (i32.const 1) (i32.const 16))))

  ;; The deepest stacks are beyond what a sample keeps.
  (func $round (param $byte i32)
    (if (i32.eqz (i32.and (local.get $byte) (i32.const 63))) (then
      (call $grow)
      (call $check (call $poll (i32.const 64) (i32.const 128) (i32.const 1) (i32.const 16)))))
    (call $print (call $descend
      (i32.shr_u (i32.const 12000) (i32.rem_u (local.get $byte) (i32.const 15)))
      (i64.extend_i32_u (local.get $byte)))))

  (func $main (export "_start")
    (loop $again
      (call $check (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 16)))
      (if (i32.load (i32.const 16)) (then
        (call $round (i32.load8_u (i32.const 32)))
        (br $again)))))

  ;; Other endings, each after a round.
  (func (export "exit") (call $round (i32.const 0)) (call $exit (i32.const 7)))
  (func (export "fault") (call $round (i32.const 1)) (drop (i32.load (i32.const -4))))
  (func (export "uncaught") (call $round (i32.const 2)) (call $throw_from (i32.const 9) (i64.const 0)))
  (func (export "overflow") (call $round (i32.const 3)) (drop (call $descend (i32.const -1) (i64.const 0))))
  (func (export "endless") (loop (drop (call $descend (i32.const 9) (i64.const 0))) (br 0))))
