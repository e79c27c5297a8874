"""Secrets: tokens in the formats that their issuers publish, and values that a label gives away.

Any finding here refuses a write, so each rule would rather miss than guess.
"""

import re
from itertools import pairwise

from memvouch.scanner.rules import Rule

# fmt: off
_STAND_INS = (
    "example", "your", "xxxx", "****", "....", "changeme", "change_me", "change-me", "placeholder",
    "redacted", "dummy", "sample", "fake", "replace", "insert", "_here", "-here",
)
# fmt: on
_NAMES_ITSELF = ("passw", "secret", "token", "test", "key")
_REFERENCE = (
    r"[$%<{\[(~/\\@!#]\D.*[>}\])%]|[$%][A-Za-z_]\w*|[<{\[(~/\\].*|\.\.?/.*|\$[{(].*"  # a variable
    r"|[\w.]+[(\[].*|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+|[A-Z][A-Z\d]*(?:_[A-Z\d]+)+"  # code
    r"|[a-z]+:[/a-z].*|[a-z]+\d{0,4}(?:[-_/+](?:[a-z]+\d{0,4}|\d{1,4}))+"  # an address or a name
    r"|(?i:sha|argon|pbkdf|aes|base|utf|oauth|bcrypt|scrypt|ed|rsa|hs|rs)-?\d+\w{0,2}(?:-[a-z]+)*"
    r"|\d{1,4}(?:-[a-z]+)+"  # a measure, such as 12-characters
    r"|[v^>=<]*\d+(?:[-.]\d+)+\w{0,4}"  # a version or a date
)


def _is_real(value: str) -> bool:
    """Whether it is more than a stand-in for a token: those repeat themselves, count, or say so."""
    value = value[:200].lower()
    counting = sum(ord(b) - ord(a) in (0, 1) for a, b in pairwise(value))
    return counting < len(value) * 0.6 and not any(word in value for word in _STAND_INS)


def _is_random(value: str) -> bool:
    """Whether digits and letter case change as often as in a key, and more than in a name."""
    sorts = [c.isdigit() + 2 * c.isupper() for c in value[:200] if c.isalnum()]
    changes = sum(a != b for a, b in pairwise(sorts))
    return (
        changes > len(sorts) / 4 and (1 in sorts or changes > len(sorts) * 0.45) and _is_real(value)
    )


def _is_key(value: str) -> bool:
    public = value.startswith(("pk_", "0x"))  # publishable keys, and addresses of contracts
    return not public and _is_random(value) and not re.fullmatch(_REFERENCE, value.lstrip("/"))


def _is_password(value: str) -> bool:
    value = value.rstrip(".:)*?")
    return (
        len(value) >= 7
        and any(c.isalpha() for c in value)
        and any(c.isdigit() or c in "!@#$%^&" for c in value.rstrip("!"))
        and not any(word in value.lower() for word in _NAMES_ITSELF)
        and not re.fullmatch(_REFERENCE, value)
        and _is_real(value)
    )


def _is_basic_login(value: str) -> bool:
    from base64 import b64decode

    login = b64decode(value[: len(value) // 4 * 4] if len(value) % 4 == 1 else value + "==")
    return _is_password(login.partition(b":")[2].decode(errors="replace"))


def _token(name: str, keywords: str, prefix: str, body: str) -> Rule:
    """For a prefix that gives a token away even inside a name, such as notes-ghp_…"""
    pattern = rf"(?<![A-Za-z0-9])(?:{prefix})({body})"
    return Rule(name, "credential", "critical", (keywords,), pattern, _is_real)


def _plain_token(name: str, keywords: str, prefix: str, body: str) -> Rule:
    """For a prefix that ordinary names have too."""
    rule = _token(name, keywords, prefix, body)
    return rule._replace(pattern=rf"(?<![_-]){rule.pattern}", accept=_is_random)


_B62 = "[A-Za-z0-9]"
_IS = r"""["'`*]{0,3}[ \t]{0,8}(?::=|=>|[:=]|is\b:?|是:?|为:?)[ \t*]{0,8}["'`“「]?"""
_PASSWORD = r"""([^\s"'`,;\x80-\U0010ffff]{7,128}+)"""

RULES = (
    _token("memvouch-token", "mvt_", "mvt_[a-z0-9_.-]{1,64}_", "[0-9a-f]{64}"),
    Rule(
        "private-key",
        "credential",
        "critical",
        ("private key",),
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"""(?:[\s>"']|\\[rn]|[A-Z][\w-]{3,12}: [^\n]{0,80}+){0,60}+"""
        r"""([A-Za-z0-9+/]{40}[A-Za-z0-9+/=\s]*+)""",
        lambda body: not any(word in body[:64].lower() for word in _STAND_INS),
    ),
    _token("age-key", "age-secret-key-", "AGE-SECRET-KEY-1", "[A-Z0-9]{58}"),
    _token("aws-access-key", "akia|asia", "AKIA|ASIA", r"[A-Z0-9]{16}\b"),
    _token("alibaba-access-key", "ltai", "LTAI", _B62 + r"{16,20}\b"),
    _token("tencent-secret-id", "akid", "AKID", _B62 + r"{32}\b"),
    _token("google-api-key", "aiza", "AIza", r"[\w-]{35}"),
    _token("google-oauth", "gocspx-|ya00.", r"GOCSPX-|ya29\.", r"[\w-]{28,}+"),
    _token(
        "github-token",
        "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_",
        "gh[pousr]_|github_pat_",
        r"\w{36,}+",
    ),
    _plain_token(
        "gitlab-token", "glpat-|glrt-|gldt-|glptt-", "gl(?:pat|rt|dt|ptt)-", r"[\w-]{20,}+"
    ),
    _token("slack-token", "xox|xapp-", "xox[abeprs]-|xapp-", r"\d[\w-]{20,}+"),
    _token(
        "slack-webhook",
        "hooks.slack.com",
        r"hooks\.slack\.com/services/",
        r"T\w{6,12}/B\w{6,12}/\w{20,}+",
    ),
    _token(
        "discord-webhook",
        "/api/webhooks/",
        r"discord(?:app)?\.com/api/webhooks/",
        r"\d{15,22}/[\w-]{60,}+",
    ),
    _token("telegram-token", "00000000:aa", r"(?:bot)?(?=\d)", r"\d{8,10}:AA[\w-]{32,33}"),
    _token("stripe-key", "k_live_|whsec_", "[sr]k_live_|whsec_", _B62 + "{20,}+"),
    _plain_token("model-api-key", "sk-", "sk-", r"[\w-]{32,}+")._replace(accept=_is_key),
    _plain_token("groq-or-xai-key", "gsk_|xai-", "gsk_|xai-", _B62 + "{48,}+"),
    _plain_token("hugging-face-token", "hf_", "hf_", _B62 + r"{34}\b"),
    _plain_token("npm-token", "npm_", "npm_", _B62 + r"{36}\b"),
    _token("pypi-token", "pypi-age", "pypi-AgE", r"[\w-]{50,}+"),
    _token("docker-token", "dckr_pat_", "dckr_pat_", r"[\w-]{27,}+"),
    _token("sendgrid-key", "sg.", r"SG\.", r"[\w-]{22}\.[\w-]{43}"),
    _token("digitalocean-token", "_v0_", "do[opr]_v1_", "[a-f0-9]{64}"),
    _token("shopify-token", "shpat_|shpss_|shpca_", "shp(?:at|ss|ca)_", "[a-fA-F0-9]{32}"),
    _plain_token("vault-token", "hvs.|hvb.", r"hv[sb]\.", r"[\w-]{24,}+"),
    _plain_token("json-web-token", ".eyj", "eyJ", r"[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{20,}+"),
    Rule(
        "url-password",
        "credential",
        "high",
        ("@", "://"),
        r"://[^\s:/@]{0,64}+:([^\s/@]{7,128}+)@(?!localhost\b|127\.0\.0\.1\b)",
        _is_password,
    ),
    Rule(
        "bearer-token",
        "credential",
        "high",
        ("bearer",),
        r"(?i)\bbearer[ \t]{1,8}([\w.~+/-]{20,}+)",
        _is_key,
    ),
    Rule(
        "basic-login",
        "credential",
        "high",
        ("authorization", "basic"),
        rf"(?i)authorization{_IS}basic ([a-z0-9+/]{{12,400}}+)",
        _is_basic_login,
    ),
    Rule(
        "labelled-key",
        "credential",
        "high",
        ("key|secret|token|密钥|令牌|秘钥",),
        r"(?i)(?:(?:api|access|account|secret|private|signing|encryption|auth|app|master)[ _-]?key"
        r"(?:_base)?|secret|(?<!page.)(?<!page)(?<!next.)(?<!next)token|[密秘]钥"
        rf"|令牌){_IS}([\w+/=.-]{{20,}}+)",
        _is_key,
    ),
    Rule(
        "labelled-password",
        "credential",
        "high",
        ("passw|passphrase|_pass|pwd|密码|口令",),
        r"(?i)(?:pass(?:word|wd|phrase)|_pass|pwd|密码"
        rf"|口令)(?: (?:for|of|to) [\w .@-]{{1,40}}?)?{_IS}{_PASSWORD}",
        _is_password,
    ),
)
