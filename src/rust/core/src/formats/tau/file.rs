//! One file, in any of TAU's layouts.

use super::file_name::FileName;
use super::profile::{Profile, ThreadId};
use super::vocabulary::Vocabulary;
use super::{text_file, xml_file};
use crate::base::problems::Problems;
use crate::base::{Control, Result};

pub fn locate(text: &[u8]) -> Option<usize> {
    text_file::SIGNATURE.starts(text).next().or_else(|| xml_file::locate(text))
}

/// The profiles in one file, and whether they are those of a whole run.
pub fn parse(
    text: &[u8],
    name: &str,
    vocabulary: &mut Vocabulary,
    control: &Control,
    problems: &mut Problems,
) -> Result<(Vec<Profile>, bool)> {
    if text_file::SIGNATURE.starts(text).next().is_none() && xml_file::locate(text).is_some() {
        return xml_file::parse(text, control, problems);
    }
    let name = FileName::parse(name);
    let mut profile = text_file::parse(
        text,
        name.thread.unwrap_or(ThreadId::UNKNOWN),
        vocabulary,
        control,
        problems,
    )?;
    profile.is_dump = name.stem == Some("dump");
    Ok((vec![profile], false))
}
