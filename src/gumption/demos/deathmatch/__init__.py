"""What the arena and Doom share: one set of senses and controls, so that a brain plays both.

A game supplies a `body.Body` and obeys `body.Controls`; `bot.Bot` stands between them and a brain.
Lengths are in steps (the width of a body) and angles in degrees, anticlockwise from above.
"""
