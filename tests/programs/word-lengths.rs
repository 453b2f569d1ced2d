// Does the same work on every WASI, and then ends as its argument says.
use std::collections::BTreeMap;

#[inline(never)]
fn fibonacci(n: u32) -> u32 {
    if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
}

#[inline(never)]
fn is_long(word: &str) -> bool {
    word.len() > 4
}

#[inline(never)]
fn tally(text: &str) -> BTreeMap<bool, u32> {
    let mut counts = BTreeMap::new();
    for word in text.split(' ') {
        *counts.entry(is_long(word)).or_insert(0) += 1;
    }
    counts
}

#[inline(never)]
fn spin() -> ! {
    loop {
        std::hint::black_box(is_long("again"));
    }
}

fn main() {
    let text = "count every word of this short sentence ".repeat(100);
    println!("{} {:?}", fibonacci(15), tally(text.trim()));
    match std::env::args().nth(1).as_deref() {
        Some("exit") => std::process::exit(1),
        Some("panic") => panic!("as asked"),
        Some("spin") => spin(),
        Some("more") => println!("{}", fibonacci(20)),
        _ => {}
    }
}
