use std::fmt;
use std::ops::Add;
use std::time::Duration;

use chrono::{DateTime, Datelike, Timelike, Utc};
use serde::{Deserialize, Serialize};

/// Microseconds since the Unix epoch. It displays as AWS writes a timestamp.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Time(pub i64);

impl Time {
    pub fn date_time(self) -> DateTime<Utc> {
        DateTime::from_timestamp_micros(self.0).unwrap_or_default()
    }

    /// Zero if `earlier` is in fact later.
    pub fn since(self, earlier: Time) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }
}

impl Add<Duration> for Time {
    type Output = Time;

    fn add(self, duration: Duration) -> Time {
        Time(self.0.saturating_add(duration.as_micros().try_into().unwrap_or(i64::MAX)))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // By hand, because every event that is read shows two times and chrono's formatting is most of its cost.
        let (time, mut text) = (self.date_time().naive_utc(), *b"0000-00-00T00:00:00.000000Z");
        let (year, micros) = (time.year() as u32, time.nanosecond() / 1000);
        let mut put_two_digits = |place: usize, value: u32| {
            (text[place], text[place + 1]) = (b'0' + (value / 10 % 10) as u8, b'0' + (value % 10) as u8);
        };
        put_two_digits(0, year / 100);
        put_two_digits(2, year);
        put_two_digits(5, time.month());
        put_two_digits(8, time.day());
        put_two_digits(11, time.hour());
        put_two_digits(14, time.minute());
        put_two_digits(17, time.second());
        put_two_digits(20, micros / 10_000);
        put_two_digits(22, micros / 100);
        put_two_digits(24, micros);
        let length = if self.0 % 1000 == 0 { 24 } else { 27 };
        text[length - 1] = b'Z';
        f.write_str(str::from_utf8(&text[..length]).map_err(|_| fmt::Error)?)
    }
}

#[cfg(test)]
mod tests {
    use chrono::SecondsFormat;
    use proptest::prelude::*;

    use super::*;

    const YEAR_10000: i64 = 253_402_300_800_000_000;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn a_time_shows_as_chrono_shows_it(micros in 0..YEAR_10000) {
            for time in [Time(micros), Time(micros - micros % 1000)] {
                let digits = if time.0 % 1000 == 0 { SecondsFormat::Millis } else { SecondsFormat::Micros };
                prop_assert_eq!(time.to_string(), time.date_time().to_rfc3339_opts(digits, true));
            }
        }
    }
}
