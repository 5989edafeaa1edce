"""What `verify` prints."""

from collections.abc import Iterator, Sequence

from layoutcalc.crosscheck.live import Verified
from layoutcalc.model.names import display_name
from layoutcalc.render.json import document, platform_keys
from layoutcalc.render.terminal import Screen, count


def as_text(verified: Sequence[Verified], screen: Screen) -> Iterator[str]:
    for each in verified:
        if each.verdict != "agrees":
            heading = f"{display_name(each.result.name)} on {each.result.platform}: {each.verdict}"
            yield screen.line(heading, "bad" if each.verdict == "differs" else None)
            for detail in each.details:
                yield from screen.wrapped("  ", detail)
    for platform in dict.fromkeys(each.result.platform for each in verified):
        verdicts = [each.verdict for each in verified if each.result.platform == platform]
        yield (
            f"{platform}: {verdicts.count('agrees'):,} of {count(len(verdicts), 'type')} agree with the runtime, "
            f"{verdicts.count('differs'):,} differ, {verdicts.count('not checked'):,} not checked"
        )
    if not verified:
        yield "there are no types to verify"


def as_json(verified: Sequence[Verified]) -> Iterator[bytes]:
    entries = (
        {"name": each.result.name, "assembly": each.result.definition.module.name}
        | platform_keys(each.result.platform)
        | {"verdict": each.verdict, "details": each.details}
        for each in verified
    )
    return document("types", entries)
