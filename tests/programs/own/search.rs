// Hides a quadratic search behind calls of the standard library.
use std::collections::BTreeMap;

fn distinct(words: &[String]) -> Vec<&String> {
    let mut seen = Vec::new();
    for word in words {
        if !seen.contains(&word) {
            seen.push(word);
        }
    }
    seen
}

#[inline(never)]
fn largest<T: Ord + Copy>(items: &[T]) -> Option<T> {
    items.iter().copied().max()
}

fn main() {
    let words: Vec<String> = (0..9000).map(|n| format!("a common start {:05}", n * 7)).collect();
    let mut lengths = BTreeMap::new();
    for word in distinct(&words) {
        *lengths.entry(word.len()).or_insert(0u32) += 1;
    }
    let (keys, counts): (Vec<usize>, Vec<u32>) = lengths.into_iter().unzip();
    let bytes = words[keys.len()].as_bytes();
    println!("{:?} {:?}", largest(&counts), largest(bytes));
}
