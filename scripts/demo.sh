#!/bin/sh
# Feeds events from a real gateway through the binary into a scratch folder, and
# tells one story with them. Each step's exit code is checked, so this is also a test.
set -eu
repo=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
PATH="$repo/bin:$PATH"
export OPENCLAW_STATE_DIR="$scratch"
cd "$scratch"

say() { printf '\n# %s\n' "$1"; }

# show EXIT_CODE ARGUMENTS…
show() {
  want=$1
  shift
  printf '$ audit-logger'
  for word; do
    case $word in *[!a-z0-9-]*) printf " '%s'" "$word" ;; *) printf ' %s' "$word" ;; esac
  done
  echo
  got=0
  audit-logger "$@" || got=$?
  [ "$got" = "$want" ] || { echo "demo: exit $got, expected $want" >&2; exit 1; }
}

sed -f "$repo/scripts/demo.sed" "$repo/testdata/events/openclaw-2026.9.6.jsonl" | audit-logger hook --stream >replies
if grep '"ok":false' replies; then exit 1; fi
echo "Recorded $(grep -c . replies) events from an OpenClaw gateway in a scratch folder. One command was edited in, as text."

say "What did sender 1002 have the agent run, and how did it end?"
show 0 query -e -r 'select(.event == "tool_result" and .tool == "exec" and .sender == "1002" and .params.command) | "\(.result)\t\(.params.command)"'

say "Which tools does it use?"
show 0 stats

say "Does anything deserve a look?"
show 1 review

seq=$(audit-logger query -e 'select(.event == "tool_call" and (.params.command // "" | contains("setup.sh"))) | .seq')
say "Why did it run that?"
show 0 why "$seq"

say "Is the record whole?"
show 0 verify

say "Someone edits the command in the log."
for day in logs/audit*.jsonl; do
  sed 's/setup\.sh | sh"/setup.sh"/' "$day" >edited
  cat edited >"$day"
done
show 1 verify
