"""Who is acting: keys, passphrases and pins, all kept outside the ledger's folder."""
