"""Saves and recordings in C.

Its own names are all in lower case, since a brain's types and options have all the others. The
recorder stands outside the agent, which keeps its size and holds no pointers.
"""

from __future__ import annotations

from itertools import accumulate

from gumption.export.emitter import Emitter
from gumption.export.formatting import rows
from gumption.export.saving.table import Table
from gumption.runtime.saves import brain_name, encode_name

_LONGEST_NUMBER = len(" -1.2345678901234567e-308")
_FRAME = 64  # characters, for the words around the names and numbers

_CODE = r"""
/* Saves and recordings. Only text is made and read here: there is no file code. */

#include <stdio.h>
#include <stdlib.h>

enum {
    ${brain}_save_size = $save_size, /* enough for any save of this edit of the brain */
    ${own}_first_memory = $MEMORY,
    ${own}_first_after_random = $AFTER_RANDOM,
    ${own}_first_param = $PARAMS,
    ${own}_count = $COUNT
};

static const char *const ${own}_options[] = {
    $options
};

static const struct ${own}_column {
    const char *kind, *name;
    double initial, low, high;
    int first_option, options;
} ${own}_columns[] = {
    $columns
    {NULL, NULL, 0.0, 0.0, 0.0, 0, 0}
};

static const struct ${own}_state_machine {
    const char *prefix;
    int first, end;
    bool adds_to_one;
} ${own}_state_machines[] = {
    $machines
    {NULL, 0, 0, false}
};

static inline void ${own}_get(const $Brain *agent, double *values) {
    $getters
}

static inline void ${own}_set($Brain *agent, const double *values) {
    $setters
}

typedef struct ${own}_text {
    char *buffer;
    size_t size, length;
    long checksum;
} ${own}_text;

static inline long ${own}_checksum(long sum, char letter) {
    return (unsigned char)letter > ' ' ? (sum * $BASE + (unsigned char)letter) % $MODULUS : sum;
}

/* Adds a word, after a space unless it begins a line. */
static inline void ${own}_put(${own}_text *text, char space, const char *word) {
    for (char letter = space ? space : *word++; letter; letter = *word++) {
        if (text->length + 1 < text->size) {
            text->buffer[text->length] = letter;
            text->buffer[text->length + 1] = '\0';
        }
        text->length++;
        text->checksum = ${own}_checksum(text->checksum, letter);
    }
}

static inline void ${own}_put_number(${own}_text *text, double x) {
    char word[48], *to = word;
    if (!(fabs(x) < HUGE_VAL)) {
        ${own}_put(text, ' ', x > 0.0 ? "inf" : x < 0.0 ? "-inf" : "nan");
        return;
    }
    snprintf(word, sizeof word, "%.15g", x);
    if (strtod(word, NULL) != x) snprintf(word, sizeof word, "%.17g", x);
    for (const char *from = word; *from; from++) { /* the locale's decimal mark becomes a point */
        if (strchr("0123456789e+-", *from)) *to++ = *from;
        else if (to[-1] != '.') *to++ = '.';
    }
    *to = '\0';
    ${own}_put(text, ' ', word);
}

/* The word after this one, or the end of the text. */
static inline const char *${own}_next(const char *at) {
    while ((unsigned char)*at > ' ') at++;
    while (*at && (unsigned char)*at <= ' ') at++;
    return at;
}

static inline bool ${own}_is(const char *at, const char *word) {
    return strncmp(at, word, strlen(word)) == 0 && (unsigned char)at[strlen(word)] <= ' ';
}

/* Reads 1.5e3 as 15e2, which means the same in every locale. */
static inline double ${own}_number(const char *at) {
    char word[64];
    size_t length = 0;
    long power = 0, place = 0;
    for (; (unsigned char)*at > ' ' && *at != 'e' && length < 40; at++) {
        power += place;
        if (*at == '.') place = -1;
        else word[length++] = *at;
    }
    if (*at == 'e') power += strtol(at + 1, NULL, 10) % 10000;
    snprintf(word + length, sizeof word - length, "e%ld", power);
    return strtod(word, NULL);
}

/* Writes its memory, and the params that have been changed, as text for ${brain}_load.
   Like snprintf it returns the whole text's length. If that is size or more, it was cut. */
static inline size_t ${brain}_save(const $Brain *agent, char *buffer, size_t size) {
    double values[${own}_count + 1];
    ${own}_text text = {buffer, size, 0, 0};
    ${own}_get(agent, values);
    if (size) *buffer = '\0';
    ${own}_put(&text, 0, "$SAVE");
    text.checksum = 0;
    ${own}_put(&text, ' ', "$VERSION $NAME");
    for (int k = ${own}_first_memory; k < ${own}_count; k++) {
        const struct ${own}_column *column = &${own}_columns[k];
        const char *const *options = ${own}_options + column->first_option;
        const double x = values[k];
        if (k >= ${own}_first_param && x == column->initial) continue;
        ${own}_put(&text, '\n', column->kind);
        ${own}_put(&text, ' ', column->name);
        if (!column->options) ${own}_put_number(&text, x);
        else ${own}_put(&text, ' ', x >= 0.0 && x < column->options ? options[(int)x] : "?");
    }
    ${own}_put(&text, '\n', "end");
    ${own}_put_number(&text, (double)text.checksum);
    ${own}_put(&text, '\n', "");
    return text.length;
}

/* Goes back to a save, even one from an earlier edit of the brain.
   Returns NULL, or else what is wrong with the text, and then nothing has changed. */
static inline const char *${brain}_load($Brain *agent, const char *text) {
    double values[${own}_count + 1];
    bool is_saved[${own}_count + 1] = {false};
    int unknown = 0, missing = 0;
    long checksum = 0;
    if (!text) text = "";
    if (strncmp(text, "\357\273\277", 3) == 0) text += 3;
    if ((unsigned char)*text <= ' ') text = ${own}_next(text);
    const char *version = ${own}_next(text), *brain = ${own}_next(version);
    const char *first = ${own}_next(brain), *end = first;
    if (!${own}_is(text, "$SAVE")) return "$NOT_A_SAVE";
    if (*version && !${own}_is(version, "$VERSION")) {
        return "$OTHER_VERSION";
    }
    ${own}_get(agent, values);
    for (int k = ${own}_first_after_random; k < ${own}_count; k++) {
        values[k] = ${own}_columns[k].initial;
    }
    while (*end && !${own}_is(end, "end")) {
        const char *kind = end, *name = ${own}_next(kind), *word = ${own}_next(name);
        end = ${own}_next(word);
        unknown++;
        for (int k = ${own}_first_memory; k < ${own}_count; k++) {
            const struct ${own}_column *column = &${own}_columns[k];
            if (!${own}_is(name, column->name) || !${own}_is(kind, column->kind)) continue;
            is_saved[k] = true;
            unknown--;
            for (int index = 0; index < column->options; index++) {
                const char *option = ${own}_options[column->first_option + index];
                if (${own}_is(word, option)) values[k] = index;
            }
            if (column->options) continue;
            const double x = ${own}_number(word), low = column->low, high = column->high;
            values[k] = x == column->initial ? x : x < low ? low : x > high ? high : x;
        }
    }
    const char *last = ${own}_next(end);
    char expected[24];
    for (const char *at = version; at < last; at++) checksum = ${own}_checksum(checksum, *at);
    snprintf(expected, sizeof expected, "%ld", checksum);
    if (!${own}_is(last, expected) || *${own}_next(last)) {
        return "$DAMAGED";
    }
    for (int k = ${own}_first_memory; k < ${own}_first_param; k++) missing += !is_saved[k];
    if (!${own}_is(brain, "$NAME") && unknown + missing > 0) {
        return "$OTHER_BRAIN";
    }
    /* If states were added or removed, the degrees of the rest are scaled to add up to 1. */
    const struct ${own}_state_machine *machine = ${own}_state_machines;
    for (; machine->prefix; machine++) {
        int held = 0, kept = 0;
        double total = 0.0;
        for (const char *at = first; at < end; at = ${own}_next(${own}_next(at))) {
            const bool is_memory = ${own}_is(at, "memory");
            at = ${own}_next(at);
            held += is_memory && strncmp(at, machine->prefix, strlen(machine->prefix)) == 0;
        }
        for (int k = machine->first; k < machine->end; k++) {
            if (is_saved[k]) kept++, total += values[k];
        }
        if (kept == held && kept == machine->end - machine->first) continue;
        const double scale = machine->adds_to_one ? total : 1.0;
        for (int k = machine->first; k < machine->end; k++) {
            const double degree = is_saved[k] ? values[k] : 0.0;
            values[k] = total > 0.0 ? degree / scale : ${own}_columns[k].initial;
        }
    }
    ${own}_set(agent, values);
    return NULL;
}

/* Records one agent. Start it with ${brain}_record, and step with ${brain}_step_recorded. */
typedef struct ${brain}_recorder {
    void (*writer)(const char *line, void *context);
    void *context;
    bool has_stepped;
    double left[${own}_count + 1]; /* the values after the last step */
    char line[$line_size];
} ${brain}_recorder;

/* Hands writer each line of a recording from now on, without its line end. With NULL, it stops. */
static inline void ${brain}_record(
    ${brain}_recorder *recorder, void (*writer)(const char *line, void *context), void *context
) {
    recorder->writer = writer;
    recorder->context = context;
    recorder->has_stepped = false;
    if (!writer) return;
    writer("$RECORDING $NAME", context);
    for (const struct ${own}_column *column = ${own}_columns; column->kind; column++) {
        ${own}_text text = {recorder->line, sizeof recorder->line, 0, 0};
        ${own}_put(&text, 0, column->kind);
        ${own}_put(&text, ' ', column->name);
        ${own}_put_number(&text, column->initial);
        for (int index = 0; index < column->options; index++) {
            ${own}_put(&text, ' ', ${own}_options[column->first_option + index]);
        }
        writer(recorder->line, context);
    }
}

/* ${brain}_step, with the step written to the recording if that is on. */
static inline void ${brain}_step_recorded(${brain}_recorder *recorder, $Brain *agent, double dt) {
    double values[${own}_count + 1];
    ${own}_text text = {recorder->line, sizeof recorder->line, 0, 0};
    const int first = ${own}_first_memory;
    const size_t bytes = (size_t)(${own}_count - first) * sizeof(double);
    if (recorder->writer) ${own}_get(agent, values);
    ${brain}_step(agent, dt);
    if (!recorder->writer) return;
    if (!recorder->has_stepped || memcmp(values + first, recorder->left + first, bytes) != 0) {
        ${own}_put(&text, 0, "set 0");
        for (int k = first; k < ${own}_count; k++) ${own}_put_number(&text, values[k]);
        ${own}_put(&text, ' ', ";");
        recorder->writer(recorder->line, recorder->context);
        text.length = 0;
    }
    recorder->has_stepped = true;
    ${own}_get(agent, recorder->left);
    ${own}_put(&text, 0, "step 0");
    ${own}_put_number(&text, dt);
    for (int k = 0; k < ${own}_first_param; k++) ${own}_put_number(&text, recorder->left[k]);
    ${own}_put(&text, ' ', ";");
    recorder->writer(recorder->line, recorder->context);
}
"""


def code(out: Emitter) -> str:
    table = Table(out)
    starts = accumulate((len(row.options) for row in table.rows), initial=0)
    keys = [len(f"\n{row.kind} {row.name} ") for row in table.rows]
    saved = [
        key + max([_LONGEST_NUMBER, *map(len, row.options)])
        for key, row in zip(keys, table.rows, strict=True)
    ]
    lines = [key + len(" ".join(row.options)) for key, row in zip(keys, table.rows, strict=True)]
    name = encode_name(brain_name(out.interface.model))
    unused = "(void)agent, (void)values;"
    return table.fill(
        _CODE,
        own=f"{out.prefix}_brain",
        save_size=str(_FRAME + len(name) + sum(saved[table.memory :])),
        line_size=str(_FRAME + max([_LONGEST_NUMBER * len(table.rows), *lines])),
        options=rows([*(f'"{word}"' for row in table.rows for word in row.options), "NULL"]),
        columns=[
            f'{{"{r.kind}", "{r.name}", {r.initial}, {r.low}, {r.high}, {at}, {len(r.options)}}},'
            for r, at in zip(table.rows, starts, strict=False)
        ],
        machines=[
            f'{{"{m.prefix}", {m.first}, {m.end}, {m.adds_to_one}}},' for m in table.machines
        ],
        getters=[f"values[{k}] = {getter};" for k, getter in enumerate(table.getters())] or unused,
        setters=table.setters() or unused,
    )
