// A crate with a type for another's trait, and a trait with a method for another's type.
pub struct Value(pub Vec<u8>);

pub trait Render {
    const UNIT: &'static str;

    #[inline(never)]
    fn render(&self, amount: usize) -> String {
        format!("{amount} {}", Self::UNIT)
    }
}

#[inline(never)]
pub fn make(size: usize) -> Value {
    Value(vec![1; size])
}
