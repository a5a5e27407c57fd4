//! Numbers by word, in two allocations: the thesauruses are large, and the daemon has to stay small.

struct Entry {
    start: u32,
    length: u16,
    value: u16,
}

#[derive(Default)]
pub struct WordTable {
    text: String,
    entries: Vec<Entry>,
}

impl Entry {
    fn word<'a>(&self, text: &'a str) -> &'a str {
        &text[self.start as usize..][..usize::from(self.length)]
    }
}

impl WordTable {
    pub fn add(&mut self, word: &str, value: u16) {
        self.entries.push(Entry { start: self.text.len() as u32, length: word.len() as u16, value });
        self.text.push_str(word);
    }

    /// Comes after the last word is added, and before any is looked up.
    pub fn seal(&mut self) {
        self.entries.sort_unstable_by_key(|entry| (entry.word(&self.text), entry.value));
        self.entries.dedup_by_key(|entry| (entry.word(&self.text), entry.value));
        self.entries.shrink_to_fit();
        self.text.shrink_to_fit();
    }

    pub fn values(&self, word: &str) -> impl Iterator<Item = u16> + use<'_> {
        let from = &self.entries[self.entries.partition_point(|entry| entry.word(&self.text) < word)..];
        let count = from.iter().take_while(|entry| entry.word(&self.text) == word).count();
        from[..count].iter().map(|entry| entry.value)
    }

    /// In the order of their places.
    pub fn all_values(&self) -> impl Iterator<Item = u16> {
        self.entries.iter().map(|entry| entry.value)
    }

    pub fn word(&self, place: usize) -> &str {
        self.entries[place].word(&self.text)
    }
}
