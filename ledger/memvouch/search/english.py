"""What search knows of English, beyond what the stemmer does."""

# fmt: off
STOP_WORDS = frozenset({
    "a", "about", "am", "an", "and", "any", "are", "as", "at", "be", "been", "being", "but", "by",
    "can", "could", "d", "did", "do", "does", "for", "from", "had", "has", "have", "he", "her",
    "hers", "him", "his", "how", "i", "if", "in", "into", "is", "it", "its", "ll", "m", "me",
    "might", "my", "of", "on", "or", "our", "re", "s", "shall", "she", "should", "so", "t", "than",
    "that", "the", "their", "them", "then", "there", "these", "they", "this", "those", "to", "us",
    "ve", "was", "we", "were", "what", "when", "where", "which", "who", "whom", "whose", "why",
    "will", "with", "would", "you", "your",
})
# A note that opens with one of these and a colon is not somebody speaking.
HEADINGS = frozenset({
    "bug", "caution", "context", "convention", "decision", "done", "error", "example", "fact",
    "fix", "fixme", "goal", "gotcha", "idea", "important", "issue", "lesson", "nb", "next", "note",
    "pitfall", "plan", "preference", "problem", "reason", "reminder", "result", "rule", "solution",
    "status", "step", "summary", "task", "tip", "todo", "update", "warning", "workaround",
})
# fmt: on

# Forms that no suffix rule finds. Those that are also common words of their own are left out.
_IRREGULAR = """
    become became; begin began begun; break broke broken; bring brought; build built; buy bought;
    catch caught; child children; choose chose chosen; come came; deal dealt; dig dug;
    draw drew drawn; drink drank drunk; drive drove driven; eat ate eaten; fall fell fallen;
    feed fed; feel felt; fight fought; find found; fly flew flown; foot feet;
    forbid forbade forbidden; forget forgot forgotten; freeze froze frozen; get got gotten;
    give gave given; go went gone goes; grow grew grown; hang hung; hear heard; hide hid hidden;
    hold held; index indices; keep kept; know knew known; lead led; learn learnt; lend lent;
    lose lost; make made; man men; mean meant; meet met; mouse mice;
    overwrite overwrote overwritten; pay paid; person people; rebuild rebuilt;
    rewrite rewrote rewritten; ride rode ridden; run ran; say said; see saw seen; seek sought;
    sell sold; send sent; shake shook shaken; show shown; sing sang sung; sit sat; sleep slept;
    speak spoke spoken; spend spent; stand stood; steal stole stolen; stick stuck; swim swam swum;
    take took taken; teach taught; tell told; think thought; throw threw thrown; tooth teeth;
    understand understood; wake woke woken; wear wore worn; win won; woman women;
    write wrote written
"""
BASE_FORMS = {
    form: base for base, *forms in map(str.split, _IRREGULAR.split(";")) for form in forms
}

ASKS_WHEN = r"\b(?:when|how long|(?:what|which) (?:year|month|week|day|date|time))\b"
SAYS_WHEN = (
    r"\b(?:yesterday|today|tonight|tomorrow|ago|last|next|recently|since|weekends?|weeks?|months?"
    r"|years?|(?:mon|tues|wednes|thurs|fri|satur|sun)days?)\b"
)
