"""C99, as one header that is also C++."""

from __future__ import annotations

from gumption.export.emitter import Emitter
from gumption.export.formatting import paragraphs
from gumption.export.names import any_of, pascal_case, snake_case, upper_case
from gumption.export.saving import c as saving
from gumption.export.syntax import (
    AND,
    ATOM,
    C_FAMILY,
    CASTS,
    COMPARISON,
    OR,
    TERNARY,
    Form,
    Naming,
    Syntax,
    call,
    maths,
)

_KEYWORDS = r"""
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit
    continue decltype default delete do double dynamic_cast else enum explicit export extern false
    float for friend goto if import inline int long module mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires restrict
    return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using
    virtual void volatile while xor xor_eq
"""
# What the headers of C, Unix and Windows define.
_LIBRARY = r"""
    acos asin atan atan2 cos fabs floor isnan pow sin sqrt tan complex imaginary noreturn errno
    \w+_t interface
    math_errhandling stdin stdout stderr linux unix i386 near far small hyper pascal cdecl
    M_PI_[24] M_[12]_(SQRT)?PI U?INT_(LEAST|FAST)\d+_(MIN|MAX|WIDTH) SIG_ATOMIC_(MIN|MAX|WIDTH)
"""
_OWN = r"""
    agent dt ${brain}_(min|max|clamp|exp|log|tanh|exp_parts|bits|double|table\d+)
    $Brain(Inputs|Params|Memory|Outputs)? (?i:${brain}_BRAIN_(H|INLINE))
"""

# exp, log and tanh, by the same arithmetic as `native.elementary`. A call of the C library would
# keep a compiler from vectorising any brain with states, curved terms or a network.
_ELEMENTARY = {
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

SYNTAX = Syntax(
    operations={
        **C_FAMILY,
        **CASTS,
        **maths(lambda name: "fabs" if name == "abs" else name),
        **{op: Form(f"{{brain}}_{op}({{0}})") for op in ("exp", "log", "tanh")},
        **{op: Form(f"{{brain}}_{op}({{0}}, {{1}})") for op in ("min", "max")},
        "clamp": Form("{brain}_clamp({0}, {1}, {2})"),
        # Both sides are always worked out, since && and || are branches that stop vectorising.
        "and": Form("{0} & {1}", AND, (ATOM, ATOM)),
        "or": Form("{0} | {1}", OR, (ATOM, ATOM)),
        "select": Form("{0} ? {1} : {2}", TERNARY, (COMPARISON, OR, OR)),
        "is_nan": call("isnan"),
    },
    helpers={
        "min clamp": "$INLINE double ${brain}_min(double a, double b) { return a < b ? a : b; }",
        "max clamp": "$INLINE double ${brain}_max(double a, double b) { return a > b ? a : b; }",
        "clamp": """
$INLINE double ${brain}_clamp(double x, double low, double high) {
    return ${brain}_min(${brain}_max(x, low), high);
}""",
        **_ELEMENTARY,
    },
    infinity="HUGE_VAL",
    nan="(double)NAN",
    types={"number": "double", "degree": "double", "flag": "bool"},
    locals=Naming(snake_case),
    fields=Naming(snake_case),
    choices=Naming(pascal_case, "{brain}_{name}"),
    options=Naming(upper_case, "{brain}_{choice}_{name}"),
    options_are_global=True,
    reserved=any_of(_KEYWORDS + _LIBRARY + _OWN),
    functions="fmod",
    field="agent->{section}.{name}",
    option="{name}",
    table="{brain}_table{number}",
    constant="const {type} {name} = {value};",
    variable="{type} {name} = {value};",
    loop="for (int {name} = 0; {name} < {count}; {name}++) {{",
    comment="/* {text} */",
)

_TOP = """
#ifndef ${BRAIN}_BRAIN_H
#define ${BRAIN}_BRAIN_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* GCC vectorises choices only if they cannot trap and it has not made branches of them. Fused
   multiply-adds are off, since they would round differently from one machine to the next. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC push_options
#pragma GCC optimize("no-trapping-math", "no-thread-jumps", "no-tree-pre", "fp-contract=off")
#endif
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"
#endif
#ifdef __GNUC__
#define $INLINE static inline __attribute__((always_inline, unused))
#else
#define $INLINE static inline
#endif
"""

_BOTTOM = """
#undef $INLINE
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC pop_options
#endif
#ifdef __clang__
#pragma clang diagnostic pop
#endif
"""

_STRUCT = """
typedef struct $type {
    $fields
} $type;
"""

_FUNCTIONS = """
/* Forgets everything. Agents with the same seed draw the same random numbers. */
static inline void ${brain}_reset($Brain *agent, uint64_t seed) {
    $memory
}

/* Makes a new agent. */
static inline void ${brain}_init($Brain *agent, uint64_t seed) {
    $initializers
    ${brain}_reset(agent, seed);
}

/* The brain itself. Conditions are joined by & and |, which unlike && and || vectorise. */
$INLINE void ${brain}_decide($Brain *agent, double dt) {
#ifdef __clang__
#pragma clang fp contract(off)
#endif
    $step
}

/* Sets the outputs from the inputs, dt seconds after the last step. */
static inline void ${brain}_step($Brain *agent, double dt) {
    ${brain}_decide(agent, dt);
}

/* Steps each of the agents. Their values pass through arrays, which compilers vectorise. */
static inline void ${brain}_step_batch($Brain *agents, size_t count, double dt) {
    enum { LANES = 64 };
    for (; count >= LANES; count -= LANES, agents += LANES) {
        double lanes[$width][LANES];
        $gather
        for (int lane = 0; lane < LANES; lane++) {
            $Brain one, *agent = &one;
            $load
            ${brain}_decide(agent, dt);
            $store
        }
        for (int lane = 0; lane < LANES; lane++) {
            $Brain *agent = &agents[lane];
            $scatter
        }
    }
    for (size_t index = 0; index < count; index++) ${brain}_step(&agents[index], dt);
}
"""

_GATHER = """
for (int lane = 0; lane < LANES; lane++) {
    const $Brain *agent = &agents[lane];
    $lines
}
"""

_SEEDING = """
uint64_t mixed = (seed + 1) * UINT64_C(0x9E3779B97F4A7C15); /* SplitMix64 */
mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94D049BB133111EB);
mixed ^= mixed >> 31;
$first = (double)(1 + (mixed >> 32) % 2147483562);
$second = (double)(1 + (mixed & 0xFFFFFFFF) % 2147483398);
"""

_MAIN = r"""
/* Reads a line's numbers, and returns how many there were, or -1 if anything else is there. */
static int ${brain}_read_row(double *row, int room) {
    int count = 0, next = getchar();
    while (next != '\n' && next != EOF) {
        char word[400], *end;
        size_t length = 0;
        for (; next > ' ' && length + 1 < sizeof word; next = getchar()) {
            word[length++] = (char)next;
        }
        if (length == 0) {
            next = getchar();
            continue;
        }
        word[length] = '\0';
        if (count == room) return -1;
        row[count] = strtod(word, &end);
        if (*end != '\0' || isnan(row[count++])) return -1;
    }
    return count;
}

/* Takes a step of 1/60 s for each line of inputs, and prints the outputs. */
int main(void) {
    const int inputs = $inputs, outputs = $outputs, options[] = {$options};
    $Brain one, *agent = &one;
    ${brain}_init(agent, 0);
    for (long line = 1; ungetc(getchar(), stdin) != EOF; line++) {
        double row[sizeof options / sizeof *options];
        const int count = ${brain}_read_row(row, inputs);
        bool is_valid = count == inputs;
        if (count == 0 && !is_valid) continue;
        for (int k = 0; k < inputs && is_valid; k++) {
            const double x = row[k];
            is_valid = !options[k] || (x >= 0 && x < options[k] && x == floor(x));
        }
        if (!is_valid) {
            fprintf(stderr, "line %ld: $error\n", line);
            return 1;
        }
        $reading
        ${brain}_step(agent, 1.0 / 60.0);
        const double results[] = {
            $results
        };
        for (int k = 0; k < outputs; k++) {
            if (k) putchar(' ');
            if (isnan(results[k])) fputs("nan", stdout);
            else printf("%.17g", results[k]);
        }
        putchar('\n');
        fflush(stdout);
    }
    return 0;
}
"""


def write_file(out: Emitter, main: bool) -> str:
    brain, agent = out.prefix, out.type_name
    macros = {"BRAIN": brain.upper(), "INLINE": f"{brain.upper()}_BRAIN_INLINE"}
    usage = [
        f"{agent} agent;",
        f"{brain}_init(&agent, 0);",
        f"{brain}_step(&agent, dt);",
    ]
    sections = [f"{agent}{section.title()} {section};" for section in out.sections]
    seeding = out.fill(_SEEDING, **out.random_state()) if out.random_state() else "(void)seed;"
    text = paragraphs(
        out.header(usage),
        out.fill(_TOP, **macros),
        *(
            out.fill(
                _STRUCT.replace("struct", "enum"),
                type=out.name(choice),
                fields=",\n".join(out.options(choice)),
            )
            for choice in out.choices
        ),
        *(
            out.fill(
                _STRUCT,
                type=agent + section.title(),
                fields=[out.with_comment(f"{out.type_of(f)} {out.name(f)};", f) for f in fields],
            )
            for section, fields in out.sections.items()
        ),
        "/* One character. It holds no pointers, so it can be copied. */\n"
        + out.fill(_STRUCT, type=agent, fields=sections or "char unused;"),
        *(
            out.fill(
                "static const double $name[] = {\n    $rows\n};",
                name=f"{brain}_table{k}",
                rows=rows,
            )
            for k, rows in out.tables()
        ),
        *out.helpers(**macros),
        out.fill(
            _FUNCTIONS,
            memory=[*(out.initializers("memory") or ["(void)agent;"]), seeding],
            initializers=out.initializers("inputs", "params", "outputs"),
            step=[*["(void)dt;"] * (not out.uses_dt), *(out.step() or ["(void)agent;"])],
            **_batch(out),
            **macros,
        ),
        out.fill(_BOTTOM, **macros),
        saving.code(out),
        main and _main(out),
        "#endif",
    )
    return text + "\n"


def _batch(out: Emitter) -> dict[str, str | list[str]]:
    """The copying between agents and lanes. What is only read need not be copied back."""
    read, written = list(out.interface.reads.values()), list(out.interface.writes)
    lanes = {field: f"lanes[{k}][lane]" for k, field in enumerate(dict.fromkeys(read + written))}
    to_lane = {f: f"{lane} = {out.as_number(f)};" for f, lane in lanes.items()}
    from_lane = {f: f"{out.text(f)} = {out.from_number(f, lane)};" for f, lane in lanes.items()}
    return {
        "width": str(max(1, len(lanes))),
        "gather": out.fill(_GATHER, lines=[to_lane[field] for field in read]) if read else "",
        "load": [from_lane[field] for field in read],
        "store": [to_lane[field] for field in written],
        "scatter": [from_lane[field] for field in written] or "(void)agent, (void)lanes;",
    }


def _main(out: Emitter) -> str:
    slots = out.main_values()
    for array in ("options", "results"):  # C has no empty arrays
        slots[array] = slots[array] or "0"
    return out.fill(_MAIN, inputs=str(len(out.inputs)), outputs=str(len(out.outputs)), **slots)
