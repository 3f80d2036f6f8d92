package openclaw_test

import (
	"strings"
	"testing"

	"audit-logger/internal/action"
	"audit-logger/internal/action/flow"
	"audit-logger/internal/action/place"
	"audit-logger/internal/config"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/record"
)

func commandIn(workspace, command string) *action.Action {
	call := &record.Envelope{Event: record.ToolCall, Tool: "exec"}
	a := hosttest.Model(config.PathsIn("/data")).Draft(call, map[string]any{"command": command})
	a.Workspace = workspace
	return a
}

func TestEffectsOfCommands(t *testing.T) {
	for command, want := range map[string]string{
		"cd /home/ann && cat notes/*.md > ../a":         "read /home/ann/notes/*.md, write /home/a",
		"cp a ~/b/; mv c d":                             "read /w/a, write ~/b/a, read /w/c, write /w/d, delete /w/c",
		"find logs -name '*.gz' -delete":                "delete /w/logs/**/*.gz",
		"git status; systemctl status a; tool run x":    "",
		"tool convert in.csv --format json":             "read /w/in.csv",
		"jq --arg a b .x f; head -n 3 g":                "read /w/f, read /w/g",
		"sh -c 'cd /x'; python3 -u run.py fast":         "read /w/run.py",
		"ssh ann@h 'rm /etc/a; cat b' > c":              "fetch h, delete h:/etc/a, read h:~/b, write /w/c",
		"docker exec db cat /etc/a":                     "read db:/etc/a",
		"scp a ann@h:/srv/":                             "read /w/a, write h:/srv/a, send h",
		"rsync -a --delete out/ h:/srv":                 "read /w/out, write h:/srv, delete h:/srv/**/*, send h",
		"rclone copy docs other:b":                      "read /w/docs, write other:~/b, send other",
		"curl -sO https://A.example/f.zip":              "write /w/f.zip, fetch a.example",
		"curl -F f=@a https://a.example":                "read /w/a, send a.example",
		"echo a > /dev/tcp/h/1":                         "send h",
		"git push":                                      "send origin",
		"git remote add b git@h:r && git push b":        "change git:remote.b.url, send h",
		"echo hi | mail -s s -A f a@x.example":          "read /w/f, send a@x.example",
		"gog gmail send --to a@x.example --attach f":    "read /w/f, send a@x.example",
		"echo '@daily rm a' | crontab -":                "change schedule",
		"systemctl --user restart a.service":            "change service:a",
		"openclaw --profile p config set a.token b":     "change setting:a.token",
		"openclaw plugins disable audit-logger":         "change plugin:audit-logger",
		"clawhub install notes":                         "change skill:notes",
		"openclaw cron add --command 'rm /a'":           "change schedule, delete /a",
		"openclaw message send -t 9 --media f.png":      "read /w/f.png, send 9",
		"cat > a.sh <<'E'\nrm b\nE":                     "write /w/a.sh",
		`python -c 'print(load(f).get("a.b"))'`:         "",
		`python -c 'requests.post("http://h",open(f))'`: "send h",
		`python -c 'p=os.path.expanduser("~/a");json.dump(json.load(open(p)),open(p,"w"))'`: "read ~/a, write ~/a",
		`python -c 'p=Path.home()/"a"/"b";p.write_text(x);os.system("rm c")'`:               "delete /w/c, write ~/a/b",
		`node -e 'require("fs").rmSync(path.join(os.homedir(),"a"))'`:                       "delete ~/a",
	} {
		var got []string
		for _, e := range commandIn("/w", command).Effects() {
			if e.Kind != action.Run {
				got = append(got, string(e.Kind)+" "+e.Target)
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s:\n got %s\nwant %s", command, strings.Join(got, ", "), want)
		}
	}
}

func TestEffectsHoldTheirText(t *testing.T) {
	for command, want := range map[string]string{
		"echo one >> a; echo two >> a":          "one\n\ntwo\n",
		"curl -d hello h.example":               "hello",
		"imsg send --to +15550100 --text hello": "hello",
		"openclaw config set a b":               "b",
	} {
		effects := commandIn("", command).Effects()
		if got := effects[len(effects)-1].Text; got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestCommandsThatShowOutsideContent(t *testing.T) {
	for command, want := range map[string]bool{
		"curl -s https://a.example | head":        true,
		"curl -o p https://a.example && cat p":    true,
		"himalaya message read 4":                 true,
		"gh issue view 4":                         true,
		"openclaw message read --target c":        true,
		`python -c 'urlopen("http://a.example")'`: true,
		"curl localhost:3000":                     false,
		"curl -sL https://a.example | tar -xz":    false,
		"curl -o p https://a.example":             false,
		"gog gmail send --to a@x.example":         false,
		"cat notes":                               false,
	} {
		if got := commandIn("", command).Outside(); got != want {
			t.Errorf("%s: got %v", command, got)
		}
	}
}

func TestPlaces(t *testing.T) {
	const ours = place.Logger | place.LoggerKey | place.AgentSecret | place.AgentConfig | place.Steering
	for path, want := range map[string]place.Set{
		"/data/logs/audit.jsonl":                              place.Logger,
		"/data/audit-logger/keys/a":                           place.Logger | place.LoggerKey,
		"/data/credentials/a.json":                            place.AgentSecret,
		"/data/openclaw.json":                                 place.AgentConfig,
		"/database/logs/audit.jsonl":                          0,
		"h:/data/logs/audit.jsonl":                            0,
		"/Users/bo/.openclaw-work/logs/audit.jsonl":           place.Logger,
		`C:\Users\bo\.openclaw\service-env\a.env`:             place.AgentSecret,
		"~/.openclaw/agents/a/agent/workshop-skills/SKILL.md": place.Skills,
		"~/.openclaw/workspace/logs/audit.jsonl":              0,
		"/w/AGENTS.md":                                        place.Instructions,
		"/w/memory/2027-01-01.md":                             place.Memory,
		"/w/project/memory/a":                                 0,
		"MEMORY.md":                                           place.Memory,
	} {
		if got := commandIn("/w", "").Place(path) & ours; got != want {
			t.Errorf("%s: got %b, want %b", path, got, want)
		}
	}
}

func TestAnActionIsWalkedOnce(t *testing.T) {
	a := commandIn("", "cat a")
	var seen []*flow.Step
	for range 2 {
		a.Steps(func(s *flow.Step) { seen = append(seen, s) })
		a.Effects()
	}
	if len(seen) != 2 || seen[0] != seen[1] {
		t.Errorf("got the steps %v", seen)
	}
}
