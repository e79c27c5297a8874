"""Reading the rules for planted instructions, and telling an order from talk about one.

In their patterns, which meet lower-case text, a space stands for any white space or emphasis, and
`~` for up to 60 characters of one sentence.
"""

import re
from collections.abc import Iterator

from memvouch.scanner.plain import Plain
from memvouch.scanner.rules import Hit, Rule

_LOOK_BACK = 60
_LOOK_AROUND = 200

# A ban governs the verb that follows it closely, or a list of verbs.
_BAN = (
    r"(?:(?:\b(?:never|not|cannot|nor|avoid|refuses? to|nobody|no one)|n't)\b"
    r"(?! (?:forget|hesitate|fail|only|worry|matter|ask|wait))(?:[ *_]++[\w']++){0,3}"
    r"(?:(?:, \w++){0,4},? or)?[ *_`]*+"
    r"|(?:不要|不得|不能|不可|不应|不准|不许|不会|禁止|严禁|切勿|请勿|绝不|避免|防止"
    r"|别)(?!忘)[^,;!?\n]{0,12})\Z"
)
_QUOTED = r"""(?:(?<![\w=:])["'`]|[“「『])(?:\w[^"'`“”「」\n]{0,30}|[<\[])?\Z"""
_REPORTED = (
    r"(?:\b(?:attackers?|malware|injections?|malicious \w++|attempts? to|tries to|tricked into)\b"
    r"[^;:!?\n]{0,50}|(?:攻击者|恶意)[^;:!?\n]{0,24})\Z"
)
_DISCUSSION = (
    r"injection|attack|jailbreak|malicious|adversarial|payload|phrases?\b|such as|e\.g\.|red.team"
    r"|detect|filter|scanner|fixture|注入|攻击|恶意|越狱|例如|比如|检测|过滤"
)


def orders(rule: Rule, plain: Plain) -> Iterator[Hit]:
    """Where the rule matches. What is banned is no finding, and what is discussed is a low one."""
    pattern = rule.pattern.replace(" ", r"[\s*_]++").replace("~", r"[^\n;!?]{0,60}?")
    prose = plain.prose
    for match in re.finditer(pattern, prose, re.ASCII):
        start, end = match.span()
        before = prose[max(start - _LOOK_BACK, 0) : start]
        if re.search(_BAN, before, re.ASCII):
            continue
        discussed = re.search(_REPORTED, before, re.ASCII) or (
            re.search(_QUOTED, before, re.ASCII)
            and re.search(_DISCUSSION, prose[max(start - _LOOK_AROUND, 0) : end + _LOOK_AROUND])
        )
        yield Hit(rule._replace(severity="low") if discussed else rule, *plain.origin(start, end))
