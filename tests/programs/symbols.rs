//! Iterators, closures, a trait and generics, all inlined deeply.
trait Score {
    fn score(&self) -> u32;
}

impl<T: Copy + Into<u32>> Score for Vec<T> {
    #[inline(never)]
    fn score(&self) -> u32 {
        self.iter().map(|&item| item.into()).filter(|item| item % 3 != 0).sum()
    }
}

#[no_mangle]
pub extern "C" fn total(count: u32) -> u32 {
    let items: Vec<u16> = (0..count).map(|i| (i * i) as u16).collect();
    items.score()
}
