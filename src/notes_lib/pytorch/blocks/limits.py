"""How large a model may be, and still be read as a block."""

from notes_lib.model.block import NotABlock

MAX_ENTRIES = 2**26  # in all the tensors of one run
MAX_TABLE_ENTRIES = 2**24
MAX_TABLE_WORK = 2**29  # entries that are computed to fill one table
MAX_COEFFICIENTS = 2**23  # in one matrix after attention


def require_small_tables(entries: int) -> None:
    if entries > MAX_TABLE_ENTRIES:
        raise NotABlock(f"its tables would have more than {MAX_TABLE_ENTRIES:,} entries")
