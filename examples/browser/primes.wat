(module
  (func $is_prime (param $n i32) (result i32) (local $divisor i32)
    (local.set $divisor (i32.const 2))
    (loop $next
      (if (i32.gt_u (i32.mul (local.get $divisor) (local.get $divisor)) (local.get $n))
        (then (return (i32.const 1))))
      (if (i32.rem_u (local.get $n) (local.get $divisor))
        (then
          (local.set $divisor (i32.add (local.get $divisor) (i32.const 1)))
          (br $next))))
    (i32.const 0))

  (func $count_primes (export "countPrimes") (param $n i32) (param $end i32) (result i32)
    (local $count i32)
    (loop $next
      (local.set $count (i32.add (local.get $count) (call $is_prime (local.get $n))))
      (local.set $n (i32.add (local.get $n) (i32.const 1)))
      (br_if $next (i32.lt_u (local.get $n) (local.get $end))))
    (local.get $count)))
