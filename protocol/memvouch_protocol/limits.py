"""Every limit of size, nesting and time. `docs/limits.md` explains them to users."""

KIB = 1024
MIB = 1024 * KIB

# Part of the format: changing one changes which logs are valid.
MAX_INTEGER = 2**53 - 1
MAX_ENTRY_BYTES = 65_535
MAX_BLOB_BYTES = 16 * MIB  # JSON escapes can make a text six times as long
MAX_KEY_BYTES = 1024
MAX_NESTING = 32
MAX_GROUP_PARTS = 65_536
MAX_POLICY_FOLDERS = 256
MAX_GRANTEES = 256  # readers of one private space, and likewise writers
SIZE_STEP = 32  # a memory's size is rounded up to this, so that the log does not give its length
EVENT_WINDOW_MS = 10 * 60 * 1000

# What a verifier agrees to read.
MAX_NOTE_BYTES = 64 * KIB
MAX_NOTE_SIGNATURES = 100
MAX_RECEIPT_BYTES = 256 * MIB

# Admission: what a client or a sequencer takes in. These may change freely.
MAX_TEXT_BYTES = 2 * MIB
MAX_TITLE_CHARS = 1000
MAX_LABELS = 256  # tags on one memory, and likewise sources
MAX_LABEL_CHARS = 2048
MAX_METADATA_BYTES = 256 * KIB
MAX_QUERY_CHARS = 128 * KIB
MAX_QUERY_TERMS = 64
MAX_RESULTS = 10_000
MAX_TOOL_RESULTS = 20  # this and the next three bound a reply over MCP
MAX_TOOL_EXCERPT_CHARS = 1200
MAX_TOOL_PAGE_CHARS = 24_000
MAX_TOOL_ROWS = 100
MAX_MARKDOWN_FILE_BYTES = 32 * MIB
MAX_PAGE_SECTIONS = 100_000
MAX_JSON_LINE_CHARS = 16 * MIB
MAX_LABELLED_SET_BYTES = 256 * MIB
MAX_FILE_NAME_BYTES = 120  # in the Markdown view; a longer name is shortened
MAX_SMALL_FILE_BYTES = 1 * MIB  # keys, passphrases, settings
MAX_METADATA_INTEGER_BITS = 1024
MAX_WEIGHT = 100
MAX_REASON_CHARS = 2000
MAX_ASSISTANT_FILE_BYTES = 64 * MIB  # Claude Code keeps history beside its servers
MAX_HOOK_INPUT_BYTES = 16 * MIB
MAX_HOOK_CONTEXT_CHARS = 9500  # the assistants cut a hook's output at about 10,000
MAX_CONTEXT_MATCHES = 20
MAX_CONTEXT_SECTION = 10
MAX_PROFILE_SECTION = 200
MAX_AUDITED_BYTES = 1 * MIB
MAX_TURN_CHARS = 16_000
MAX_PATH_STEPS = 32  # shown of a path through the lineage
EXPOSURE_WINDOW_MS = 60 * 60 * 1000  # stands in for a run, where there is none
PLAN_LIFETIME_MS = 60 * 60 * 1000  # for which --apply is held to the plan that was shown

# Semantic search.
MAX_PASSAGE_CHARS = 800
MAX_PASSAGES = 16  # of one memory
MAX_EMBEDDED_PER_RECALL = 1024  # passages, in each space
MAX_RERANKED = 20

# The server, and its clients.
MAX_REQUEST_BYTES = 64 * MIB
MAX_REQUEST_GROUPS = 4096
MAX_PAGE_BYTES = 256 * MIB  # of the log, in one reply
MAX_REQUESTS_PER_SECOND = 1000  # for each agent, unless `serve --rate` says otherwise
REQUEST_WINDOW_MS = 5 * 60 * 1000

# Search.
MAX_FOREIGN_RESULTS = 32
MAX_GREP_LINES = 20  # of one memory
MAX_GREP_LINE_CHARS = 500
