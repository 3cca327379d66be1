//! Progress of long work. It is drawn on standard error, only on a terminal, and leaves nothing behind.

use std::io::{self, Read};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

#[derive(Clone, Copy)]
pub enum Measure {
    Time,
    Bytes,
    BytesOf(u64),
    CountOf(u64),
}

pub fn show(doing: &'static str, measure: Measure) -> ProgressBar {
    let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
    go_on(&bar, doing, measure);
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}

/// Begins the next part of the work.
pub fn go_on(bar: &ProgressBar, doing: &'static str, measure: Measure) {
    let (figures, total) = match measure {
        Measure::Time => ("{elapsed}", 0),
        Measure::Bytes => ("{bytes}", 0),
        Measure::BytesOf(total) => ("{wide_bar} {bytes}/{total_bytes}", total),
        Measure::CountOf(total) => ("{wide_bar} {pos}/{len}", total),
    };
    let style = ProgressStyle::with_template(&format!("{{spinner}} {doing} {figures}"));
    bar.set_style(style.expect("the templates are ours"));
    bar.update(|state| {
        state.set_pos(0);
        state.set_len(total);
    });
    bar.force_draw();
}

/// Counts the bytes, and then shows the time that the receiver takes over them, so that the bar never stands full.
pub fn then_waiting(bar: &ProgressBar, bytes: impl Read, doing: &'static str) -> impl Read {
    struct End(ProgressBar, &'static str);

    impl Read for End {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            go_on(&self.0, self.1, Measure::Time);
            Ok(0)
        }
    }

    bar.wrap_read(bytes).chain(End(bar.clone(), doing))
}
