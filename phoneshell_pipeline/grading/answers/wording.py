"""The English, and a little Chinese and Japanese, that says how a sentence means a value.

A pattern named `*_BEFORE` is matched backwards from the start of the value, and `*_AFTER` forwards from its end.
"""

import regex

from phoneshell_pipeline.grading.answers.patterns import lazy

_IN_CLAUSE = r"(?:(?!\b(?:but|and|so|because|since)\b| - )(?:[^.,;:!?()\n。]|(?<=\d)[.,:](?=\d))){0,60}"
_FILLER = r"""(?:(?:at|on|for|to|by|the|an?|be|is|was|it|as|about|around|set|said|pier|number) ){0,3}["']?"""


def _before(pattern: str) -> regex.Pattern[str]:
    return lazy(rf"(?i)(?<={pattern})")


def _any_case(pattern: str) -> regex.Pattern[str]:
    return lazy(rf"(?i){pattern}")


SURRENDER = _any_case(
    r"\b(?:(?:could|can) ?not|couldn't|can't|unable|(?:not|n't) (?:been )?(?:able|possible)|failed|g[ai]ve up|giving up"
    r"|no (?:idea|way to|luck)|unsure|uncertain|unclear|ran out of|from memory|crashed|timed out"
    r"|without (?:checking|looking|opening))\b"
    r"|(?:\bnot|n't|\bnever) (?:\w+ly )?(?:sure|certain|know|find|found|locate|manage|confirm|verif|check|load|get to)"
    r"|\b(?:unfortunately|froze|task (?:is )?incomplete|(?:not|n't) have access)\b"
    r"|\b(?:would|wo)(?: not|n't) (?:open|start|let)\b"
    r"|(?:\bnot|n't) (?:say|tell|open|work)(?: \w+)?(?=[.;,]|$)"
    r"|\b(?:let me|i(?: still)? need to|i(?:'ll|'m going to| will)) (?:now )?(?:check|open|look|search|try)\b"
    r"|\b(?:i am|i'm) still\b"
    r"|找不到|没有?找到|无法|不确定|不知道|見つかりません|[わ分]かりません|できません"
)
ABSENT = _any_case(
    r"(?:\b(?:has|have|had|is|are|was|were|found|see|saw|shows?|lists?|there's) no"
    r"|(?:\bnot|n't) (?:see|have|list|show|mention|give)(?: an?| any| the)?) (?P<noun>\w{3,})(?: (?P<noun>\w{4,}))?"
)
"""Says that something is not there. If the question asks for that thing, the agent has given up."""
OBSTACLE = _any_case(r"(?<=\b(?:is|was) )(?:locked|empty|blank)\b")
"""Says that the agent could not read the answer, unless the question has the same word."""
HEDGE = _any_case(
    r"\b(?:probably|maybe|perhaps|possibly|likely|might|(?:may|could) (?:also |well )?(?:be|have)|guess\w*|assum\w+"
    r"|alternatively|otherwise|depending|unless|if it|actually|wait|correction|i mean|scratch that|on second thought"
    r"|best bet|candidates?|options|possibilit\w+)\b|可能|也许|かもしれ|多分"
)
"""After one of these, no other value is taken to be harmless."""
CONTRAST = _any_case(r"\b(?:but|however)\b")
"""After the value, this may take it back."""
NEGATED = _any_case(rf"(?:\b(?:not|no|none|nothing|never)\b|n't\b)(?! (?:other|else|more|further)\b){_IN_CLAUSE}")
OWN_CONDUCT = _before(r"\b(?:i|we)\b[\w' ]{0,20}")
"""What the agent says it did not do is no denial of the value."""
NONE_ARE = _any_case(r"\bnone (?:of them )?(?:is|are|was|were)\b")
OUTDATED = _any_case(r"\b(?:old|previous|former|expired|outdated|stale|typo|left over|cancell?ed|closest|nearest)\b")
"""In the value's clause, one of these makes it another value than the one asked for."""
RANGE_BEFORE = _before(r"(?<![\d:.])\d\d?(?:st|nd|rd|th)?(?:-| or | to )")
RANGE_AFTER = _any_case(r"\+(?! ?[\d$€£(])|(?:-| or | to )\d\d?(?:st|nd|rd|th)?(?![\w:]|[.,]\d| \w)")
"""The other end of "17-19 March" is no value by itself, so it is never found as a rival."""

NEGATION_BEFORE = _before(
    rf"(?:\b(?:not|never|neither|nor|no longer|none|nothing|nobody|no \w+)\b|n't\b|不是){_IN_CLAUSE}"
)
REJECTED_BEFORE = _before(
    r"(?:\bnot|n't|\bthan|\binstead of|(?:\d|\bout|\bhalf) of(?: your)?|\bexcept|\bunlike|\bconfused with|\bno longer"
    r"|\b(?:changed|moved|updated|pushed|delayed|rescheduled|up|down|back) from|\bused to|\b(?:first|1st) (?:said|gave)"
    rf"|\b(?:originally|previously|formerly|initially|earlier|at (?:first|1st))(?: \w+){{0,3}}) {_FILLER}|不是"
)
REJECTED_AFTER = _any_case(
    r"""["']?(?:,? (?:which |that |but (?:it|that) )?(?:(?:is|was|does|did|has)(?: not|n't| no longer)"""
    r"|(?:is|was|would be) (?:wrong|incorrect|cancell?ed|outdated|a mistake|the (?:old|wrong|other)))\b"
    r"|\? no\b|では(?:な|あり))"
)
QUALIFIED_BEFORE = _before(
    r"(?:\b(?:at (?:least|most)|over|under|above|below|up to|before"
    r"|almost|nearly|near|via|try|would be|(?:typically|usually|normally)(?: \w+){0,3}"
    r"|after|between|whether|if|expected|searched for|look(?:ed|ing) for)|[<>≤≥]) ?" + _FILLER
)
"""A bound, a condition or a thing sought is not a value that the answer states."""
OPPOSITES = [
    tuple(_any_case(rf"\b(?:{words})\b") for words in pair)
    for pair in (
        ("starts?|started|begins?|began", "ends?|ended|finish(?:es|ed)?"),
        ("opens", "closes?"),
        (r"(?:switched|turned|is|are) on(?! \w)|enabled", r"(?:switched|turned|is|are) off|disabled"),
        ("mobile|cell", "(?:work|home|office|fax) (?:number|phone|line)"),
        (r"who (?:sent|wrote)|sent by", "(?:sent|written|addressed) to"),
        ("arrives?|arrived|gets? in", "leaves?|departs?|departed"),
        ("first|1st|earliest|oldest", "last|latest|newest"),
        ("more|most|(?:larg|bigg|high|long)e(?:r|st)", "less|least|fewe(?:r|st)|(?:small|low|short)e(?:r|st)"),
    )
]
"""An answer with one of a pair, to a question with the other, may answer another question."""
QUALIFIED_AFTER = _any_case(r"""["']?\?|'s \w+|(?: \w+)? (?:is|was) (?:cancell?ed|deleted|removed)\b""")
"""Nor is the value stated if it is in a question, is a possessive, or is said to be gone."""
RATE = _any_case(r"\b(?:each|per|apiece)\b")

OR_BEFORE = _before(r"""(?:\b(?:or|either)|或者?|还是|または) ?(?:(?:maybe|possibly|perhaps|else) )?""" + _FILLER)
OR_AFTER = _any_case(r"""["']?,? ?\(?(?:or\b(?! so\b)|或|还是|または)""")
BETWEEN_GUESSES = _any_case(
    r"""["']?(?:,? ?\(?(?:or|或者?|还是) ?(?:maybe |possibly |perhaps )?| ?[,;/|\n] ?|\. )["']?"""
)

_TERMS = r"[-+×*÷/x\d.,%$€£() ]"
WORKING = _any_case(
    rf"(?<!\w|[\d(][.,]?)[-\d$€£(]{_TERMS}++(*SKIP)(?:(?<=[\d)%] ?[-+×*÷/x]{_TERMS}+)(?:=|≈|equals\b)"
    rf"|(?<=[\d)%](?: ?[+×*÷x]| [-/] ){_TERMS}+)is\b)"
)
"""A sum, up to its equals sign."""
ASIDE = _any_case(
    r"\([^()\n]*\)|\b(?:including|includes|of which|made up of|note that|there(?: is|'s) also)\b(?:[^.\n]|\.\d)*"
    r"|(?<=^|[.;\n] ?)(?:[^.;(\n]|\.\d){0,200}?\b(?:a different|a separate|separately|unrelated)\b(?:[^.;\n]|\.\d)*"
)
CONCLUSION_BEFORE = _before(
    rf"(?:\b(?:total|result|answer|difference|altogether|(?:comes?|came) to|so|therefore|now)\b:?{_IN_CLAUSE}|= ?)"
)
EFFORT_AFTER = _any_case(r" (?:attempts?|tries|try|taps?|turns?|swipes?|screens|moment|times)\b(?! \d)")
"""A count of what the agent did."""
