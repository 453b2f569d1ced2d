//! Sums of numbers in text. Each kind of test reaches something that the others do not.
pub mod stats;

#[derive(Debug, PartialEq)]
pub enum Error {
    Empty,
    NotANumber(String),
    TooLarge,
}

pub fn parse(word: &str) -> Result<i64, Error> {
    if word.is_empty() {
        return Err(Error::Empty);
    }
    match word.parse::<i64>() {
        Ok(number) if number > 1_000_000 => Err(Error::TooLarge),
        Ok(number) => Ok(number),
        Err(_) => Err(Error::NotANumber(word.to_string())),
    }
}

pub fn sum(text: &str) -> Result<i64, Error> {
    let mut total = 0;
    for word in text.split(',') {
        if word == "#" {
            break;
        }
        total += parse(word.trim())?;
    }
    Ok(total)
}

/// ```
/// assert_eq!(tally::sign(-3), "negative");
/// ```
///
/// ```standalone_crate
/// assert_eq!(tally::sign(0), "zero");
/// ```
pub fn sign(number: i64) -> &'static str {
    if number < 0 {
        "negative"
    } else if number == 0 {
        "zero"
    } else {
        "positive"
    }
}

pub fn untested(text: &str) -> usize {
    let words = text.split(',');
    words.count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses() {
        assert_eq!(parse("12"), Ok(12));
        assert_eq!(parse(""), Err(Error::Empty));
    }
}
