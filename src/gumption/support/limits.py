"""How large a brain may be. Each limit is far above any real file; the manual lists them."""

FILE_BYTES = 16 * 2**20
NESTING = 64  # brackets, operators, chunks and XML elements within one another
RULES = 200_000
TERMS = 1_000  # of one variable; also options of a choice, and states of a machine
POINTS = 5_000  # of all the terms of one variable
RANGE = 1e100  # either end, for shaped output terms: moments hold its square, and must not overflow
NETWORK_WEIGHTS = 50_000
INCLUDES = 64  # files that one brain uses, directly or not
TAPE_STEPS = 1_000_000  # operations in one decision, after sharing and folding
TREE_NODES = 10_000  # in a brain, with each subtree counted wherever it is run
TEST_SECONDS = 3_600  # that one line of a test can last
FUNCTION_DEPTH = 100  # functions that call one another in a chain
FUNCTION_CALLS = 10_000  # with different arguments, that one call of a function leads to
LIST_NESTING = 3  # lists gone through for each item of another
SLOT_PLACES = 1_000_000
ITEMS = 256  # that one agent's list is declared to hold
SHARED_ITEMS = 2**20  # in a shared list
TABLE_NUMBERS = 2**24  # teams times items, in a shared list whose items are claimed
