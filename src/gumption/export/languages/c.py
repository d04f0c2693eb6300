"""C99, as one header that is also C++."""

from __future__ import annotations

from gumption.export.emitter import Emitter
from gumption.export.languages.c_elementary import ELEMENTARY
from gumption.export.layout import paragraphs
from gumption.export.names import any_of, pascal_case, snake_case, upper_case
from gumption.export.syntax import (
    AND,
    ATOM,
    C_FAMILY,
    CASTS,
    CHOICE,
    COMPARISON,
    OR,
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
        "select": Form("{0} ? {1} : {2}", CHOICE, (COMPARISON, OR, OR)),
        "is_nan": call("isnan"),
    },
    helpers={
        "min clamp": "$INLINE double ${brain}_min(double a, double b) { return a < b ? a : b; }",
        "max clamp": "$INLINE double ${brain}_max(double a, double b) { return a > b ? a : b; }",
        "clamp": """
$INLINE double ${brain}_clamp(double x, double low, double high) {
    return ${brain}_min(${brain}_max(x, low), high);
}""",
        **ELEMENTARY,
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
    $starts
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
#include <stdio.h>
#include <stdlib.h>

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
            fprintf(stderr, "line %ld: $complaint\n", line);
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
        out.heading(usage),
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
                fields=[out.noted(f"{out.type_of(f)} {out.name(f)};", f) for f in fields],
            )
            for section, fields in out.sections.items()
        ),
        "/* One character. It holds no pointers, so a copy of it is a saved game. */\n"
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
            memory=[*(out.starts("memory") or ["(void)agent;"]), seeding],
            starts=out.starts("inputs", "params", "outputs"),
            step=[*["(void)dt;"] * (not out.uses_dt), *(out.step() or ["(void)agent;"])],
            **_batch(out),
            **macros,
        ),
        out.fill(_BOTTOM, **macros),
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
    slots = out.main_slots()
    for array in ("options", "results"):  # C has no empty arrays
        slots[array] = slots[array] or "0"
    return out.fill(_MAIN, inputs=str(len(out.inputs)), outputs=str(len(out.outputs)), **slots)
