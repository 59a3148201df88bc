//! Decimals as text. Their own `to_string`, the plain twin, takes a long division for each digit.

use solver_core::Decimal;

/// Writes at the start of `room`, and gives the length. `None` if the text does not fit, or if the
/// digits make a number of more than 64 bits.
#[inline]
pub fn write_decimal(number: Decimal, room: &mut [u8]) -> Option<usize> {
    let mut units = u64::try_from(number.mantissa().unsigned_abs()).ok()?;
    let places = number.scale() as usize;
    let sign = usize::from(number.is_sign_negative());
    let digits = (units.checked_ilog10().unwrap_or(0) as usize).max(places) + 1;
    let text = room.get_mut(..sign + digits + usize::from(places > 0))?;
    text[..sign].fill(b'-');
    for (place, byte) in text[sign..].iter_mut().rev().enumerate() {
        if places > 0 && place == places {
            *byte = b'.';
        } else {
            *byte = b'0' + (units % 10) as u8;
            units /= 10;
        }
    }
    Some(text.len())
}
