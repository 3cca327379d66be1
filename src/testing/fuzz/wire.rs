//! What clients send.

use super::{Fuzzer, seeds};
use crate::protocol::aws_chunked::Decoder;

#[test]
fn s3_chunks() {
    let seeds = seeds(&[
        "5\r\nhello\r\n0\r\n\r\n",
        "a;chunk-signature=0f\r\n0123\r\n6789\r\n1\r\n\n\r\n0;chunk-signature=0f\r\nx-amz-checksum-crc32:NhCmhg==\r\n\r\n",
    ]);
    Fuzzer { seeds, dictionary: "\r\n ; : ffffffffffffffff +1 0\r\n", quick_cases: 2000 }.run(|input| {
        let decode = |piece: usize| {
            let (mut decoder, mut output) = (Decoder::default(), Vec::new());
            input.chunks(piece).try_for_each(|piece| decoder.feed(piece, &mut output))?;
            decoder.finish().map(|trailers| (output, trailers))
        };
        let whole = decode(usize::MAX);
        assert_eq!([decode(1), decode(7)].each_ref(), [&whole; 2]);
        let Ok((output, trailers)) = whole else { return "refused".to_owned() };
        assert!(output.len() < input.len());
        "trailer ".repeat(trailers.len())
    });
}
