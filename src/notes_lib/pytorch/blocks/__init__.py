"""Reading an imported model as a `Block`, by what its values depend on and never by trying it.

wiring.py and graph.py find which entries each entry reads, and dependence.py which positions.
failures.py proves that no step fails on any word.
outline.py goes back from the logits to the heads, which attention.py recognises.
samples.py runs the program's start on a few words, which gives tables.py and heads.py their values.
stages.py writes the rest in the affine maps of forms.py, helped by activations.py and norms.py.
"""

import numpy as np

from notes_lib.model.block import Block, NotABlock
from notes_lib.model.certified import precision
from notes_lib.pytorch import ImportedModel
from notes_lib.pytorch.batch_operators import BITS
from notes_lib.pytorch.blocks.dependence import LONGEST_WORD
from notes_lib.pytorch.blocks.forms import Forms
from notes_lib.pytorch.blocks.graph import Graph
from notes_lib.pytorch.blocks.heads import HeadTables
from notes_lib.pytorch.blocks.limits import require_small_tables
from notes_lib.pytorch.blocks.outline import outline_of
from notes_lib.pytorch.blocks.samples import Sampler
from notes_lib.pytorch.blocks.stages import Writer
from notes_lib.pytorch.blocks.tables import Tables


@np.errstate(all="ignore")
@precision(BITS)
def find_block(T: ImportedModel) -> Block:
    """The same real function as the model's, or `NotABlock` with the reason.

    A last softmax or log_softmax over the classes is left out, since it changes no comparison. A
    word whose tokens are all masked has weights that are all 0, whatever the model does with it.
    """
    if T.n > LONGEST_WORD:
        raise NotABlock(f"its words have more than {LONGEST_WORD:,} letters")
    sampler = Sampler(T)
    graph = Graph(sampler)
    outline = outline_of(graph)

    letters = len(T.alphabet)
    readers = 1 if outline.reading_position is None else letters
    count = max(1, len(outline.heads))
    coordinates = max((len(head.outputs) for head in outline.heads), default=1)
    require_small_tables(readers * T.n * letters * count * (coordinates + 1))
    tables = Tables(graph, sampler, outline.reading_position, outline.tabled)

    writer = Writer(graph, outline, tables, readers, coordinates)
    try:
        logits = writer.variables.affine(_logits(graph, writer))
    except RecursionError as error:
        raise NotABlock("it has too many steps after attention") from error

    heads = HeadTables((readers, T.n, letters, count, coordinates), outline.reading_position)
    for h, head in enumerate(outline.heads):
        heads.fill(h, head, head.tokens(graph), tables)
    if not outline.heads:
        heads.fill_with_no_head()
    stages = tuple(writer.variables.stages)
    return Block(outline.reading_position, heads.weights, heads.numerators, stages, logits)


def _logits(graph: Graph, writer: Writer) -> Forms:
    """Forms that have the order of the outputs or, if there is only one, its sign."""
    outputs = graph.outputs
    if len(outputs) > 1:
        return _before_softmax(graph, writer, outputs) or writer.forms(outputs)
    difference = graph.mixed_node(outputs, "sub")
    if difference and graph.is_number(difference["alpha"], 1):
        pair = np.concatenate([difference["self"], difference["other"]])
        if scores := _before_softmax(graph, writer, pair):
            return scores[:1] - scores[1:]
    return writer.forms(outputs)


def _before_softmax(graph: Graph, writer: Writer, entries: np.ndarray) -> Forms | None:
    """If the entries are results of one softmax or log_softmax, the scores that they come from."""
    node = graph.mixed_node(entries, "_softmax") or graph.mixed_node(entries, "_log_softmax")
    if node is None or len(node.shape) == 1:
        return None
    rows = node.rows("self")
    if (rows != rows[0]).any():
        return None
    return writer.forms(rows[0])[node.places[1:][node.settings["dim"]]]
