"""C99, as one header that is also C++."""

from __future__ import annotations

from collections.abc import Iterator

from gumption.export.actions import action_slots, arguments_of
from gumption.export.emitter import Emitter
from gumption.export.formatting import paragraphs
from gumption.export.interface import Action, Field, Items
from gumption.export.names import any_of, pascal_case, snake_case, upper_case
from gumption.export.saving import Saving
from gumption.export.syntax import (
    AND,
    ATOM,
    C_FAMILY,
    CASTS,
    COMPARISON,
    OR,
    TERNARY,
    UNARY,
    Form,
    Naming,
    Syntax,
    byte_escapes,
    maths,
)
from gumption.export.teams import Team
from gumption.portable.recordings import CHANGES_IN_A_LINE
from gumption.portable.saves import Layout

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
    agent dt ${brain}_(is_nan|min|max|clamp|exp|log|tanh|exp_parts|bits|double|table\d+)
    $Brain(Inputs|Params|Pinned|Memory|Outputs|Scratch)? (?i:${brain}_BRAIN_(H|INLINE|NAN|REPORT))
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
    const double outside = x == 0.0 ? -HUGE_VAL : ${BRAIN}_BRAIN_NAN;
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
        "is_nan": Form("{brain}_is_nan({0})"),
        "member": Form("{0}->{1}", ATOM, (ATOM, ATOM)),
        "length": Form("{0}.count"),
        "item": Form("{0}.items[{1}]"),
        "lookup_record": Form("&{0}[{1}]", UNARY),
    },
    helpers={
        "is_nan": """
/* Under fast maths, isnan is always false. */
$INLINE bool ${brain}_is_nan(double x) { return x != x; }""",
        "min clamp": "$INLINE double ${brain}_min(double a, double b) { return a < b ? a : b; }",
        "max clamp": "$INLINE double ${brain}_max(double a, double b) { return a > b ? a : b; }",
        "clamp": """
$INLINE double ${brain}_clamp(double x, double low, double high) {
    return ${brain}_min(${brain}_max(x, low), high);
}""",
        **_ELEMENTARY,
    },
    infinity="HUGE_VAL",
    nan="${BRAIN}_BRAIN_NAN",
    no_option="-1",
    escapes=byte_escapes("03o"),
    types={
        "number": "double",
        "degree": "double",
        "flag": "bool",
        "int": "int",
        "str": "const char *",
        "None": "void",
        "record": "{0} *",
        "records": "{0}",
        "array": "{0} *",
        "list": "{0}s",
    },
    locals=Naming(snake_case),
    fields=Naming(snake_case),
    choices=Naming(pascal_case, "{brain}_{name}"),
    options=Naming(upper_case, "{brain}_{choice}_{name}"),
    options_are_global=True,
    keywords=any_of(_KEYWORDS),
    reserved=any_of(_LIBRARY + _OWN),
    members="fmod",
    field="agent->{section}.{name}",
    option="{name}",
    table="{brain}_table{number}",
    constant="const {type} {name} = {value};",
    variable="{type} {name} = {value};",
    loop="for (int {name} = {start}; {name} < {stop}; {name}++) {{",
    countdown="for (int {name} = {start}; {name} > {stop}; {name}--) {{",
    success="return NULL;",
    refusal="return {message};",
    comment="/* {text} */",
    private="${brain}_brain_",
    routines=Naming(snake_case),
    records=Naming(snake_case, "{name}_t"),
    constants=Naming(snake_case),
    function="static inline {declarator}({parameters}) {{",
    record="typedef struct $name {\n    $fields\n} $name;",
    record_field="{declarator};",
    field_value="{value}",
    no_array="NULL",
    record_constant="static $type $name[] = {{\n    $items\n}};",
    arrays={"any": "static $type $name[] = {\n    $items\n};"},
)

_TOP = r"""
#ifndef ${BRAIN}_BRAIN_H
#define ${BRAIN}_BRAIN_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A step that is refused returns the reason, and hands it to this. A game may define its own. */
#ifndef ${BRAIN}_BRAIN_REPORT
#define ${BRAIN}_BRAIN_REPORT(problem) fprintf(stderr, "$brain: %s\n", problem)
#endif

/* Decisions rely on NaN, infinity and exact rounding, so fast maths and fused multiply-adds are
   off in this file. GCC vectorises choices only if they cannot trap and are not yet branches. */
#if defined(__clang__)
#if __FINITE_MATH_ONLY__
#error "Clang cannot turn NaN back on for one file. Add -fno-finite-math-only after -ffast-math."
#elif __has_attribute(error) /* -fno-honor-nans sets no macro, but shows in what is folded */
void ${brain}_brain_needs_nan(void) __attribute__((error("Add -fno-finite-math-only.")));
__attribute__((used)) static void ${brain}_brain_probe(double x) {
    if (__builtin_constant_p(x != x) || __builtin_constant_p(x == HUGE_VAL)) {
        ${brain}_brain_needs_nan();
    }
}
#endif
#pragma float_control(precise, on, push)
#pragma clang fp contract(off)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"
#elif defined(__GNUC__)
#pragma GCC push_options
#pragma GCC optimize("no-unsafe-math-optimizations", "no-finite-math-only", "signed-zeros")
#pragma GCC optimize("no-associative-math", "no-reciprocal-math", "fp-contract=off")
#pragma GCC optimize("no-trapping-math", "no-thread-jumps", "no-tree-pre")
#elif defined(_MSC_VER)
#pragma float_control(precise, on, push)
#endif
#ifdef __GNUC__
#define $INLINE static inline __attribute__((always_inline, unused))
#define ${BRAIN}_BRAIN_NAN __builtin_nan("")
#else
#define $INLINE static inline
#define ${BRAIN}_BRAIN_NAN (HUGE_VAL * 0.0) /* Windows' own is not a constant */
#endif
"""

_BOTTOM = """
#undef $INLINE
#undef ${BRAIN}_BRAIN_NAN
#if defined(__clang__)
#pragma clang diagnostic pop
#pragma float_control(pop)
#elif defined(__GNUC__)
#pragma GCC pop_options
#elif defined(_MSC_VER)
#pragma float_control(pop)
#endif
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
    memset(agent, 0, sizeof *agent);
    $initializers
    ${brain}_reset(agent, seed);
}

static inline const char *${own}_reported(const char *problem) {
    if (problem) ${BRAIN}_BRAIN_REPORT(problem);
    return problem;
}

/* The brain itself. Conditions are joined by & and |, which unlike && and || vectorise. */
$INLINE const char *${brain}_decide($Brain *agent, double dt) {
    (void)agent, (void)dt;
    $step
    return NULL;
}
"""

_CHECK = """
$INLINE const char *${brain}_brain_check($Brain *agent, double dt) {
    (void)agent;
    $member_checks
    return NULL;
}
"""

_STEPS = """
/* ${brain}_step, with the step written to the recording if that is on. */
static inline const char *${brain}_step_recorded(
    ${brain}_recorder *recorder, $Brain *agent, double dt
) {
    $recorded
}

/* Sets the outputs from the inputs, dt seconds after the last step.
   Returns NULL, or else what is wrong, and then nothing has changed. */
static inline const char *${brain}_step($Brain *agent, double dt) {
    $plain
}

$batch
"""

_ONE_STEP = """
const char *problem = ${own}_check(agent, dt);
return ${own}_reported(problem ? problem : $decide);
"""

_BATCH = """
/* Steps each of the agents. Returns NULL, or else what is wrong with the last that was refused. */
static inline const char *${brain}_step_batch($Brain *agents, size_t count, double dt) {
    const char *last = NULL;
    for (size_t first = 0; first < count; first += $LANES) {
        $together
        for (size_t k = first; k < count && k < first + $LANES; k++) {
            const char *problem = ${brain}_step(&agents[k], dt);
            if (problem) last = problem;
        }
    }
    return last;
}
"""
_TOGETHER = "if (count - first >= $LANES && ${own}_step_lanes(agents + first, dt)) continue;"
_LANES = 64
_FUNCTION = Naming(snake_case, "{brain}_{name}")

_IN_LANES = """
/* Steps that many agents, or else none. Values pass through arrays, which compilers vectorise. */
static inline bool ${brain}_brain_step_lanes($Brain *agents, double dt) {
    double lanes[$width][$LANES];
    int refused = 0;
    for (int lane = 0; lane < $LANES; lane++) {
        $Brain *agent = &agents[lane];
        if (${brain}_brain_check(agent, dt)) return false;
        $gather
    }
    for (int lane = 0; lane < $LANES; lane++) {
        $Brain one, *agent = &one;
        $load
        refused |= ${brain}_decide(agent, dt) != NULL;
        $store
    }
    if (refused) return false;
    for (int lane = 0; lane < $LANES; lane++) {
        $Brain *agent = &agents[lane];
        $scatter
    }
    return true;
}
"""

_ITEM = """
typedef struct $type {
    $fields
} $type;

typedef struct ${type}s {
    int count; /* set it to 0 to empty the list */
    $type items[$most + 1];
} ${type}s;
"""

_ADD = """
/* Adds an item with default values, for the game to fill in. If that overfills the list, the next
   step is refused. */
static inline $type *$add($Owner *owner, double id) {
    ${type}s *list = &owner->inputs.$list;
    if (list->count <= $most) list->count++;
    $type *item = &list->items[list->count - 1];
    item->id = id;
    $defaults
    return item;
}
"""

_ACTION = """
typedef struct $type {
    $fields
} $type;

/* Whether it began in the last step. If so, it fills in the arguments, unless they are NULL. */
static inline bool $Started(const $Brain *agent, $type *arguments) {
    if (arguments && $started) {
        $arguments
    }
    return $started;
}

/* Whether the last step interrupted it. */
static inline bool $Cancelled(const $Brain *agent) {
    return $cancelled;
}

static inline const char *${Finish}_(${Brain} *agent, bool ok) {
    $finish
    return NULL;
}

/* Answers it while it runs, for the next step. Returns NULL, or else what is wrong. */
static inline const char *$Finish($Brain *agent, bool ok) {
    return ${own}_reported(${Finish}_(agent, ok));
}
"""

_TEAM_LIMITS = """
/* A team has room for so many members, and so many items in each shared list. */
#ifndef ${BRAIN}_BRAIN_MAX_MEMBERS
#define ${BRAIN}_BRAIN_MAX_MEMBERS 64
#endif
#ifndef ${BRAIN}_BRAIN_MAX_ITEMS
#define ${BRAIN}_BRAIN_MAX_ITEMS 1024
#endif
"""

_TABLES = """
static inline void ${own}_record_table(
    ${brain}_recorder *recorder, int k, double *table, int size
) {
    const int seen = recorder->is_first ? 0 : recorder->table_sizes[k];
    ${own}_write_table(&recorder->output, k, table, size, recorder->tables[k], seen);
    recorder->table_sizes[k] = size;
}"""

_ALONE = """
$Team team;
${brain}_team_init(&team);
const char *problem = ${brain}_team_add(&team, agent);
if (problem) return problem;
${brain}_team_record(&team, agent, recorder);
problem = ${brain}_team_step(&team, dt);
${brain}_team_remove(&team, agent);
return problem;
"""
_NEVER_ALONE = """
(void)recorder, (void)agent, (void)dt;
return ${own}_reported("a shared list is among a team's inputs, so step a team");
"""

_TEAM = """
/* Steps its members, and settles their shared memory and their claims. It points to them, so they
   must not move while they are in it. Its functions return NULL, or else what is wrong. */
typedef struct $Team {
    struct {
        $lists
    } inputs;
    struct {
        int count;
        $Brain *items[$MEMBERS]; /* of two who tie, the earlier wins */
    } members;
    ${brain}_recorder *recorders[$MEMBERS];
    bool has_stepped;
    $teams_type teams[1];
    $storage
} $Team;

static inline void ${brain}_team_init($Team *team) {
    team->members.count = 0;
    team->has_stepped = false;
    $clearing
}

static inline const char *${own}_join($Team *team, $Brain *agent) {
    if (team->members.count == $MEMBERS) return "the team is full: see $MEMBERS";
    $join
    team->recorders[team->members.count] = NULL;
    team->members.items[team->members.count++] = agent;
    return NULL;
}

static inline const char *${brain}_team_add($Team *team, $Brain *agent) {
    return ${own}_reported(${own}_join(team, agent));
}

/* Has the team step this member through a recorder, or with NULL without one. */
static inline const char *${brain}_team_record(
    $Team *team, const $Brain *agent, ${brain}_recorder *recorder
) {
    for (int nth = 0; nth < team->members.count; nth++) {
        if (team->members.items[nth] != agent) continue;
        team->recorders[nth] = recorder;
        return NULL;
    }
    return ${own}_reported("the agent is not in this team");
}

/* Its claims are free in the next step. */
static inline const char *${brain}_team_remove($Team *team, $Brain *agent) {
    int kept = 0;
    for (int nth = 0; nth < team->members.count; nth++) {
        if (team->members.items[nth] == agent) continue;
        team->recorders[kept] = team->recorders[nth];
        team->members.items[kept++] = team->members.items[nth];
    }
    if (kept == team->members.count) return ${own}_reported("the agent is not in this team");
    team->members.count = kept;
    agent->scratch.in_team = false;
    return NULL;
}

static inline void ${own}_settle($Team *team) {
    $settle
}

static inline const char *${own}_step_team($Team *team, double dt) {
    for (int nth = 0; nth < team->members.count; nth++) {
        const char *problem = ${own}_check(team->members.items[nth], dt);
        if (problem) return problem;
    }
    $preparation
    ${own}_settle(team);
    $trials
    for (int nth = 0; nth < team->members.count; nth++) {
        $lend
        const char *problem = ${own}_recorded(team->recorders[nth], team->members.items[nth], dt);
        if (problem) return problem;
    }
    ${own}_settle(team);
    return NULL;
}

/* If any member's step is refused, none steps. */
static inline const char *${brain}_team_step($Team *team, double dt) {
    return ${own}_reported(${own}_step_team(team, dt));
}
"""

_TRIAL = """const char *problem = ${brain}_decide(team->members.items[nth], dt);
if (problem) return problem;"""

# The recorder stands outside the agent, which keeps its size and holds no pointers.
_SAVING = r"""
/* Saves and recordings. Only text is made and read here: there is no file code. */

enum { ${brain}_save_size = $save_size }; /* enough for any save of this edit of the brain */

typedef struct ${own}_output_t {
    char *buffer;
    size_t size, length;
    void (*writer)(const char *line, void *context);
    void *context;
    char digits[48];
} ${own}_output_t;

static inline void ${own}_put(${own}_output_t *output, const char *text) {
    char *const buffer = output->buffer;
    const size_t size = output->size;
    size_t length = output->length;
    for (; *text; text++, length++) {
        if (length + 1 < size) buffer[length] = *text;
    }
    if (size) buffer[length < size ? length : size - 1] = '\0';
    output->length = length;
}

static inline void ${own}_end_line(${own}_output_t *output) {
    if (output->writer) {
        output->writer(output->buffer, output->context);
        output->length = 0;
    } else {
        ${own}_put(output, "\n");
    }
}

static inline const char *${own}_number_text(${own}_output_t *output, double x) {
    char *word = output->digits, *to = word;
    if (!(fabs(x) < HUGE_VAL)) return x > 0.0 ? "inf" : x < 0.0 ? "-inf" : "nan";
    snprintf(word, sizeof output->digits, "%.15g", x);
    if (fabs(x) < 1e15 && x == floor(x)) return word;
    if (strtod(word, NULL) != x) snprintf(word, sizeof output->digits, "%.17g", x);
    for (const char *from = word; *from; from++) { /* the locale's decimal mark becomes a point */
        if (strchr("0123456789e+-", *from)) *to++ = *from;
        else if (to[-1] != '.') *to++ = '.';
    }
    *to = '\0';
    return word;
}

/* The words of a save stay in its text, so a word ends at anything but printable ASCII. */
static inline int ${own}_code_at(const char *word, int at) {
    return word[at] > ' ' && word[at] <= '~' ? word[at] : 0;
}

static inline bool ${own}_is_same(const char *word, const char *other) {
    int at = 0;
    while (word[at] == other[at] && ${own}_code_at(word, at)) at++;
    return ${own}_code_at(word, at) == ${own}_code_at(other, at);
}

typedef struct ${own}_words_t {
    const char *text, *last; /* and where the word that was last asked for begins */
    int k;
} ${own}_words_t;

static inline const char *${own}_word_at(${own}_words_t *words, int k) {
    const char *word = k < words->k ? words->text : words->last;
    for (int passed = k < words->k ? 0 : words->k;; passed++) {
        while (*word && !${own}_code_at(word, 0)) word++;
        if (passed == k) break;
        while (${own}_code_at(word, 0)) word++;
    }
    words->k = k;
    return words->last = word;
}

/* Reads 1.5e3 as 15e2, which means the same in every locale. */
static inline double ${own}_number_in(const char *word) {
    char plain[64], *rest;
    size_t length = 0;
    long power = 0, place = 0;
    for (; ${own}_code_at(word, 0) && *word != 'e' && length < 40; word++) {
        power += place;
        if (*word == '.') place = -1;
        else plain[length++] = *word;
    }
    if (*word == 'e') power += strtol(word + 1, NULL, 10) % 10000;
    plain[length] = '\0';
    if (power) snprintf(plain + length, sizeof plain - length, "e%ld", power);
    const double x = strtod(plain, &rest);
    return rest == plain ? ${BRAIN}_BRAIN_NAN : x;
}

$portable

static inline void ${own}_get_state(const $Brain *agent, double *values) {
    (void)agent, (void)values;
    $get_state
}

/* Writes its memory, and the params that have been changed, as text for ${brain}_load. Like
   snprintf it returns the whole text's length: if that is size or more, it was cut. It returns 0
   if a param is outside its range. */
static inline size_t ${brain}_save(const $Brain *agent, char *buffer, size_t size) {
    double values[$count] = {0};
    bool pins[$count] = {false};
    ${own}_output_t output = {buffer, size, 0, NULL, NULL, ""};
    if (size) *buffer = '\0';
    ${own}_get_state(agent, values);
    $get_pins
    const char *problem = ${own}_write_save(${own}_layout, &output, values, pins);
    if (*problem) ${BRAIN}_BRAIN_REPORT(problem);
    return output.length;
}

/* Goes back to a save, even one from an earlier edit of the brain.
   Returns NULL, or else what is wrong with the text, and then nothing has changed. */
static inline const char *${brain}_load($Brain *agent, const char *text) {
    double values[$count] = {0};
    bool pins[$count] = {false};
    ${own}_get_state(agent, values);
    ${own}_words_t words = {text ? text : "", text ? text : "", 0};
    const char *problem = ${own}_load_save(${own}_layout, &words, values, pins);
    if (*problem) return problem;
    $set_state
    return NULL;
}

/* Records one agent. Start it with ${brain}_record, and step with ${brain}_step_recorded. */
typedef struct ${brain}_recorder {
    ${own}_output_t output;
    long edition; /* of the brain that wrote the header, since a game may swap its code */
    bool is_first;
    double left[$count];
    char line[$line_size];
    $tables
} ${brain}_recorder;

/* Hands writer each line of a recording from now on, without its line end. With NULL, it stops. */
static inline void ${brain}_record(
    ${brain}_recorder *recorder, void (*writer)(const char *line, void *context), void *context
) {
    const ${own}_output_t output = {recorder->line, sizeof recorder->line, 0, writer, context, ""};
    recorder->output = output;
    recorder->edition = $edition;
    recorder->is_first = true;
    if (writer) ${own}_write_header(&recorder->output, ${own}_layout);
}

$record_table
static inline const char *${own}_recorded(${brain}_recorder *recorder, $Brain *agent, double dt) {
    double values[$count], results[$count];
    if (!recorder || !recorder->output.writer) return ${brain}_decide(agent, dt);
    ${own}_output_t *output = &recorder->output;
    output->buffer = recorder->line; /* the game may have moved the recorder */
    if (recorder->edition != $edition) ${brain}_record(recorder, output->writer, output->context);
    ${own}_get_state(agent, values);
    const char *problem = ${brain}_decide(agent, dt);
    if (problem) return problem;
    results[0] = 0.0;
    $get_step
    ${own}_write_step(
        output, ${own}_sizes, 0.0, values, results, recorder->left, recorder->is_first);
    recorder->is_first = false;
    return NULL;
}
"""
_LONGEST_NUMBER = len(" -1.2345678901234567e-308")
_FRAME = 64  # characters, for the words around the names and numbers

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
        if (*end != '\0' || row[count] != row[count]) return -1;
        count++;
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
        if (${brain}_step(agent, 1.0 / 60.0)) return 1;
        const double results[] = {
            $results
        };
        for (int k = 0; k < outputs; k++) {
            if (k) putchar(' ');
            if (results[k] != results[k]) fputs("nan", stdout);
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
    macros = _names(out)
    saving = Saving(out)
    slots = saving.slots()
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
        saving.team and out.fill(_TEAM_LIMITS),
        *(
            out.fill(
                _STRUCT.replace("struct", "enum"),
                type=out.name(choice),
                fields=",\n".join(out.options(choice)),
            )
            for choice in out.choices
        ),
        *(_item(out, items) for items in out.interface.lists),
        *(
            out.fill(
                _STRUCT,
                type=agent + section.title(),
                fields=[_field(out, field) for field in fields],
            )
            for section, fields in out.sections.items()
        ),
        "/* One character. It can be copied, since it owns no pointers. */\n"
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
            initializers=out.initializers("inputs", "params", "pinned", "outputs", "scratch"),
            **slots,
            **macros,
        ),
        out.fill(
            _SAVING,
            **macros,
            **_tables(out),
            portable=paragraphs(*saving.records, *saving.constants, *saving.functions),
            **_text_sizes(saving.layout),
            **slots,
        ),
        out.fill(_CHECK, **slots, **macros),
        saving.team and _team(out, saving.team),
        _steps(out, saving.team),
        *_adding(out),
        *(_action(out, action) for action in out.interface.actions),
        main and _main(out),
        out.fill(_BOTTOM, **macros),
    )
    return text + "\n"


def _names(out: Emitter) -> dict[str, str]:
    macro = f"{out.prefix.upper()}_BRAIN"
    return {
        "own": f"{out.prefix}_brain",
        "Team": out.team_name,
        "LANES": str(_LANES),
        "INLINE": f"{macro}_INLINE",
        "MEMBERS": f"{macro}_MAX_MEMBERS",
        "ITEMS": f"{macro}_MAX_ITEMS",
    }


def _field(out: Emitter, field: Field) -> str:
    """A choice among the inputs is an int, since it is −1 until the game sets it."""
    kind, name = out.type_of(field), out.name(field)
    if field.length:
        kind, name = kind.removesuffix(" *"), f"{name}[{field.length}]"
    elif field.choice and field.section == "inputs":
        kind = "int"
    return out.with_comment(f"{kind} {name};".replace("* ", "*"), field)


def _item(out: Emitter, items: Items) -> str:
    return out.fill(
        _ITEM,
        type=out.item_types[items.field],
        fields=[_field(out, field) for field in (items.id, *items.inputs)],
        most=str(items.capacity or _names(out)["ITEMS"]),
    )


def _adding(out: Emitter) -> Iterator[str]:
    for items in out.interface.lists:
        yield out.fill(
            _ADD,
            type=out.item_types[items.field],
            add=out.claim(f"add {items.name}", _FUNCTION),
            Owner=out.type_name if items.capacity else out.team_name,
            list=out.name(items.field),
            most=str(items.capacity or _names(out)["ITEMS"]),
            defaults=[f"item->{out.name(f)} = {out.initial(f)};" for f in items.inputs],
        )


def _action(out: Emitter, action: Action) -> str:
    arguments = arguments_of(out, action).items()
    verbs = ("Started", "Cancelled", "Finish")
    return out.fill(
        _ACTION,
        type=out.claim(f"{action.name} arguments", SYNTAX.choices),
        fields=[_field(out, field) for field in action.arguments] or "char unused;",
        arguments=[f"arguments->{name} = {value};" for name, value in arguments],
        **{verb: out.claim(f"{verb} {action.name}", _FUNCTION) for verb in verbs},
        **action_slots(out, action),
        **_names(out),
    )


def _tables(out: Emitter) -> dict[str, str | list[str]]:
    """A recorder's copies of the tables."""
    team, names, count = out.interface.program.team, _names(out), len(out.interface.tables)
    if not count:
        return {"tables": [], "record_table": []}
    claims = sum(len(use.claims) for use in team.claimed) if team else 0
    room = f"{names['ITEMS']} + {claims} * {names['MEMBERS']} + 2"
    return {
        "tables": [f"int table_sizes[{count}];", f"double tables[{count}][{room}];"],
        "record_table": out.fill(_TABLES, **names) + "\n",
    }


def _team(out: Emitter, team: Team) -> str:
    names = _names(out)
    preparation, storage, clearing = team.preparation(names["ITEMS"]), [], []
    for name, kind, each, per in team.storage:
        size = str(max(each, 1))
        if each and per is not None:
            size += f" * {names['MEMBERS' if per is team.count else 'ITEMS']}"
        storage.append(f"{SYNTAX.types[kind]} {name}[{size.removeprefix('1 * ')}];")
        if kind == "int" and per not in (None, team.count):  # the order in which a list last came
            clearing.append(f"memset(team->{name}, 0, sizeof team->{name});")
    clearing += (f"team->inputs.{out.name(items.field)}.count = 0;" for items in team.lists)
    return out.fill(
        _TEAM,
        lists=[_field(out, items.field) for items in team.lists] or "char unused;",
        storage=storage,
        clearing=clearing,
        preparation=preparation,
        trials=team.trials(out.fill(_TRIAL)),
        **team.slots,
        **names,
    )


def _steps(out: Emitter, team: Team | None) -> str:
    """One agent's step, which in a brain with a team's features is that of a team of one."""
    names = _names(out)
    if team:
        recorded = out.fill(_NEVER_ALONE if team.lists else _ALONE, **names)
        plain = out.fill("return ${brain}_step_recorded(NULL, agent, dt);")
    else:
        decide = f"{names['own']}_recorded(recorder, agent, dt)"
        recorded = out.fill(_ONE_STEP, decide=decide, **names)
        plain = out.fill(_ONE_STEP, decide=f"{out.prefix}_decide(agent, dt)", **names)
    has_lanes = "scratch" not in out.sections  # an agent with lists or a team is stepped singly
    batch = paragraphs(
        has_lanes and out.fill(_IN_LANES, **_batch(out), **names),
        out.fill(_BATCH, together=out.fill(_TOGETHER, **names) if has_lanes else "", **names),
    )
    return out.fill(_STEPS, recorded=recorded, plain=plain, batch=batch)


def _text_sizes(layout: Layout) -> dict[str, str]:
    """Room for any save, and for any line of a recording."""
    numbers = layout.entry_count
    if layout.first_table < layout.first_constant:
        numbers = max(numbers, 2 * CHANGES_IN_A_LINE)
    save, line = len(layout.brain), max(len(layout.brain), _LONGEST_NUMBER * numbers)
    for k, entry in enumerate(layout.entries):
        key = len(f"{entry.kind} {entry.name} \n")
        options = layout.options[entry.first_option : entry.first_option + entry.option_count]
        line = max(line, key + len(" ".join(options)))
        if layout.first_param <= k < layout.first_output:
            save += key + max([_LONGEST_NUMBER, *map(len, options)])
    return {"save_size": str(_FRAME + save), "line_size": str(_FRAME + line)}


def _batch(out: Emitter) -> dict[str, str | list[str]]:
    """The copying between agents and lanes. What is only read need not be copied back."""
    read, written = list(out.interface.reads.values()), list(out.interface.writes)
    if out.interface.fault is not None:  # a step that is refused writes nothing
        read = list(dict.fromkeys(read + written))
    lanes = {field: f"lanes[{k}][lane]" for k, field in enumerate(dict.fromkeys(read + written))}
    to_lane = {f: f"{lane} = {out.as_number(f)};" for f, lane in lanes.items()}
    from_lane = {f: f"{out.text(f)} = {out.from_number(f, lane)};" for f, lane in lanes.items()}
    return {
        "width": str(max(1, len(lanes))),
        "gather": [to_lane[field] for field in read],
        "load": [from_lane[field] for field in read],
        "store": [to_lane[field] for field in written],
        "scatter": [from_lane[field] for field in written] or "(void)agent, (void)lanes;",
    }


def _main(out: Emitter) -> str:
    slots = out.main_values()
    for array in ("options", "results"):  # C has no empty arrays
        slots[array] = slots[array] or "0"
    return out.fill(_MAIN, inputs=str(len(out.inputs)), outputs=str(len(out.outputs)), **slots)
