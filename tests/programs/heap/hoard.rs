// Keeps all that it makes, until the memory is full.
fn main() {
    let mut hoard = Vec::with_capacity(1000);
    loop {
        let scratch = std::hint::black_box(vec![0u8; 2 << 20]);
        hoard.push(scratch[..100_000].to_vec()); // hoards
    }
}
