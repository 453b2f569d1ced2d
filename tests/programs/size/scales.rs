// Uses values.rs, so that the names of its methods have two crates.
use values::Render;

trait Weigh {
    fn weigh(&self) -> usize;
}

impl Weigh for values::Value {
    #[inline(never)]
    fn weigh(&self) -> usize {
        self.0.iter().map(|byte| 3 * usize::from(*byte)).sum()
    }
}

struct Count;

impl Render for Count {
    const UNIT: &'static str = "items";
}

#[no_mangle]
#[inline(never)]
pub extern "C" fn exported(count: usize) -> usize {
    count * count + 7
}

fn main() {
    let weight = values::make(std::env::args().count()).weigh();
    println!("{}", Count.render(exported(weight)));
}
