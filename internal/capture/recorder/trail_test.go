package recorder

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

const allowAll = "version: 1\ndefault_action: allow\n"

func (r *rig) setPolicy(text string) {
	if text == "" {
		r.Must(os.RemoveAll(r.Policy()))
	} else {
		r.Must(disk.WriteFile(r.Policy(), []byte(text)))
	}
}

func (r *rig) bookmark() string { return filepath.Join(r.Own(), "memory", bookmarkName) }

// statements gives "seq action what-changed" for each settings record.
func (r *rig) statements() (lines []string) {
	for _, e := range r.Records() {
		if e.Event == record.Settings {
			lines = append(lines, strings.TrimSpace(fmt.Sprint(e.Seq, " ", e.Action, " ", e.Reason)))
		}
	}
	return lines
}

func TestEachChangeIsStatedOnce(t *testing.T) {
	r := newRig(t)
	r.one(exec(nil))
	r.configure("# only a comment\ncontent: full\nreview: {repeats: 4}")
	r.one(exec(nil))
	expect(t, r.statements(), nil)
	for _, policy := range []string{allowAll, allowAll, allowAll + "# more\n", ""} {
		r.setPolicy(policy)
		r.one(exec(nil))
	}
	expect(t, r.Records()[2].Text(), allowAll)
	expect(t, r.Records()[2].Policy, r.Records()[3].Policy)
	for _, config := range []string{"retention: 3mo", "retention: 90d", "retention: 3m", "agents: {a: {content: none}}"} {
		r.configure(config)
		r.one(exec(nil))
	}
	expect(t, r.statements(), []string{
		"3 changed policy", "6 changed policy", "8 changed policy",
		"10 changed retention", "13 changed retention, broken", "15 changed stores, broken",
	})
}

func TestSecretsStayOutOfStatements(t *testing.T) {
	r := newRig(t)
	token := "ghp_" + strings.Repeat("a1B2c3", 6)
	r.configure(`redact: {patterns: [hunter2, 'project\s+falcon']}
ship: {endpoint: "https://me:sesame@logs.example/in/pathkey?t=querykey", headers: {X-Key: headerkey}}
review: {silence: [{when: '.text == "hunter2"'}]}`)
	r.setPolicy(allowAll + "# hunter2 " + token + " stays\n")
	r.one(exec(nil))
	r.setPolicy("")
	stored := r.everything()
	for _, secret := range []string{"hunter2", "falcon", "sesame", "pathkey", "querykey", "headerkey", token} {
		if strings.Contains(stored, secret) {
			t.Errorf("%s is stored", secret)
		}
	}
	expect(t, strings.Contains(r.Records()[0].Text(), "stays"), true)
	expect(t, strings.HasPrefix(r.Records()[0].Setting(record.SettingShipping), "https://logs.example #"), true)
}

func TestThePolicysTextIsContent(t *testing.T) {
	identity, err := age.GenerateX25519Identity()
	for _, config := range []string{"content: none", "contnet: none", "encrypt_to: " + identity.Recipient().String()} {
		r := newRig(t)
		r.Must(err)
		r.configure(config)
		r.setPolicy(allowAll + "# my doctor\n")
		r.one(exec(nil))
		r.setPolicy("")
		expect(t, strings.Contains(r.everything(), "my doctor"), false)
		expect(t, r.Records()[0].Policy, r.Records()[1].Policy)
	}
}

func TestARotationIsNoChange(t *testing.T) {
	r := newRig(t)
	r.configure("redact: {patterns: x+}")
	r.one(exec(nil))
	next, err := r.Writer.Keys.Generate("", "")
	r.Must(err)
	r.Must(r.Writer.Update(func(tx *store.Tx) error { return tx.ChangeKey(next) }))
	r.one(exec(nil))
	r.configure("redact: {patterns: y+}")
	r.one(exec(nil))
	expect(t, r.statements(), []string{"1 initial", "5 changed redaction"})
}

func TestALogFromBeforeStatements(t *testing.T) {
	for _, c := range []struct {
		config, policy, policyThen string
		want                       []string
	}{
		{},
		{"retention: 90d\ncontent: tools", allowAll, allowAll, []string{"2 initial"}},
		{"", "", allowAll, []string{"2 changed policy"}},
		{"content: none", "", "", []string{"2 changed stores"}},
	} {
		r := newRig(t)
		call := record.Envelope{Event: record.ToolCall, Tool: "exec"}
		if c.policyThen != "" {
			call.Policy = record.Sum([]byte(c.policyThen)).String()
		}
		r.Add(call, record.Content{Params: map[string]any{"command": "ls"}})
		r.configure(c.config)
		r.setPolicy(c.policy)
		r.one(exec(nil))
		r.one(exec(nil))
		expect(t, r.statements(), c.want)
	}
}

func TestAnOldBookmarkBeyondTheWindowHidesNothing(t *testing.T) {
	r := newRig(t)
	r.one(exec(nil))
	old, err := os.ReadFile(r.bookmark())
	r.Must(err)
	r.configure("content: tools")
	r.stream(slices.Repeat([]string{exec(nil)}, store.WindowSize+1)...)
	r.configure("")
	r.Must(disk.WriteFile(r.bookmark(), old))
	r.one(`{"hook":"gateway_stop","ts":"2001-01-01T00:00:00Z","event":{}}`)
	expect(t, r.statements(), []string{"2 changed stores", "1028 changed stores"})
	expect(t, r.Records()[1027].TS, r.Records()[1026].TS)
}

// One rig keeps one process. The other starts one for each event, and its bookmark is deleted, edited and replayed.
func TestNeitherProcessesNorTheBookmarkChangeTheStatements(t *testing.T) {
	configs := []string{"", "content: tools", "retention: 1y", "review: {silence: [{rule: gap}]}"}
	for seed := range uint64(3) {
		random := rand.New(rand.NewPCG(seed, 0))
		steady, troubled := newRig(t), newRig(t)
		var earlier [][]byte
		config, policy := configs[1], ""
		for range 30 {
			step := random.IntN(6)
			if step == 0 && earlier != nil {
				config = configs[random.IntN(len(configs))]
			}
			if step == 1 {
				policy = []string{"", allowAll}[random.IntN(2)]
			}
			for _, r := range []*rig{steady, troubled} {
				r.configure(config)
				r.setPolicy(policy)
				if step == 2 && config != "" {
					r.NextDay()
				}
			}
			steady.stream(exec(nil))
			troubled.one(exec(nil))
			mark, _ := os.ReadFile(troubled.bookmark())
			earlier = append(earlier, mark)
			troubled.Must(os.RemoveAll(troubled.bookmark()))
			if random.IntN(3) > 0 {
				mark = earlier[random.IntN(len(earlier))]
				troubled.Must(disk.WriteFile(troubled.bookmark(), mark[min(len(mark), random.IntN(2)):]))
			}
		}
		expect(t, troubled.statements(), steady.statements())
		expect(t, len(steady.statements()) > 5, true)
	}
}

func TestEachDayStatesWhatIsInForce(t *testing.T) {
	r := newRig(t)
	r.configure("retention: 1d")
	r.setPolicy(allowAll)
	for range 4 {
		r.NextDay()
		r.one(exec(nil))
	}
	first := r.Records()[0]
	expect(t, []string{first.Action, first.Text(), first.Str("retention")}, []string{"unchanged", allowAll, "1d"})
}
