;; Marks "a" and "b" three times, around a loop of work.
(module
  (memory 1)
  (data (i32.const 0) "ab")
  (func $marker (param i32 i32)
    (if (i32.eq (local.get 1) (i32.const 0xd15c09e7)) (then unreachable)))
  (func $work (param i32)
    (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1))))))
  (func $main (export "_start") (local i32)
    (loop
      (call $marker (i32.const 0) (i32.const 1))
      (call $work (i32.const 10))
      (call $marker (i32.const 1) (i32.const 1))
      (call $work (i32.const 5))
      (br_if 0 (i32.lt_u (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 3))))))
