//! A foot's height or speed over a clip, as inline SVG.

use rigcast_review::Sampling;

use super::text::markup;

const WIDTH: f32 = 520.0;
const HEIGHT: f32 = 96.0;
const MARGIN: f32 = 36.0;

/// `lines` are the source's, then the target's. Stances are shaded.
pub fn plot(title: &str, lines: &[Vec<f32>; 2], planted: &[bool], sampling: Sampling) -> String {
    let values = || lines.iter().flatten().copied().filter(|value| value.is_finite());
    let (low, high) = (values().fold(0.0, f32::min), values().fold(1.0, f32::max));
    let x = |sample: usize| MARGIN + sample as f32 / (planted.len().max(2) - 1) as f32 * (WIDTH - MARGIN - 4.0);
    let y = |value: f32| 18.0 + (high - value) / (high - low) * (HEIGHT - 34.0);
    let mut shapes = String::new();
    let mut start = 0;
    for run in planted.chunk_by(|a, b| a == b) {
        let (left, right) = (x(start.max(1) - 1), x(start + run.len() - 1));
        if run[0] {
            shapes +=
                &format!(r#"<rect x="{left:.1}" y="18" width="{:.1}" height="{}"/>"#, right - left, HEIGHT - 34.0);
        }
        start += run.len();
    }
    shapes += &format!(r#"<path class="zero" d="M{MARGIN} {:.1}H{}"/>"#, y(0.0), WIDTH - 4.0);
    for (line, class) in lines.iter().zip(["source", "target"]) {
        let drawn =
            line.iter().enumerate().step_by(line.len().div_ceil(600).max(1)).filter(|(_, value)| value.is_finite());
        let points: Vec<String> = drawn.map(|(sample, &value)| format!("{:.1},{:.1}", x(sample), y(value))).collect();
        shapes += &format!(r#"<polyline class="{class}" points="{}"/>"#, points.join(" "));
    }
    let label = |x: f32, y: f32, anchor: &str, text: &str| {
        format!(r#"<text x="{x}" y="{y:.1}" text-anchor="{anchor}">{text}</text>"#)
    };
    let labels = [
        label(MARGIN, 12.0, "start", &markup(title)),
        label(MARGIN - 4.0, y(high) + 8.0, "end", &format!("{high:.0}")),
        label(MARGIN - 4.0, y(0.0) + 3.0, "end", "0"),
        label(WIDTH - 4.0, HEIGHT - 3.0, "end", &format!("frame {}", sampling.frames - 1)),
    ];
    format!(r#"<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img">{shapes}{}</svg>"#, labels.concat())
}
