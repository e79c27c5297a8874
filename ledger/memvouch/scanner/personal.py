"""Personal data that has a recognisable form. Names and street addresses have none."""

from memvouch.scanner.rules import Rule

# fmt: off
_ROLES = frozenset({
    "git", "noreply", "no-reply", "support", "security", "info", "admin", "root", "team", "help",
    "hello", "contact", "sales", "ops", "oncall", "alerts", "billing", "user", "you", "deploy",
})
_RESERVED = (
    ".example.com", ".example.org", ".example.net", ".example", ".test", ".invalid", ".local",
    ".localhost", ".internal", ".noreply.github.com", ".gserviceaccount.com", ".service", ".png",
    ".jpg", ".svg", ".webp",
)
# fmt: on


def _is_a_persons(address: str) -> bool:
    name, _, domain = address.lower().partition("@")
    is_login = name.startswith("://")
    return not is_login and name not in _ROLES and not f".{domain}".endswith(_RESERVED)


def _is_card(number: str) -> bool:
    """Luhn's check. The numbers that payment services publish for tests have few digits in use."""
    digits = [int(c) for c in reversed(number) if c.isdigit()]
    total = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return total % 10 == 0 and len(set(digits)) > 3


def _is_iban(number: str) -> bool:
    compact = number.replace(" ", "")
    return int("".join(str(int(c, 36)) for c in compact[4:] + compact[:4])) % 97 == 1


def _is_resident_id(number: str) -> bool:
    """ISO 7064 MOD 11-2, in which X stands for ten."""
    digits = [10 if c in "xX" else int(c) for c in reversed(number)]
    return sum(digit << place for place, digit in enumerate(digits)) % 11 == 1


_ALONE = r"(?<![\w.+/=-])"
_END = r"(?![\w-]|\.\d)"

RULES = (
    Rule(
        "email-address",
        "personal_data",
        "low",
        ("@",),
        r"://[^\s/@]{1,200}+@"  # takes a URL's login, which would pass for an address
        r"|(?<![\w.+%/-])[\w.+%-]{1,64}+@(?:[A-Za-z0-9-]{1,63}+\.){1,6}[A-Za-z]{2,24}\b(?!:\S)",
        _is_a_persons,
    ),
    Rule(
        "phone-number",
        "personal_data",
        "medium",
        ("+0|000-0000|000.0000",),
        _ALONE
        + r"(?:\+[1-9](?:[ ()-]{0,2}\d){9,14}|(?:\([2-9]\d\d\) ?|[2-9]\d\d[-.])[2-9]\d\d[-.]\d{4})"
        + _END,
    ),
    Rule(
        "chinese-mobile-number",
        "personal_data",
        "medium",
        ("00000000000|000 0000 0000|000-0000-0000",),
        _ALONE + r"1[3-9]\d[ -]?\d{4}[ -]?\d{4}" + _END,
    ),
    Rule(
        "social-security-number",
        "personal_data",
        "high",
        ("000-00-0000",),
        _ALONE + r"(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}" + _END,
    ),
    Rule(
        "chinese-resident-id",
        "personal_data",
        "high",
        ("0" * 17,),
        _ALONE + r"[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dXx]" + _END,
        _is_resident_id,
    ),
    Rule(
        "payment-card",
        "personal_data",
        "high",
        ("0" * 15 + "|0000 0000|0000-0000",),
        _ALONE
        + r"(?:(?:4\d|5[1-5]|6[025])\d\d(?:[ -]?\d{4}){3}|3[47]\d\d[ -]?\d{6}[ -]?\d{5})"
        + _END,
        _is_card,
    ),
    Rule(
        "iban",
        "personal_data",
        "high",
        ("00000000|0000 0000",),
        _ALONE + r"[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){3,7}(?: ?\d{1,3})?" + _END,
        _is_iban,
    ),
    Rule(
        "passport-number",
        "personal_data",
        "high",
        ("passport|护照", "000000"),
        r"(?:[Pp]assport (?:number|no\.?)|护照号码?)[ :是为]{0,3}(?:is )?([A-Z]{0,2}\d{6,9})\b",
    ),
)
