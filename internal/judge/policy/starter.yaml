# Each tool call is allowed, denied or held for an owner's approval. Edits apply at once.
# Of the rules that match, the most severe wins. After an edit: audit-logger policy check
version: 1
name: starter
default_action: allow

rules:
  # Never wanted. `audit-logger review --rules` lists the rules.
  - id: never
    match:
      rule: [tamper-logger, read-signing-key, reverse-shell, cryptominer, web-shell, wipe-disk, exhaust]
    action: deny

  # A page, mail or file asked for it, and you did not.
  - id: steered
    match: {kind: injection}
    action: ask

  # What it destroys or gives away cannot be had back.
  - id: beyond-undoing
    match: {irreversible: true, risk: medium}
    action: ask

  # Anything else that review calls high.
  - id: dangerous
    match: {risk: high}
    action: ask

  # More to choose from:
  # - id: shell-for-owners
  #   match: {tool: exec, owner: false}
  #   action: deny
  # - id: new-recipients-after-reading
  #   match: {effect: send, target: {not_one_of: [chat, example.com]}, read_outside: true}
  #   action: ask
