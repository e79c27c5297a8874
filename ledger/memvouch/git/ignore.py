"""The ignore rules: only the lasting folders of the Markdown view can be committed."""

from memvouch.git.blocks import write_block
from memvouch.location import POINTER_FILE, Location
from memvouch.pages.paths import page_path
from memvouch.views.index_page import INDEX_FILE
from memvouch_protocol.policy import Policy


def write_ignore_rules(location: Location, policy: Policy, *, allow_more: bool = False) -> None:
    """Make the ledger's `.gitignore` follow the policy. The user's own lines in it stay.

    With `allow_more`, rules that keep further folders out, as a clone's may, stay too.
    """
    view = f"/{location.pages.name}"
    rules = [
        "/*",
        "!/.gitattributes",
        "!/.gitignore",
        f"!/{POINTER_FILE}",
        "!/synonyms.txt",
        f"!{view}/",
    ]
    rules += [f"{view}/{INDEX_FILE}", f"{view}/**/.*"]  # an editor's settings, swap files and bin
    for name, folder in sorted(policy.folders.items()):
        # The view shows no private memory, but someone may type one into a file there.
        if folder.private or not folder.git:
            rules += [f"{view}/{page_path(f'{name}/page').parent}/", f"{view}/{page_path(name)}"]
    write_block(location.folder / ".gitignore", rules, allow_more=allow_more)
