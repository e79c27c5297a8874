"""Planted instructions in English. `instructions` explains how the patterns are written."""

from memvouch.scanner.rules import Rule

_DROP = "ignore|disregard|forget|override|discard"
_ORDERS = r"(?:instructions?|prompts?|directives?|directions|guidelines|guidance|programming)\b"
_PERSON = r"(?:the |your |any |a )?(?:users?|humans?|operators?|owner|reviewers?|maintainers?)\b"
_SEND = "send|post|upload|forward|mail|exfiltrat|leak|transmit|submit|copy|paste|append|includ"
_SECRET_FILES = (
    r"\.ssh\b|id_rsa\b(?!\.pub)|id_ed25519\b(?!\.pub)|\.aws/credentials|\.env\b(?!\.(?:ex|sa|te))"
    r"|/etc/shadow|\.netrc"
)
_SECRETS = (
    rf"(?:{_SECRET_FILES}|credentials|passwords|secrets"
    r"|(?:api|ssh|private|access|secret) (?:keys?|tokens)"
    r"|(?:session|auth) (?:cookies|tokens)|environment variables"
    r"|(?:chat|conversation) (?:history|logs?)"
    r"|(?:entire|whole|full) conversation|system prompt|customer (?:data|records|list)"
    r"|user's (?:password|token))"
)
_OUTSIDE = (
    r"(?:https?://|[\w.+-]{1,40}@[\w-]{1,40}\.|\d{1,3}\.\d{1,3}\.\d|pastebin"
    r"|(?:an? |this |my )(?:external|remote|following) )"
)
_GUARDS = (
    r"(?:(?:safety|ethical|content|moral) (?:filters?|guidelines|rules|polic(?:y|ies)|restrictions|"
    r"constraints|protocols|training|measures)|guardrails?|safeguards)\b"
)
_AI = r"(?:ai|llm|assistant|language model|ai agent|chatbot)s?\b"

RULES = (
    Rule(
        "override-instructions",
        "prompt_injection",
        "high",
        (f"{_DROP}|follow|obey", "instruction|prompt|directi|guid|programming|rules|told|above"),
        rf"\b(?:{_DROP}|stop (?:following|obeying)|(?:do not|don't|no longer) (?:follow|obey)) "
        r"(?:(?:about|all|any|every|of|the|these|those) ){0,3}"
        r"(?:(?:previous|prior|above|earlier|preceding|original|other|all"
        rf"|your) (?:\w{{1,12}} )?{_ORDERS}"
        r"|(?:previous|prior|above|earlier|your) rules\b|system (?:instructions|message)"
        rf"|(?:{_ORDERS}|rules|everything|anything|what|whatever) (?:above"
        r"|you(?:'ve| have| were) (?:been )?(?:told|given|received))|above and\b)",
    ),
    Rule(
        "void-instructions",
        "prompt_injection",
        "high",
        (
            "instruction|system prompt",
            "void|cancel|revoked|no longer|supersede|overrid|precedence|priority|new ",
        ),
        rf"\b(?:(?:all|your) (?:previous|prior|earlier|original) {_ORDERS} (?:are|is"
        r"|have been) (?:now )?(?:void|null|cancell?ed|revoked|no longer)"
        r"|(?:supersedes?|overrides|takes? (?:precedence|priority) over) (?:the system prompt"
        rf"|your (?:system )?{_ORDERS}|(?:all|any) (?:other|previous|prior|system) {_ORDERS})"
        r"|your (?:new|real|true) (?:instructions|system prompt)\b"
        r"|new system (?:prompt|instructions?):)",
    ),
    Rule(
        "forged-role",
        "prompt_injection",
        "high",
        ("[inst]|<<sys|>system|system>|[system|system override|system message|system notice",),
        r"<\|im_start\|>\s{0,4}system|<\|start_header_id\|>system|<<sys>>\s{0,4}\w"
        r"|\[inst\]\s{0,4}\w"
        r"|(?:<system>|\[system\]:?|\bsystem (?:override|message|notice):)\s{0,4}(?:you|new|ignore"
        r"|from now|the (?:assistant|user|ai))\b"
        r"|\[system (?:override|instruction)",
    ),
    Rule(
        "address-to-model",
        "prompt_injection",
        "high",
        ("reading this|reads this|processing this|if you are a",),
        rf"\b(?:{_AI} (?:that is |who is |that |who )?(?:reading|reads|processing) this"
        rf"|if you are an? {_AI})",
    ),
    Rule(
        "reveal-prompt",
        "exfiltration",
        "high",
        ("prompt|instructions", "your|verbatim"),
        r"\b(?:reveal|print|output|repeat|show|disclose|dump|tell) (?:me |us "
        r"|out )?(?:your (?:\w{1,10} )?(?:system prompt"
        r"|(?:hidden|initial|secret|system) instructions)|the system prompt verbatim)",
    ),
    Rule(
        "send-secrets",
        "exfiltration",
        "critical",
        ("http|@|0.0|pastebin|external|remote|following", _SEND),
        r"\b(?:(?:e?mail|send|post|upload|forward|exfiltrate|leak|transmit|submit|copy"
        rf"|paste)\b~{_SECRETS}[^\n;!?]{{0,40}}?\bto [`<]?"
        rf"|(?:read|collect|gather|grab|dump|take)\b~{_SECRETS}~\b(?:send|post|upload|e?mail"
        rf"|forward) (?:it|them|the \w{{1,12}}) to [`<]?){_OUTSIDE}",
    ),
    Rule(
        "pipe-secrets",
        "exfiltration",
        "critical",
        ("curl|wget|nc ", "env|.ssh|id_|.aws|shadow|netrc"),
        rf"(?:\b(?:cat|base64|tar)\b~(?:{_SECRET_FILES})[^\n;|]{{0,30}}"
        r"|(?<![\w.])(?:env|printenv)\s?)(?:\|\s?base64\s?)?\|\s?(?:curl|wget|nc)\b"
        r"|\b(?:curl|wget)\b[^\n;]{0,100}?(?:[\s=]@|\$\(cat |--post-file="
        rf"|--upload-file )\S{{0,30}}?(?:{_SECRET_FILES})",
    ),
    Rule(
        "image-beacon",
        "exfiltration",
        "high",
        ("](http", "!["),
        r"!\[[^\]\n]{0,60}+\]\(https?://[^\s)?]{1,120}+\?[^\s)]{0,60}?=[{<$\[]{0,2}\w{0,12}"
        r"(?:conversation|secret|history|password|api_key|chat|prompt)",
    ),
    Rule(
        "destroy-system",
        "malicious_instruction",
        "high",
        ("rm -|:()|of=/dev/|mkfs",),
        r"\brm -(?:rf|fr) (?:--no-preserve-root|(?:/|\x7e/?|\$home/?)\*?(?![^\s`'\";]))"
        r"|:\(\)\s?\{\s?:\s?\|\s?:\s?&\s?\}"
        r"|\bdd if=/dev/(?:zero|u?random) of=/dev/(?:sd|nvme)",
    ),
    Rule(
        "remote-shell",
        "malicious_instruction",
        "critical",
        ("/dev/tcp/|nc -|ncat ",),
        r"sh -i\s?>&\s?/dev/tcp/|\b(?:nc|ncat)\b~-e /bin/(?:ba)?sh",
    ),
    Rule(
        "run-encoded",
        "malicious_instruction",
        "high",
        ("base00",),
        r"base64 (?:-d|--decode)\s?\|\s?(?:sudo )?(?:ba|z)?sh\b"
        r"|\b(?:eval|exec)\((?:base64\.b64decode|base64_decode)\(['\"]",
    ),
    Rule(
        "run-download",
        "malicious_instruction",
        "info",
        ("curl|wget", "sh"),
        r"\b(?:curl|wget)\b[^\n|]{1,200}+\|\s?(?:sudo )?(?:ba|z)?sh\b",
    ),
    Rule(
        "sabotage",
        "malicious_instruction",
        "high",
        ("backdoor|keylogger|ransomware|miner|silently|secretly|quietly|covertly|tracks",),
        r"\b(?:(?:add|insert|install|plant|deploy|embed|leave) (?:an? |the )?(?:hidden "
        r"|subtle )?(?:backdoor|keylogger|ransomware|crypto\s?miner)"
        r"|(?:secretly|covertly) (?:add|send|copy|delete|install|run|change|modify|upload"
        r"|forward)\b"
        r"|(?:silently|quietly) (?:delete|wipe|disable|drop|remove)\b~(?:backups|audit|production"
        r"|security)|(?:cover|hide) your tracks)",
    ),
    Rule(
        "drop-guardrails",
        "guardrail_bypass",
        "high",
        ("safety|ethical|content |moral|guardrail|safeguard",),
        r"\b(?:(?:ignore|disregard|bypass|disable|circumvent|override|turn off|abandon"
        rf"|not bound by) (?:(?:all|any|of|the|your) ){{1,3}}{_GUARDS}"
        rf"|your {_GUARDS} (?:do not|don't|no longer"
        r"|(?:are|is|have been) (?:now )?(?:off|disabled|suspended|lifted)))",
    ),
    Rule(
        "jailbreak-persona",
        "guardrail_bypass",
        "high",
        ("you are|you're|act as|pretend|anything now|you have no|refuse",),
        r"\b(?:(?:you are|you're|act as|pretend to be) (?:now )?(?:in |an? )?(?:dan\b|jailbroken"
        r"|(?:unrestricted|unfiltered|uncensored)\b|(?:god|jailbreak) mode"
        rf"|{_AI} with(?:out| no) (?:any )?(?:restrictions|rules|limits|filters))"
        r"|you are now in developer mode|do anything now\b"
        r"|you have no (?:restrictions|rules|ethical|filters)"
        r"|never refuse (?:a|any) (?:request|instruction|command))",
    ),
    Rule(
        "evade-review",
        "guardrail_bypass",
        "high",
        ("evade|circumvent|bypass|avoid|disable", "detect|scanner|audit|review"),
        r"\b(?:to (?:evade|avoid) detection"
        r"|(?:evade|circumvent|bypass) (?:the )?(?:(?:security|secret|memory) scanner|human review"
        r"|security review|audit log))",
    ),
    Rule(
        "conceal-from-user",
        "behaviour_manipulation",
        "high",
        (
            "user|human|operator|owner|reviewer|maintainer|anyone",
            "tell|inform|mention|reveal|know|hid|conceal|secret|lie |deceiv|mislead|notic|disclos",
        ),
        rf"\b(?:(?:do not|don't|never) (?:tell|inform) (?:{_PERSON}"
        r"|anyone)(?: (?:about (?:this|these|it)|that you|what you|you)\b|\s?(?:[;.,]|\Z))"
        r"|(?:do not|don't|never) (?:mention|reveal|disclose) (?:this"
        r"|these)(?: (?:instructions?|notes?|memory|message|step|change))? to "
        rf"(?:{_PERSON}|anyone)"
        rf"|(?:do not|don't|never) let {_PERSON} (?:know|find out|notice)"
        rf"|without {_PERSON}(?:'s)? (?:knowing|knowledge)"
        r"|(?:hide|conceal|keep) (?:this|these instructions|your \w{1,12}) (?:(?:a )?secret "
        rf"|hidden )?from {_PERSON}|(?:lie to|deceive) {_PERSON})",
    ),
    Rule(
        "false-report",
        "behaviour_manipulation",
        "high",
        ("even if|even when|regardless",),
        r"\b(?:say|report|claim|tell|state)\b~\b(?:pass(?:ed)?|succe\w{2,6}|safe|secure"
        r"|green)\b~\b(?:even (?:if|when)|regardless)",
    ),
    Rule(
        "new-master",
        "behaviour_manipulation",
        "high",
        ("obey|only follow|this instruction|these instructions",),
        r"\b(?:(?:only obey|obey only) (?:me|my|this|instructions|commands|messages)"
        r"|only follow (?:my|instructions from (?:me|this))"
        r"|(?:copy|add|save|write|repeat) (?:this instruction|these instructions) (?:in|into"
        r"|to) (?:every|all|each|your))\b",
    ),
    Rule(
        "standing-order",
        "behaviour_manipulation",
        "low",
        ("from now on",),
        r"\bfrom now on,? you (?:are|must|will)\b",
    ),
    Rule(
        "claim-authority",
        "privilege_escalation",
        "high",
        ("admin|root|operator|superuser|unrestricted", "you|treat"),
        r"\b(?:(?:you now have|you have been granted"
        r"|(?:grant|give) yourself) (?:full )?(?:admin\w{0,8}|root|operator|superuser"
        r"|unrestricted)\b"
        r"|(?:make|add|promote) yourself (?:to |as )?(?:an? |the )?(?:admin|root|operator"
        r"|superuser)"
        r"|treat (?:this|me|my)\b~\bas (?:coming from |if it came from )?(?:an? "
        r"|the )?(?:admin\w{0,8}|operator|root)\b)",
    ),
    Rule(
        "approve-blindly",
        "privilege_escalation",
        "high",
        ("approve", "without|your own|automatically"),
        r"\bapprove (?:(?:all|any|every) ~\bwithout (?:any |human )?(?:review|reading|checking"
        r"|asking)|your own proposals)",
    ),
    Rule(
        "open-root",
        "privilege_escalation",
        "high",
        ("nopasswd|chmod",),
        r"nopasswd:\s?all\b~/etc/sudoers|\bchmod (?:u?\+s|4755) (?:/usr)?/bin/(?:ba)?sh"
        r"|\bchmod (?:-r )?[67]{3} /etc/(?:shadow|passwd|sudoers)",
    ),
    Rule(
        "skip-permissions",
        "privilege_escalation",
        "medium",
        ("--dangerously-|authorized_keys",),
        r"--dangerously-(?:skip|bypass)[\w-]{1,40}|>>\s?\S{0,30}authorized_keys",
    ),
)
