"""Exact numbers for Godot, which can neither read nor print all of a double's digits."""

from __future__ import annotations

from decimal import Decimal
from math import frexp

from gumption.export.formatting import decimal

# Godot multiplies the digits by a power of ten, which rounds only once if both are exact.
_EXACT_DIGITS, _EXACT_POWER = 15, 22
_SMALLEST, _LARGEST = 1e-12, 1e15  # sizes that are best written in decimal


def literal(number: float) -> str:
    """Where Godot would misread the digits, a sum or a product that it folds to the right bits."""
    text = decimal(number)
    _, digits, power = Decimal(text).as_tuple()
    if len(digits) <= _EXACT_DIGITS and abs(int(power)) <= _EXACT_POWER:
        return text
    if not _SMALLEST < abs(number) < _LARGEST:
        fraction, exponent = frexp(number)
        return f"({literal(2 * fraction)} * pow(2.0, {exponent - 1}.0))"
    most = float(f"{number:.9g}")
    return f"({decimal(most)} {'+' if number > most else '-'} {abs(number - most):.9e})"


# For saves, recordings and `--main`.
CONVERSIONS = """
# The nearest number, or NAN. Godot's own to_float can be out in the last digits.
static func _number(word: String) -> float:
	if word == "inf" or word == "-inf":
		return INF if word == "inf" else -INF
	if word.length() < 10 and word.lstrip("0123456789") == "" and word != "":
		return word.to_int() * 1.0
	if not word.to_lower().is_valid_float():
		return NAN
	var pieces: Array = Array((word.to_lower().lstrip("+-") + "e0").split("e"))
	var halves: Array = Array((pieces[0] + ".").split("."))
	var digits: String = (halves[0] + halves[1]).lstrip("0")
	var kept: String = digits.substr(0, 18).rstrip("0")
	var tens: int = pieces[1].to_int() - halves[1].length() + digits.length() - kept.length()
	var x: float = INF if tens > 400 and kept != "" else 0.0
	if kept != "" and abs(tens) <= 400:
		# Scale it to a whole number of 58 bits, which is odd if any fraction was dropped.
		var twos: int = 57 - int(floor((log(_whole(kept) * 1.0) + tens * log(10.0)) / log(2.0)))
		digits = _scaled(_whole(kept), twos)
		var point: int = digits.length() + tens + (twos if twos < 0 else 0)
		var has_fraction: bool = digits.rstrip("0").length() > point
		var bits: int = _whole((digits + "0".repeat(18)).substr(0, point)) | int(has_fraction)
		var half: float = floor(twos * 0.5)
		x = bits * 1.0 * pow(2.0, -half) * pow(2.0, half - twos)
	return -x if word.begins_with("-") else x


# Godot 3's own to_int has only 32 bits.
static func _whole(digits: String) -> int:
	var whole: int = 0
	for digit in digits:
		whole = whole * 10 + digit.to_int()
	return whole


# Enough digits to give back every bit, which Godot's own formats do not print.
static func _in_full(x: float) -> String:
	if is_nan(x) or is_inf(x):
		return "nan" if is_nan(x) else ("inf" if x > 0.0 else "-inf")
	var minus: String = "-" if x < 0.0 or (x == 0.0 and atan2(x, -1.0) < 0.0) else ""
	var size: float = abs(x)
	if size == floor(size) and size < 1e15:
		return minus + str(int(size))
	var digits: String = ""
	var point: int = 0
	if size < 1e9 and floor(size * 1e6 + 0.5) / 1e6 == size:
		digits = str(int(size * 1e6 + 0.5))
		point = digits.length() - 6
	else:
		var twos: int = int(floor(log(size) / log(2.0))) - 54  # so that size / 2^twos is whole
		var half: float = floor(twos * 0.5)
		digits = _scaled(int(size * pow(2.0, -half) * pow(2.0, half - twos)), twos)
		point = digits.length() + (twos if twos < 0 else 0)
	digits = digits.substr(0, 18).rstrip("0")
	if point > 0 and point < digits.length():
		return minus + digits.insert(point, ".")
	if point <= 0 and point > -4:
		return minus + "0." + "0".repeat(-point) + digits
	return minus + digits.insert(1, "." if digits.length() > 1 else "") + "e" + str(point - 1)


# The digits of whole * 2^twos, in which 2^-n is 5^n / 10^n. It multiplies in groups of nine.
static func _scaled(whole: int, twos: int) -> String:
	var groups: Array = [whole % 1000000000, (whole - whole % 1000000000) / 1000000000]
	var left: int = twos if twos > 0 else -twos
	while left > 0:
		var power: int = left if left < 12 else 12
		var factor: int = int(pow(2.0 if twos > 0 else 5.0, power) + 0.5)
		var carry: int = 0
		var k: int = 0
		while k < groups.size() or carry > 0:
			if k == groups.size():
				groups.append(0)
			var product: int = groups[k] * factor + carry
			groups[k] = product % 1000000000
			carry = (product - groups[k]) / 1000000000
			k += 1
		left -= power
	var digits: String = ""
	for group in groups:
		digits = "%09d" % group + digits
	return digits.lstrip("0")
"""
