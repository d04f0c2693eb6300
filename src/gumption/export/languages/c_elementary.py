"""exp, log and tanh for C, by the same arithmetic as `gumption.native.elementary`.

A call of the C library would keep a compiler from vectorising any brain with states, curved
terms or a network. These have no calls and no branches.
"""

ELEMENTARY = {
    "exp log tanh": """
/* exp, log and tanh are worked out here, since calls of the C library would not vectorise. */
$INLINE uint64_t ${brain}_bits(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

$INLINE double ${brain}_double(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}""",
    "exp tanh": """
/* The whole number k and the p for which e^x = 2^k (1 + p). */
$INLINE double ${brain}_exp_parts(double x, uint64_t *k) {
    const double shifted = x * 1.4426950408889634 + 6755399441055744.0; /* k, in the low bits */
    const double whole = shifted - 6755399441055744.0;
    const double r = x - whole * 0.6931471803691238 - whole * 1.9082149292705877e-10;
    const double r2 = r * r, r4 = r2 * r2;
    const double low = r2 * (r * (1 / 120.0) + 1 / 24.0) + (r * (1 / 6.0) + 1 / 2.0);
    const double middle = r2 * (r * (1 / 362880.0) + 1 / 40320.0) + (r * (1 / 5040.0) + 1 / 720.0);
    const double high = r2 * (r * (1 / 6227020800.0) + 1 / 479001600.0)
        + (r * (1 / 39916800.0) + 1 / 3628800.0);
    *k = ${brain}_bits(shifted) - UINT64_C(0x4338000000000000);
    return r + r2 * (r4 * r4 * high + (r4 * middle + low));
}""",
    "exp": """
$INLINE double ${brain}_exp(double x) {
    uint64_t k;
    x = x < -746.0 ? -746.0 : x;
    const double p = ${brain}_exp_parts(x > 710.0 ? 710.0 : x, &k);
    const uint64_t half = k >> 1; /* scaling twice reaches subnormal numbers and infinity */
    return (p + 1.0) * ${brain}_double((half + 1023) << 52)
        * ${brain}_double((k - half + 1023) << 52);
}""",
    "tanh": """
$INLINE double ${brain}_tanh(double x) {
    uint64_t k;
    const double size = fabs(x) > 20.0 ? 20.0 : fabs(x);
    const double p = ${brain}_exp_parts(size + size, &k);
    const double scale = ${brain}_double((k + 1023) << 52);
    const double less_one = scale * p + (scale - 1.0);
    return copysign(less_one / (less_one + 2.0), x);
}""",
    "log": """
/* With x = 2^k m and s = (m - 1) / (m + 1): k ln 2 + 2 (s + s^3 / 3 + s^5 / 5 + ...). */
$INLINE double ${brain}_log(double x) {
    const bool is_subnormal = x < 2.2250738585072014e-308;
    const uint64_t bits = ${brain}_bits(is_subnormal ? x * 18014398509481984.0 : x);
    const uint64_t biased = (bits + UINT64_C(0x00095F619980C433)) >> 52;
    const double m = ${brain}_double(bits - ((biased - 1023) << 52));
    const double k = ${brain}_double(biased + UINT64_C(0x4338000000000000))
        - (is_subnormal ? 6755399441056821.0 : 6755399441056767.0);
    const double s = (m - 1.0) / (m + 1.0), z = s * s, z2 = z * z, z4 = z2 * z2;
    const double low = z2 * (z * (2 / 7.0) + 2 / 5.0) + (z * (2 / 3.0) + 2.0);
    const double middle = z2 * (z * (2 / 15.0) + 2 / 13.0) + (z * (2 / 11.0) + 2 / 9.0);
    const double high = z2 * (2 / 21.0) + (z * (2 / 19.0) + 2 / 17.0);
    const double series = z4 * z4 * high + (z4 * middle + low);
    const double result = k * 0.6931471803691238 + (s * series + k * 1.9082149292705877e-10);
    const double outside = x == 0.0 ? -HUGE_VAL : (double)NAN;
    return x > 0.0 ? (x < HUGE_VAL ? result : x) : outside;
}""",
}
