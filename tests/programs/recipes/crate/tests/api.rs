use tally::stats::{Mean, largest};

#[test]
fn sums() {
    assert_eq!(tally::sum("1, 2, 3"), Ok(6));
    assert!(tally::sum("1, x").is_err());
}

#[test]
fn describes() {
    assert_eq!(largest(&[1, 3, 2]), Some(3));
    assert_eq!(largest(&[2.5, 1.0]), Some(2.5));
    assert_eq!(Mean::of(&[2, -4]).value(), 3);
}
