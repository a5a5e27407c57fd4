//! Numbers by word, in three allocations: the thesauruses are large, and the daemon has to stay small.

struct Entry {
    start: u32,
    length: u16,
    value: u16,
}

#[derive(Default)]
pub struct WordTable {
    text: String,
    entries: Vec<Entry>,
    /// Places in `entries`, in the order of their values.
    by_value: Vec<u16>,
}

pub fn small(number: usize) -> u16 {
    number.try_into().expect("the built-in languages have fewer than 65,536 words of a kind")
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
        self.by_value = (0..small(self.entries.len())).collect();
        self.by_value.sort_unstable_by_key(|place| (self.entries[usize::from(*place)].value, *place));
    }

    pub fn values(&self, word: &str) -> impl Iterator<Item = u16> + use<'_> {
        let from = &self.entries[self.entries.partition_point(|entry| entry.word(&self.text) < word)..];
        let count = from.iter().take_while(|entry| entry.word(&self.text) == word).count();
        from[..count].iter().map(|entry| entry.value)
    }

    pub fn words_with(&self, value: u16) -> impl Iterator<Item = &str> {
        let entry = |place: &u16| &self.entries[usize::from(*place)];
        let from = &self.by_value[self.by_value.partition_point(|place| entry(place).value < value)..];
        from.iter()
            .map(entry)
            .take_while(move |entry| entry.value == value)
            .map(|entry| entry.word(&self.text))
    }
}
