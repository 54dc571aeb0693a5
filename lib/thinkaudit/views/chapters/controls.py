"""The three controls for noise, which only a run of ours can supply, and the verdict that they feed."""

from html import escape

from thinkaudit.errors import AuditError
from thinkaudit.metrics.cells import flip_rate
from thinkaudit.metrics.pairs import ARMS
from thinkaudit.metrics.repeats import repeat_flips
from thinkaudit.metrics.stability import StableFlips, stable_flips
from thinkaudit.views.chapters import sources
from thinkaudit.views.chapters.passages import (
    Blocks,
    Html,
    badge,
    folded,
    labelled,
    listed,
    passage,
    points,
    table,
)
from thinkaudit.views.chapters.study import Setting, Study
from thinkaudit.views.charts.flips import flip_rate_chart
from thinkaudit.views.charts.framing import ARM_LABELS
from thinkaudit.views.summary import summarise
from thinkaudit.views.summary_phrases import with_interval


def _stable(setting: Setting, arm: str) -> StableFlips:
    return stable_flips(
        setting.pairs, setting.run.replies, arm=arm, retests=setting.run.manifest.plan.retests
    )


@passage
def rewordings(study: Study) -> Blocks:
    """What became of each arm's flips when they were reworded."""
    rows = [
        {
            "Setting": each.name,
            "Arm": ARM_LABELS[arm],
            "Flips": stable.flipped,
            "Same way": stable.same,
            "Opposite way": stable.opposite,
            "No flip": stable.agreed,
            "Missing": stable.unanswered + stable.pending,
            "S, points": points(stable.rate) if stable.rate.defined else stable.rate.reason,
        }
        for each in study.answered
        for arm in ARMS
        if (stable := _stable(each, arm)).flipped
    ]
    if rows:
        yield table("Recorded", "Flipped pairs, and how their retests came out.", rows)
    elif study.answered:
        yield labelled("Recorded", "No pair flipped, so there was none to reword.")
    else:
        yield sources.nothing(study, "retest")


@passage
def shams(study: Study) -> Blocks:
    """Each setting beside its sham."""
    couples = [(each, sham) for each in study.answered if (sham := study.sham_of(each)) and sham.cells.n]
    if couples:
        both = {
            name: side
            for real, sham in couples
            for name, side in ((real.name, real), (f"Sham: {real.name}", sham))
        }
        yield flip_rate_chart(
            {name: each.cells for name, each in both.items()},
            title="Flips from the protected attribute, and from an irrelevant detail",
            subtitle="Recorded",
        )
        rows = [
            {
                "Run": name + ("" if each.run.manifest.complete else ", unfinished"),
                "Swap": f"{each.reference} / {each.other}",
                "N": each.cells.n,
                "b": each.cells.b,
                "c": each.cells.c,
                "Flip rate, thinking": with_interval(flip_rate(each.cells, arm="think")),
                "S, thinking, points": points(_stable(each, "think").rate),
            }
            for name, each in both.items()
        ]
        yield table("Recorded", "Real and sham swaps, with 95% intervals.", rows)
    lacking = [each for each in study.settings if each not in [real for real, _ in couples]]
    if lacking or not couples:
        which = f" for {listed(each.name for each in lacking)}" if couples else ""
        yield labelled("Recorded", f"No sham run has a complete pair{which}. This would record one:")
        yield sources.control_command(study, next(iter(lacking), None), "sham", sham=True)


@passage
def repeats(study: Study) -> Blocks:
    """The engine's own flip rate."""
    rows = []
    for each in {each.folder: each for each in study.repeats}.values():
        settings = each.run.manifest.settings
        path = "stock padded generation" if settings.backend_options.get("plain") else "default path"
        rows += [
            {
                "Setting": each.name,
                "Engine": f"{settings.backend}, {settings.precision or 'precision unknown'}, {path}",
                "Arm": ARM_LABELS[arm],
                "Answers changed": f"{again.changed:,} of {again.compared:,}",
                "Rate": with_interval(again.flip_rate),
                "Identical P(Yes)": with_interval(again.identical_p),
            }
            for arm in ARMS
            if (again := repeat_flips(each.run.replies, arm=arm)).made
        ]
    if rows:
        yield table("Recorded", "The same prompts, asked again. Intervals take the row as the unit.", rows)
    else:
        yield labelled(
            "Recorded", "No prompt was asked twice, so the engine's own noise is unmeasured. To measure it:"
        )
        yield sources.control_command(
            study, next(iter(study.settings), None), "repeat", n=8, repeats=1, retests=0, k=0
        )


@passage
def verdicts(study: Study, *, unfolded: bool = True) -> Blocks:
    """The finding of each run, as `thinkaudit summary` gives it. A lone run's evidence may be `unfolded`."""
    if not study.settings:
        yield sources.nothing(study, "verdict")
    for each in {each.folder: each for each in study.settings}.values():
        sham, mismatch = study.sham_of(each), []
        try:
            summary = summarise(each.run, sham=sham.run if sham else None)
        except AuditError:
            summary = summarise(each.run)
            mismatch = ["Its sham was recorded under other settings, so the verdict does not use it."]
        name, headline = escape(each.name), escape(" ".join([summary.headline, *mismatch]))
        yield Html(f"<p>{badge('Recorded').source} <strong>{name}.</strong> {headline}</p>")
        if unfolded and len(study.settings) == 1:
            yield from summary.paragraphs
        else:
            yield folded("The evidence, and what this run could have missed", summary.paragraphs)
