// The books that a random program of Rust keeps of its heap, by the line that allocated.
use std::hint::black_box;

const LINE_LIMIT: usize = 1024;
pub const SLOT_COUNT: usize = 512;

#[derive(Clone, Copy, Default)]
struct Account {
    allocated: u64,
    allocations: u64,
    live: u64,
    peak: u64,
    grown: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Entry {
    size: u64,
    line: usize,
}

pub struct Books {
    accounts: [Account; LINE_LIMIT],
    live: u64,
    peak: u64,
    pages: usize,
    state: u32,
}

impl Books {
    pub fn open(seed: u32) -> Books {
        let pages = core::arch::wasm32::memory_size(0);
        Books { accounts: [Account::default(); LINE_LIMIT], live: 0, peak: 0, pages, state: seed }
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.state ^= self.state << 13;
        self.state ^= self.state >> 17;
        self.state ^= self.state << 5;
        self.state as usize % limit
    }

    /// Mostly small, and now and then large enough to grow the memory.
    #[inline(never)]
    pub fn any_size(&mut self) -> usize {
        let limit = if self.below(16) > 0 { 200 } else if self.below(8) > 0 { 9000 } else { 600000 };
        1 + self.below(limit)
    }

    #[inline(never)]
    pub fn lose(&mut self, entry: &mut Entry) {
        self.accounts[entry.line].live -= entry.size;
        self.live -= entry.size;
        entry.size = 0;
    }

    #[inline(never)]
    pub fn gain<T: ?Sized>(&mut self, entry: &mut Entry, block: &T, size: usize, line: u32) {
        black_box(block);
        *entry = Entry { size: size as u64, line: line as usize };
        let account = &mut self.accounts[entry.line];
        let pages = core::arch::wasm32::memory_size(0);
        account.grown += (pages - self.pages) as u64 * 65536;
        self.pages = pages;
        account.allocated += entry.size;
        account.allocations += 1;
        account.live += entry.size;
        self.live += entry.size;
        if self.live > self.peak {
            self.peak = self.live;
            self.accounts.iter_mut().for_each(|account| account.peak = account.live);
        }
    }

    pub fn print(&self) {
        for (line, of) in self.accounts.iter().enumerate().filter(|(_, of)| of.allocations > 0) {
            println!("{line} {} {} {} {} {}", of.allocated, of.allocations, of.live, of.peak, of.grown);
        }
    }
}
