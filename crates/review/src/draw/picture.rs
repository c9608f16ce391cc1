//! An RGB image: captions, and the PNG and GIF files made from it.

use std::borrow::Cow;

use color_quant::NeuQuant;
use image::ImageEncoder;
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster};

const INK: [u8; 3] = [40, 46, 58];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    pub width: usize,
    pub height: usize,
    /// Row by row from the top, in sRGB.
    pub pixels: Vec<[u8; 3]>,
}

impl Picture {
    pub(super) fn new(width: usize, height: usize) -> Self {
        Self { width, height, pixels: vec![[255; 3]; width * height] }
    }

    pub(super) fn paste(&mut self, other: &Self, left: usize, top: usize) {
        for (row, line) in other.pixels.chunks(other.width).enumerate() {
            let start = (top + row) * self.width + left;
            self.pixels[start..start + other.width].copy_from_slice(line);
        }
    }

    /// Text that does not fit is cut off, and a letter that the font lacks is a question mark.
    pub(super) fn write(&mut self, text: &str, mut left: usize, top: usize) {
        let glyph = |letter| get_raster(letter, FontWeight::Regular, RasterHeight::Size16);
        for raster in text.chars().filter_map(|letter| glyph(letter).or_else(|| glyph('?'))) {
            for (y, line) in (top..self.height).zip(raster.raster()) {
                for (x, &cover) in (left..self.width).zip(*line) {
                    let (pixel, cover) = (&mut self.pixels[y * self.width + x], u32::from(cover));
                    for (channel, ink) in pixel.iter_mut().zip(INK) {
                        *channel = ((u32::from(*channel) * (255 - cover) + u32::from(ink) * cover) / 255) as u8;
                    }
                }
            }
            left += raster.width();
        }
    }

    pub fn png(&self) -> Result<Vec<u8>, image::ImageError> {
        use image::codecs::png::{CompressionType, FilterType, PngEncoder};
        let mut bytes = Vec::new();
        PngEncoder::new_with_quality(&mut bytes, CompressionType::Default, FilterType::Up).write_image(
            self.pixels.as_flattened(),
            self.width as u32,
            self.height as u32,
            image::ExtendedColorType::Rgb8,
        )?;
        Ok(bytes)
    }
}

/// One palette serves all frames, so that colours do not flicker.
pub(super) fn gif(frames: &[Picture], seconds_a_frame: f64) -> Result<Vec<u8>, gif::EncodingError> {
    let (width, height) = frames.first().map_or((1, 1), |frame| (frame.width as u16, frame.height as u16));
    let taken = frames.iter().step_by(frames.len().div_ceil(4).max(1)).flat_map(|frame| &frame.pixels);
    let mut samples: Vec<[u8; 3]> = taken.copied().collect();
    // Runs of one colour are backdrop, which needs few of the palette's entries.
    samples.dedup();
    let samples: Vec<u8> = samples.into_iter().chain([INK]).flat_map(|[r, g, b]| [r, g, b, 255]).collect();
    let palette = NeuQuant::new(3, 256, &samples);
    let mut nearest: Vec<Option<u8>> = vec![None; 1 << 18];
    let mut index_of = |&[r, g, b]: &[u8; 3]| {
        let cell = usize::from(r >> 2) << 12 | usize::from(g >> 2) << 6 | usize::from(b >> 2);
        *nearest[cell].get_or_insert_with(|| palette.index_of(&[r, g, b, 255]) as u8)
    };
    let mut encoder = gif::Encoder::new(Vec::new(), width, height, &palette.color_map_rgb())?;
    encoder.set_repeat(gif::Repeat::Infinite)?;
    // Delays are whole hundredths of a second, so they vary to keep the pace true.
    let hundredths = |frame: usize| (frame as f64 * seconds_a_frame * 100.0).round();
    for (index, frame) in frames.iter().enumerate() {
        let delay = ((hundredths(index + 1) - hundredths(index)) as u16).max(2);
        let buffer = Cow::Owned(frame.pixels.iter().map(&mut index_of).collect());
        encoder.write_frame(&gif::Frame { width, height, delay, buffer, ..gif::Frame::default() })?;
    }
    encoder.into_inner()
}
