"""Hand edits to the Markdown files: finding them, and signing them."""
