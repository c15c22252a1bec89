"""From what a search has found to its verdict, and the sentences in which that is said."""

from decimal import MAX_EMAX, ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal

from notes_lib.pytorch import ImportedModel
from notes_lib.tasks import sum2
from notes_lib.verification.budget import GiveUp
from notes_lib.verification.hunting import Hunt
from notes_lib.verification.referee import Referee, WrongWord
from notes_lib.verification.tally import Counts
from notes_lib.verification.verdict import Status, Verdict

MAX_WRITTEN_OUT = 10**15


def report(referee: Referee, hunt: Hunt, obstacle: GiveUp | None) -> Verdict:
    """The verdict. The obstacle, if there is one, kept the search from going through all words."""
    tally, wrong, goal = referee.tally, referee.wrong, referee.goal
    if tally.total == 0:
        raise ValueError("where accepts no word of the model, so there is nothing to verify")
    covered = tally.right.total()
    if wrong:
        tally.include_wrong(int(wrong.truth))  # a hunt counts nothing
    least_wrong = tally.wrong.total()
    counts = tally.by_answer(goal.classes)
    status: Status
    if wrong:
        status = "wrong"
        sentences = [_on_wrong_word(wrong, goal.classes)]
        if referee.is_counting:
            sentences.append(_on_wrong_words(least_wrong, tally.total - covered, referee))
            if obstacle:
                sentences += [f"The count stopped short: {obstacle}", obstacle.advice]
    elif obstacle or referee.ties:
        status = "undecided"
        reason, advice = _on_obstacles(obstacle, referee)
        sentences = [reason, _on_progress(referee, hunt.words_tried()), advice]
    else:
        # Only the cases of Sum2 overlap. With any other task, each word was counted just once.
        assert covered == tally.total or goal.task is sum2, "verify has lost count of the words"
        status = "correct"
        covered = tally.total
        if tally.unlisted:
            counts[None] = Counts(right=tally.unlisted, wrong=0, open=0)
        which = "every word" if goal.where is None else "every word that counts"
        sentences = [f"proved for {which}, {_count(covered)} in all"]

    differing = None
    if isinstance(referee.T, ImportedModel):
        if wrong:
            hunt.compare(wrong.word, wrong.answer)
        if differing := hunt.other_answer:
            floats = referee.T.program["floats"]
            sentences.append(
                f"That is over the real numbers: in {floats}, the model answered otherwise on "
                f"{differing}"
            )
    word, answer, truth = wrong or (None, None, None)
    return Verdict(
        status,
        word,
        covered,
        steps=referee.budget.spent,
        summary=". ".join(filter(None, sentences)),
        answer=answer,
        truth=truth,
        wrong_words=(least_wrong, tally.total - covered),
        counts=counts,
        floats_differ_on=differing,
    )


def _on_wrong_word(wrong: WrongWord, classes: int) -> str:
    if classes > 2:
        return f"the model gives {wrong.word} the class {wrong.answer}, and the task {wrong.truth}"
    if wrong.answer:
        return f"the model accepts {wrong.word}, and the task rejects it"
    return f"the model rejects {wrong.word}, and the task accepts it"


def _on_wrong_words(least: int, most: int, referee: Referee) -> str:
    if least == most:
        # Python refuses to write out a very long int.
        return f"It is wrong on exactly {Decimal(least):,} of {_total(referee)}"
    return (
        f"It is wrong on at least {_count(least, ROUND_FLOOR)} and at most "
        f"{_count(most, ROUND_CEILING)} of {_total(referee)}"
    )


def _on_obstacles(obstacle: GiveUp | None, referee: Referee) -> tuple[str, str]:
    """Why there is neither a proof nor a wrong word, and what to try next."""
    if obstacle and not referee.ties:
        return str(obstacle), obstacle.advice
    ties = referee.ties
    first = next(iter(ties))
    how_many = f"at least {len(ties):,}" if obstacle else f"{len(ties):,}"
    what = "sign" if referee.goal.classes == 2 else "class"
    return (
        f"the model cannot settle its {what} on {how_many} of the words, such as {first}",
        "T(word) says why. Move the model off the tie, or leave such words out with where=",
    )


def _on_progress(referee: Referee, hunted: int) -> str:
    proved = f"Proved for {_count(referee.tally.right.total(), ROUND_FLOOR)} of {_total(referee)}"
    if not hunted:
        return proved
    return f"{proved}; a hunt in floats among {hunted:,} different words certified no wrong one"


def _total(referee: Referee) -> str:
    """The number of words that count, as far as it is known."""
    tally = referee.tally
    if referee.goal.where is None:
        return f"{_count(tally.total)} words"
    if referee.goal.is_size_exact or not tally.unlisted:
        return f"{_count(tally.total)} words that count"
    return f"at most {_count(tally.total, ROUND_CEILING)} words that count"


def _count(words: int, rounding: str = ROUND_HALF_EVEN) -> str:
    """A number of words in digits or, if it is very large, as a power of ten."""
    if words < MAX_WRITTEN_OUT:
        return f"{words:,}"
    rounded = Context(prec=2, rounding=rounding, Emax=MAX_EMAX).create_decimal(words)
    digits, exponent = f"{rounded:.1e}".split("e+")
    return f"about {digits} × 10^{exponent}"
