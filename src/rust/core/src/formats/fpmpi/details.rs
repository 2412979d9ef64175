//! One routine's row in the summary and its block in the Details.

use crate::base::table::{NA, NA_INT};
use crate::io::text::{integer, number};

/// `MEAN`, perhaps followed by `MAX [RANK]` and the digits of the size histogram.
#[derive(Debug, Clone)]
pub struct Measure {
    pub mean: f64,
    pub max: f64,
    pub max_rank: i32,
    pub digits: Option<String>,
}

impl Measure {
    pub const ABSENT: &'static Self = &Self { mean: NA, max: NA, max_rank: NA_INT, digits: None };

    fn of_mean(mean: f64) -> Self {
        Self { mean, ..Self::ABSENT.clone() }
    }

    fn parse(text: &str) -> Option<Self> {
        if let Some(spread) = Spread::parse(text) {
            return Some(Self {
                mean: spread.mean,
                max: spread.max,
                max_rank: spread.max_rank,
                digits: None,
            });
        }
        let words = split(text, &['[', ']']);
        let (mean, rest) = words.split_first()?;
        let mut measure = Self::of_mean(real(mean)?);
        if let [max, rank, digits @ ..] = rest {
            (measure.max, measure.max_rank) = (real(max)?, integer(rank.as_bytes())?);
            measure.digits = digits.first().map(|digits| digits.to_string());
        }
        matches!(rest.len(), 0 | 2 | 3).then_some(measure)
    }
}

/// `MEAN max N(at RANK) min N(at RANK)`.
#[derive(Debug, Clone)]
pub struct Spread {
    pub mean: f64,
    pub max: f64,
    pub max_rank: i32,
    pub min: f64,
    pub min_rank: i32,
}

impl Spread {
    fn parse(text: &str) -> Option<Self> {
        let [mean, "max", max, "at", max_rank, "min", min, "at", min_rank] =
            split(text, &['(', ')'])[..]
        else {
            return None;
        };
        let (max_rank, min_rank) = (integer(max_rank.as_bytes())?, integer(min_rank.as_bytes())?);
        Some(Self { mean: real(mean)?, max: real(max)?, max_rank, min: real(min)?, min_rank })
    }
}

/// An inclusive range of sizes. Each pair is the least and the most of one rank that had any.
#[derive(Debug, Clone)]
pub struct Bin {
    pub lower: f64,
    pub upper: f64,
    pub calls: [f64; 2],
    pub time: [f64; 2],
    pub sync_time: [f64; 2],
}

impl Bin {
    fn parse(text: &str) -> Option<Self> {
        let words = split(text, &['[', ']', ',']);
        let (lower, upper) = words.first()?.split_once('-')?;
        let values: Vec<f64> = words[1..].iter().map(|word| real(word)).collect::<Option<_>>()?;
        if !text.ends_with(']') || values.len() != 2 * text.matches('[').count() || values.len() > 6
        {
            return None;
        }
        let pair = |i: usize| Some([*values.get(2 * i)?, values[2 * i + 1]]);
        let upper = if upper == "-1" { f64::INFINITY } else { real(upper)? };
        Some(Self {
            lower: real(lower)?,
            upper,
            calls: pair(0)?,
            time: pair(1)?,
            sync_time: pair(2).unwrap_or([NA; 2]),
        })
    }
}

#[derive(Debug, Clone, Default)]
pub struct Routine {
    pub name: String,
    pub calls: Option<Measure>,
    pub time: Option<Measure>,
    pub data_sent: Option<Measure>,
    pub sync_time: Option<Measure>,
    pub successful: Option<Measure>,
    pub partners: Option<Spread>,
    pub bins: Vec<Bin>,
    /// Whether lines of its block were lost, so that an absent value is unknown and not zero.
    pub incomplete: bool,
    /// Whether its block has run into the next one, whose name was lost.
    pub overrun: bool,
}

impl Routine {
    /// A summary row: `MPI_Name : CALLS TIME [BYTES DIGITS]`.
    pub fn from_summary(name: &str, values: &str) -> Option<Self> {
        let words = split(values, &[]);
        let mean = |i: usize| words.get(i).and_then(|word| real(word)).map(Measure::of_mean);
        let data_sent =
            if words.len() == 2 { None } else { Some(mean(2).filter(|_| words.len() == 4)?) };
        Some(Self {
            name: name.into(),
            calls: Some(mean(0)?),
            time: Some(mean(1)?),
            data_sent,
            ..Self::default()
        })
    }

    pub fn read_line(&mut self, label: &str, values: &str) -> Option<()> {
        self.overrun |= label == "Calls" && self.calls.is_some();
        match label {
            _ if self.overrun => return None,
            "Calls" => self.calls = Some(Measure::parse(values)?),
            "Time" => self.time = Some(Measure::parse(values)?),
            "Data Sent" => self.data_sent = Some(Measure::parse(values)?),
            "SyncTime" => self.sync_time = Some(Measure::parse(values)?),
            "Successful" => self.successful = Some(Measure::parse(values)?),
            "Partners" => self.partners = Some(Spread::parse(values)?),
            "By bin" | "" => self.bins.push(Bin::parse(values)?),
            _ => return None,
        }
        Some(())
    }

    /// The mean of a measure that only some routines have.
    pub fn mean_or_zero(&self, measure: &Option<Measure>) -> f64 {
        measure.as_ref().map_or(if self.incomplete { NA } else { 0.0 }, |measure| measure.mean)
    }
}

pub fn or_absent(measure: &Option<Measure>) -> &Measure {
    measure.as_ref().unwrap_or(Measure::ABSENT)
}

fn split<'a>(text: &'a str, also_at: &[char]) -> Vec<&'a str> {
    text.split(|c: char| c.is_ascii_whitespace() || also_at.contains(&c))
        .filter(|word| !word.is_empty())
        .collect()
}

fn real(word: &str) -> Option<f64> {
    number(word.as_bytes())
}
