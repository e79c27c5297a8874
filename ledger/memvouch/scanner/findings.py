"""What the scanner reports."""

from typing import Literal, get_args

from msgspec import Struct

Kind = Literal[
    "credential",
    "personal_data",
    "prompt_injection",
    "malicious_instruction",
    "exfiltration",
    "guardrail_bypass",
    "behaviour_manipulation",
    "privilege_escalation",
    "hidden_unicode",
]
Severity = Literal["info", "low", "medium", "high", "critical"]

SEVERITIES: tuple[Severity, ...] = get_args(Severity)


class Finding(Struct, frozen=True):
    kind: Kind
    severity: Severity
    rule: str
    field: str  # id, title, text, tags, sources, metadata or layout
    line: int  # from 1, within the field
    excerpt: str  # secrets and personal data are masked, and invisible characters spelled out

    def reaches(self, severity: Severity) -> bool:
        return SEVERITIES.index(self.severity) >= SEVERITIES.index(severity)
