//! Tests of sound decoding.
//!
//! The fixtures were written by libsndfile. Each lasts 1 s: silence, then from 0.25 s a 440 Hz sine of height 0.5 on
//! the left and 0.25 on the right.

use super::{BAD_HEADER, compressed, decode, wav::Pcm};
use crate::testing::fuzz_seeds;
use moonrig_core::math::Portable;
use moonrig_core::speech::Sound;

const MP3: &[u8] = include_bytes!("fixtures/tone.mp3");
const OGG: &[u8] = include_bytes!("fixtures/tone.ogg");
const FLAC: &[u8] = include_bytes!("fixtures/tone.flac");
const ADPCM: &[u8] = include_bytes!("fixtures/adpcm.wav");
const OPUS: &[u8] = include_bytes!("fixtures/opus.ogg");

fn wav(tag: u16, bits: u16, channels: u16, rate: u32, data: &[u8]) -> Vec<u8> {
    let (size, block) = (data.len() as u32, bits / 8 * channels);
    let pair = |low: u16, high: u16| (u32::from(low) | u32::from(high) << 16).to_le_bytes();
    let format = [pair(tag, channels), rate.to_le_bytes(), [0; 4], pair(block, bits)];
    let header = [*b"RIFF", (size + 36).to_le_bytes(), *b"WAVE", *b"fmt ", 16u32.to_le_bytes()];
    [header.as_flattened(), format.as_flattened(), b"data", &size.to_le_bytes(), data].concat()
}

fn refusal(bytes: &[u8]) -> String {
    decode(bytes.to_vec()).unwrap_err().to_string()
}

/// The root mean square of what differs from the fixtures' tone. A shift of one sample gives 0.04 or more.
fn error(sound: &Sound) -> f64 {
    let squares = (0..sound.rate() as i64).map(|index| {
        let time = (index as f64 / sound.rate() - 0.25).max(0.0);
        let (wanted, [left, right]) = (0.5 * (std::f64::consts::TAU * 440.0 * time).portable_sin(), sound.frame(index));
        (f64::from(left) - wanted).powi(2) + (f64::from(right) - wanted / 2.0).powi(2)
    });
    (squares.sum::<f64>() / sound.rate()).sqrt()
}

#[test]
fn compressed_sound_is_exact_in_length_and_timing() {
    let tagged = [b"ID3\x04\0\0\0\0\0\x20".as_slice(), &[0; 32], MP3, b"TAG", &[0; 125]].concat();
    for (name, bytes) in [("mp3", MP3), ("tagged mp3", &tagged), ("ogg", OGG), ("flac", FLAC)] {
        let sound = decode(bytes.to_vec()).unwrap();
        assert_eq!(sound.duration(), 1.0, "{name}");
        assert!(error(&sound) < 0.02, "{name}: {}", error(&sound));
    }
    assert!(error(&decode(ADPCM.to_vec()).unwrap()) < 0.03);
}

#[test]
fn joined_ogg_files_play_one_after_the_other() {
    let line = include_bytes!("../../../../../assets/hello.ogg").as_slice();
    let other = include_bytes!("../../../../../assets/peppers.ogg").as_slice();
    let seconds = |bytes: &[u8]| decode(bytes.to_vec()).unwrap().duration();
    assert!((seconds(&[line, other].concat()) - seconds(line) - seconds(other)).abs() < 0.03);
}

#[test]
fn a_file_joined_to_itself_is_read_whole_with_no_gap() {
    let tagged = [b"ID3\x04\0\0\0\0\0\x20".as_slice(), &[0; 32], MP3, b"TAG", &[0; 125]].concat();
    for (name, bytes) in [("mp3", MP3), ("tagged mp3", &tagged), ("ogg", OGG)] {
        let (once, thrice) = (decode(bytes.to_vec()).unwrap(), decode(bytes.repeat(3)).unwrap());
        assert_eq!(thrice.duration(), 3.0, "{name}");
        let second = once.rate() as i64;
        assert!((0..3 * second).all(|index| thrice.frame(index) == once.frame(index % second)), "{name}");
    }
    assert!(refusal(&[MP3, &MP3[..MP3.len() / 2]].concat()).contains("cut short"));
}

#[test]
fn every_sample_format_reads_the_same() {
    let minus_half: [(u16, u16, &[u8]); 7] = [
        (1, 8, &[64]),
        (1, 16, &[0, 0xc0]),
        (1, 24, &[0, 0, 0xc0]),
        (1, 32, &[0, 0, 0, 0xc0]),
        (3, 32, &(-0.5f32).to_le_bytes()),
        (3, 64, &(-0.5f64).to_le_bytes()),
        (3, 32, &[(-0.5f32).to_le_bytes(), f32::NAN.to_le_bytes(), f32::INFINITY.to_le_bytes()].concat()),
    ];
    for (tag, bits, data) in minus_half {
        let sound = decode(wav(tag, bits, 1, 8000, data)).unwrap();
        assert!((sound.frame(0)[1] + 0.5).abs() < 1e-4, "{tag} {bits}");
        assert_eq!([sound.frame(1), sound.frame(2)], [[0.0; 2]; 2]);
        assert!(sound.amplitude(0.0).is_finite());
    }
}

#[test]
fn any_rate_and_channel_count_keeps_its_duration() {
    for (rate, channels) in [(1, 1), (150, 2), (11_025, 3), (8000, 64), (192_000, 1)] {
        let sound = decode(wav(1, 8, channels, rate, &vec![128; rate as usize * usize::from(channels)])).unwrap();
        assert_eq!(sound.duration(), 1.0);
    }
}

#[test]
fn untidy_wav_files_read_like_clean_ones() {
    let clean = wav(1, 16, 1, 100, &[1; 200]);
    let sized = |size: u32| [b"RIFF\0\0\0\0", &clean[8..40], &size.to_le_bytes(), &clean[44..]].concat();
    let with = |chunk: &[u8]| [&clean[..36], chunk, &clean[36..], b"LIST\x04\0\0\0INFO"].concat();
    let sizes = [0u64, 200, 100].map(u64::to_le_bytes);
    let rf64 = [b"RF64\xff\xff\xff\xffWAVEds64\x18\0\0\0", sizes.as_flattened(), &sized(u32::MAX)[12..], b"end"];
    let odd_chunks = [with(b"note\x01\0\0\0a\0"), with(b"note\x01\0\0\0a")];
    for bytes in
        [sized(0), sized(u32::MAX), sized(0x7fff_f000), sized(244), rf64.concat()].into_iter().chain(odd_chunks)
    {
        assert_eq!(decode(bytes).unwrap().duration(), 1.0);
    }
}

#[test]
fn bad_files_are_refused_with_the_cause() {
    let plain = wav(1, 16, 1, 8000, &[0; 1000]);
    let cases: [(&[u8], &str); 11] = [
        (b"", "the file is empty"),
        (b"return 'this is a script, and no kind of sound'", "WAV, Ogg Vorbis, FLAC or MP3"),
        (OPUS, "this is Opus in an Ogg file"),
        (&wav(1, 16, 1, 8000, &[]), "holds no samples"),
        (&wav(1, 16, 1, 0, &[0; 8]), "the sample rate is 0 Hz"),
        (&wav(1, 16, 0, 8000, &[0; 8]), "no channels"),
        (&wav(1, 8, 1, 1, &[0; 7201]), "longer than the limit of 2 hours"),
        (&plain[..500], "cut short"),
        (&MP3[..MP3.len() / 2], "cut short"),
        (&OGG[..OGG.len() - 100], "cut short"),
        (&FLAC[..FLAC.len() / 2], "cut short"),
    ];
    for (bytes, cause) in cases {
        assert!(refusal(bytes).contains(cause), "{cause}: {}", refusal(bytes));
    }
    let no_rate = [&ADPCM[..24], &[0; 4], &ADPCM[28..]].concat();
    assert_eq!(refusal(&no_rate), "the file is damaged: its header makes no sense");
}

/// Decodes with nothing to catch a panic, so that one fails the test.
fn decode_uncaught(bytes: Vec<u8>) -> moonrig_core::error::Result<Sound> {
    match Pcm::parse(&bytes)? {
        Some(pcm) => pcm.decode(),
        None => compressed::decode_streams(bytes),
    }
}

/// A WAV of silence whose format chunk ends in `extra`.
fn compressed_wav(tag: u16, bits: u16, channels: u16, rate: u32, block_bytes: u16, extra: &[u8]) -> Vec<u8> {
    let mut bytes = wav(tag, bits, 1, rate, &vec![0; 2 * usize::from(block_bytes)]);
    bytes[22..24].copy_from_slice(&channels.to_le_bytes());
    bytes[32..34].copy_from_slice(&block_bytes.to_le_bytes());
    bytes.splice(36..36, [&(extra.len() as u16).to_le_bytes(), extra].concat());
    bytes[16] += 2 + extra.len() as u8;
    let size = bytes.len() as u32 - 8;
    bytes[4..8].copy_from_slice(&size.to_le_bytes());
    bytes
}

#[test]
fn no_header_of_a_compressed_wav_panics_the_decoder() {
    let extensible_a_law = b"\x08\0\0\0\0\0\x06\0\0\0\0\0\x10\0\x80\0\0\xaa\0\x38\x9b\x71";
    let codecs: [(u16, u16, &[u8]); 5] =
        [(2, 4, &[0; 32]), (0x11, 4, &[0; 2]), (6, 8, &[]), (7, 8, &[]), (0xfffe, 8, extensible_a_law)];
    for (tag, bits, extra) in codecs {
        let decoded = |channels, rate, block_bytes| {
            decode_uncaught(compressed_wav(tag, bits, channels, rate, block_bytes, extra))
        };
        for channels in [1, 2] {
            assert!(decoded(channels, 8000, if bits == 4 { 256 } else { channels }).is_ok(), "format {tag}");
        }
        assert_eq!(decoded(1, 0, 256).unwrap_err().message(), BAD_HEADER);
        for channels in [0, 1, 2, 3, 18, 31, 32, 33, u16::MAX] {
            for block_bytes in (0..=24).chain([8195, 8196, 8200, 8206]) {
                let outcome = decoded(channels, 8000, block_bytes);
                assert!(outcome.map_or_else(|error| !error.message().is_empty(), |sound| sound.duration() > 0.0));
            }
        }
    }
}

#[test]
fn bad_vorbis_codebooks_under_a_right_checksum_are_an_error() {
    use symphonia::core::{checksum::Crc32, io::Monitor};
    // The second page holds the codebooks. This makes one of them have vectors of no length.
    let mut bytes = OGG.to_vec();
    bytes[588..592].fill(0);
    let page_starts: Vec<usize> = (0..OGG.len()).filter(|at| OGG[*at..].starts_with(b"OggS")).collect();
    let page = &mut bytes[page_starts[1]..page_starts[2]];
    page[22..26].fill(0);
    let mut checksum = Crc32::new(0);
    checksum.process_buf_bytes(page);
    page[22..26].copy_from_slice(&checksum.crc().to_le_bytes());
    assert_eq!(refusal(&bytes), BAD_HEADER);
}

#[test]
fn damage_never_panics_or_spoils_the_curve() {
    let mut random = fastrand::Rng::with_seed(3);
    for original in [MP3, OGG, FLAC, ADPCM, &wav(3, 32, 2, 8000, &[0x3e; 800])] {
        for round in fuzz_seeds(20) {
            let mut bytes = original.to_vec();
            let reach = if round % 2 == 0 { 64 } else { bytes.len() };
            for _ in 0..3 {
                bytes[random.usize(..reach)] = random.u8(..);
            }
            match decode_uncaught(bytes) {
                Ok(sound) => assert!((0..100).all(|k| (0.0..=1.0).contains(&sound.amplitude(f64::from(k) / 100.0)))),
                Err(error) => assert!(!error.message().is_empty()),
            }
        }
    }
}
