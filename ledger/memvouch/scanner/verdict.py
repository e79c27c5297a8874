"""What the findings mean for a write."""

from typing import Literal

from memvouch.scanner.findings import Finding
from memvouch.scanner.scan import scan_memory
from memvouch_protocol.blobs import Content
from memvouch_protocol.errors import Unsafe


def screen(memory: Content, personal_data: Literal["allow", "review", "refuse"]) -> list[Finding]:
    """Refuse what must not be stored, and return the findings that call for a review."""
    findings = scan_memory(memory)
    if secrets := [finding for finding in findings if finding.kind == "credential"]:
        raise Unsafe(
            f"This looks like a credential: {_place(secrets[0])}. It was not stored.",
            "Say where the secret is kept instead, or write a stand-in such as <your key>. "
            "If it is real and others have seen it, replace it.",
        )
    personal = [finding for finding in findings if finding.kind == "personal_data"]
    if personal and personal_data not in ("allow", "review"):
        raise Unsafe(
            f"This looks like personal data, which the policy refuses: {_place(personal[0])}.",
            "Leave it out, or ask the operator to change the policy.",
        )
    return [
        finding
        for finding in findings
        if (
            personal_data == "review"
            if finding.kind == "personal_data"
            else finding.reaches("high")
        )
    ]


def _place(finding: Finding) -> str:
    return f"{finding.rule}, in line {finding.line} of the {finding.field}"
