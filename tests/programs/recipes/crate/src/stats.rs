pub fn largest<T: PartialOrd + Copy>(items: &[T]) -> Option<T> {
    let mut best = *items.first()?;
    for &item in items {
        if item > best {
            best = item;
        }
    }
    Some(best)
}

pub fn smallest<T: Ord + Copy>(items: &[T]) -> Option<T> {
    items.iter().copied().min()
}

pub struct Mean {
    total: i64,
    count: i64,
}

impl Mean {
    pub fn of(numbers: &[i64]) -> Mean {
        let total = numbers
            .iter()
            .map(|number| number.abs())
            .sum();
        Mean {
            total,
            count: numbers.len() as i64,
        }
    }

    pub fn value(&self) -> i64 {
        if self.count == 0 {
            panic!("no numbers");
        }
        self.total / self.count
    }

    pub fn reset(&mut self) {
        self.total = 0;
        self.count = 0;
    }
}
