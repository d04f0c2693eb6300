"""Recordings: each step of some agents as lines of text, from the library or from an export.

    gumption-recording 1 guard
    input distance 0
    output move 0 patrol chase flee
    memory mood.calm 1
    param panic_below 30
    set 0 1 30 ;
    step 0 0.02 12.5 1 0.97 ;

The header has a line for each `saves.Column`: its kind, name, initial value and options. A `step`
has the agent's id, dt, the inputs, the outputs and the memory that it left. A `set` gives the
memory and params with which the next line's step began, if they are not what the last one left.
A `rows` line changes one of the header's tables: its number, its size, and places with values.
The `;` shows that a line is whole. A new header may follow at any point, as it does on a reload.
"""

FORMAT, VERSION = "gumption-recording", 1
