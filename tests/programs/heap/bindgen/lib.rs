// A library for JavaScript that forgets a part of each document.
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Document {
    words: Vec<String>,
    lengths: &'static [usize],
}

#[wasm_bindgen]
impl Document {
    #[wasm_bindgen(constructor)]
    pub fn parse(text: &str) -> Document {
        let words: Vec<String> = text.split_whitespace().map(String::from).collect();
        let lengths: Vec<usize> = words.iter().map(String::len).collect(); // leaks
        Document { words, lengths: lengths.leak() }
    }

    pub fn describe(&self) -> String {
        format!("{} {}", self.words[0], self.lengths[0])
    }
}
