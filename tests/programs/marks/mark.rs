pub fn mark(name: &str) {
    extern "C" fn marker(_: *const u8, size: usize) {
        if size == 0xd15c09e7 { core::arch::wasm32::unreachable() }
    }
    std::hint::black_box(marker as extern "C" fn(_, _))(name.as_ptr(), name.len());
}

#[inline(never)]
fn step(i: u32) -> u32 {
    std::hint::black_box(i)
}

fn main() {
    (0..50).for_each(|i| _ = step(i));
    mark("ready");
    (0..7).for_each(|i| _ = step(i));
}
