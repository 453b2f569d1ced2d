// A generic function, a trait of its own for a standard type, and a function without a scope.
use std::collections::HashMap;
use std::fmt::Debug;

trait Weigh {
    fn weigh(&self) -> usize;
}

impl Weigh for String {
    #[inline(never)]
    fn weigh(&self) -> usize {
        self.bytes().map(usize::from).sum()
    }
}

#[inline(never)]
fn show<T: Debug>(value: T) {
    println!("{value:?}");
}

#[no_mangle]
#[inline(never)]
pub extern "C" fn exported(count: usize) -> usize {
    count * count + 7
}

fn main() {
    let mut counts = HashMap::new();
    for word in std::env::args() {
        *counts.entry(word.weigh()).or_insert(0) += 1;
    }
    show(exported(counts.len()));
    show(counts.len() as f32);
    show(counts);
}
