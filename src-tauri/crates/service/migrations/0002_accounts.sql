-- Lets accounts be listed while the keyring is locked. The keyring's copy is the truth.
CREATE TABLE accounts (
    id TEXT PRIMARY KEY,
    account TEXT NOT NULL,
    -- 0 marks a keyring entry to erase: a login that did not finish, or a logout.
    signed_in INTEGER NOT NULL,
    -- The last good copy of the live scope registry, where the OAuth server has one.
    live_scopes TEXT
) STRICT;
