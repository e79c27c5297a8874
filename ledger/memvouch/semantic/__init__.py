"""Search by meaning. Nothing here is imported by a recall unless the user has turned it on."""
