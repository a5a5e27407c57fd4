//! Reads lines with the `tesseract` program, if it is installed. Pixels and text go through pipes, never files.

use std::{io, process::Stdio, time::Duration};

use async_trait::async_trait;
use foreclick_core::{Error, Reason, Result, ports::Diagnosable};
use futures_util::future::try_join_all;
use tokio::{
    io::AsyncWriteExt,
    process::{Child, Command},
    time::timeout,
};

use super::{LineReader, Plane, Reading};

const DEADLINE: Duration = Duration::from_secs(12);

/// A reading below this is tried again in other ways.
const SURE: f64 = 0.85;

/// Starting a process costs as much as reading about this many lines.
const MIN_LINES_EACH: usize = 25;
const MAX_PROCESSES: usize = 4;

/// Among this many lines, some nearly always have to be read again.
const MANY_LINES: usize = 8;

/// Page segmentation modes: a line that is searched for text first, and one that is taken as it is.
const LINE: &str = "7";
const RAW_LINE: &str = "13";

#[derive(Default)]
pub struct Tesseract {}

fn unavailable(cause: impl std::fmt::Display) -> Error {
    Reason::Unsupported.error(
        format!("text in pixels cannot be read, as {cause}"),
        "Install tesseract-ocr, and tesseract-ocr-kor for Korean.",
    )
}

fn start(arguments: &[&str]) -> Result<Child> {
    let mut command = Command::new("tesseract");
    // Its own threads make it slower on small images.
    command.args(arguments).env("OMP_THREAD_LIMIT", "1").kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    command.spawn().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => unavailable("tesseract is not installed"),
        _ => unavailable(format!("tesseract does not start: {error}")),
    })
}

async fn finish(mut child: Child, input: &[u8]) -> Result<String> {
    let mut pipe = child.stdin.take().ok_or_else(|| Error::internal("tesseract has no input"))?;
    let feed = async move { pipe.write_all(input).await };
    match timeout(DEADLINE, async { tokio::join!(feed, child.wait_with_output()).1 }).await {
        Ok(Ok(output)) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        Ok(_) => Err(unavailable("tesseract failed")),
        Err(_) => Err(Reason::Busy
            .error(format!("OCR took more than {} s", DEADLINE.as_secs()), "Make the window smaller.")),
    }
}

async fn has_korean() -> Result<bool> {
    Ok(finish(start(&["--list-langs"])?, &[]).await?.lines().any(|language| language == "kor"))
}

/// A baseline TIFF of 8-bit grey pages, uncompressed.
fn tiff(pages: &[&Plane]) -> Vec<u8> {
    const LONG: u16 = 4;
    let (mut bytes, mut link) = (b"II*\0\0\0\0\0".to_vec(), 4);
    for page in pages {
        let start = bytes.len();
        bytes.extend(&page.shades);
        bytes.resize(bytes.len().next_multiple_of(2), 0);
        let directory = bytes.len() as u32;
        bytes[link..link + 4].copy_from_slice(&directory.to_le_bytes());
        // Width, height, bits, no compression, 0 is black, where the strip is, its rows and its bytes.
        let tags = [
            (256_u16, page.width),
            (257, page.height),
            (258, 8),
            (259, 1),
            (262, 1),
            (273, start),
            (278, page.height),
            (279, page.shades.len()),
        ];
        bytes.extend((tags.len() as u16).to_le_bytes());
        for (tag, value) in tags {
            bytes.extend(
                [
                    &tag.to_le_bytes()[..],
                    &LONG.to_le_bytes(),
                    &1_u32.to_le_bytes(),
                    &(value as u32).to_le_bytes(),
                ]
                .concat(),
            );
        }
        link = bytes.len();
        bytes.extend([0; 4]);
    }
    bytes
}

struct Word<'a> {
    left: usize,
    right: usize,
    confidence: f64,
    text: &'a str,
}

/// Each word of the TSV output, with its page's place.
fn word(row: &str) -> Option<(usize, Word<'_>)> {
    let ["5", page, _, _, _, _, left, _, width, _, confidence, text] =
        row.split('\t').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let (left, width): (usize, usize) = (left.parse().ok()?, width.parse().ok()?);
    let word = Word {
        left,
        right: left + width,
        confidence: confidence.parse::<f64>().ok()? / 100.0,
        text: text.trim(),
    };
    Some((page.parse::<usize>().ok()?.checked_sub(1)?, word)).filter(|(_, word)| !word.text.is_empty())
}

/// Tesseract makes a word of nearly every Hangul syllable, so the pixels have to say where the spaces are.
fn is_spaced(line: &Plane, before: &Word, after: &Word) -> bool {
    let is_hangul = |character: char| ('가'..='힣').contains(&character);
    if !(before.text.ends_with(is_hangul) && after.text.starts_with(is_hangul)) {
        return true;
    }
    let reach = line.height / 4;
    let is_blank = |x: usize| (0..line.height).all(|y| line.at(x as i32, y as i32) > 160);
    let columns: Vec<bool> =
        (before.right.min(after.left).saturating_sub(reach)..after.left + reach).map(is_blank).collect();
    columns.split(|is_blank| !is_blank).any(|gap| 5 * gap.len() >= line.height)
}

fn reading(line: &Plane, words: &[Word]) -> Reading {
    let mut text = words.first().map(|first| first.text.to_owned()).unwrap_or_default();
    for pair in words.windows(2) {
        text.extend([if is_spaced(line, &pair[0], &pair[1]) { " " } else { "" }, pair[1].text]);
    }
    let weighted: f64 = words.iter().map(|word| word.confidence * word.text.chars().count() as f64).sum();
    let length: usize = words.iter().map(|word| word.text.chars().count()).sum();
    Reading { text, confidence: (weighted / length.max(1) as f64 * 100.0).round() / 100.0 }
}

/// One way of reading lines.
struct Pass {
    languages: &'static str,
    mode: &'static str,
    /// It loads its models while it waits for the lines.
    waiting: Option<Child>,
}

impl Pass {
    fn new(languages: &'static str, mode: &'static str) -> Self {
        Self { languages, mode, waiting: None }
    }

    fn process(&mut self) -> Result<Child> {
        if let Some(waiting) = self.waiting.take() {
            return Ok(waiting);
        }
        let settings = ["--dpi", "300", "-c", "tessedit_do_invert=0", "-c", "tessedit_create_tsv=1"];
        start(&[["stdin", "stdout", "-l", self.languages, "--psm", self.mode], settings].concat())
    }

    fn start_ahead(&mut self) -> Result<()> {
        self.waiting = Some(self.process()?);
        Ok(())
    }

    async fn read(mut self, lines: &[&Plane]) -> Result<Vec<Reading>> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_PROCESSES);
        let processes = (lines.len() / MIN_LINES_EACH).clamp(1, cores);
        let mut shares = Vec::new();
        for share in lines.chunks(lines.len().div_ceil(processes).max(1)) {
            shares.push(read_with(self.process()?, share));
        }
        Ok(try_join_all(shares).await?.concat())
    }
}

async fn read_with(process: Child, lines: &[&Plane]) -> Result<Vec<Reading>> {
    let table = finish(process, &tiff(lines)).await?;
    let mut words: Vec<Vec<Word>> = lines.iter().map(|_| Vec::new()).collect();
    for (page, word) in table.lines().filter_map(word).filter(|(page, _)| *page < lines.len()) {
        words[page].push(word);
    }
    Ok(lines.iter().zip(words).map(|(line, words)| reading(line, &words)).collect())
}

#[async_trait]
impl Diagnosable for Tesseract {
    /// Only some windows need it, so its absence is no fault.
    async fn diagnose(&self) -> Result<String> {
        Ok(match has_korean().await {
            Ok(true) => "Tesseract, in English and Korean".to_owned(),
            Ok(false) => "Tesseract, in English; install tesseract-ocr-kor for Korean".to_owned(),
            Err(error) => format!("off: {}. {}", error.message, error.hint.trim_end_matches('.')),
        })
    }
}

#[async_trait]
impl LineReader for Tesseract {
    async fn read(&self, lines: &[Plane]) -> Result<Vec<Reading>> {
        let all: Vec<&Plane> = lines.iter().collect();
        let (mut raw, mut korean) = (Pass::new("eng", RAW_LINE), Pass::new("kor+eng", LINE));
        let prepare = async {
            let has_korean = has_korean().await?;
            if lines.len() >= MANY_LINES {
                raw.start_ahead()?;
                if has_korean {
                    korean.start_ahead()?;
                }
            }
            Ok(has_korean)
        };
        let (mut best, has_korean) = tokio::try_join!(Pass::new("eng", LINE).read(&all), prepare)?;
        let unsure: Vec<usize> = (0..lines.len()).filter(|index| best[*index].confidence < SURE).collect();
        let again: Vec<&Plane> = unsure.iter().map(|index| &lines[*index]).collect();
        let (raw, korean) =
            tokio::try_join!(raw.read(&again), korean.read(if has_korean { &again } else { &[] }))?;
        for (index, other) in unsure.iter().zip(raw).chain(unsure.iter().zip(korean)) {
            if other.confidence > best[*index].confidence {
                best[*index] = other;
            }
        }
        Ok(best)
    }
}
