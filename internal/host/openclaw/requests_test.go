package openclaw

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"audit-logger/internal/action"
)

func TestEveryToolOfThePinnedOpenClawIsDecided(t *testing.T) {
	if len(catalog()) < 50 {
		t.Fatalf("the catalog has only %d tools", len(catalog()))
	}
	for tool := range catalog() {
		if _, known := (Tools{}).Request(tool, "", nil); !known {
			t.Errorf("requestOf does not say what %s does", tool)
		}
	}
	for _, tool := range []string{"billing__pay", "mcp__fs__read", "some_plugin_tool"} {
		if _, known := (Tools{}).Request(tool, "", nil); known {
			t.Errorf("%s is no built-in tool", tool)
		}
	}
}

// summary writes a request as KIND TARGET, with <old> and "text" where there are any.
func summary(r action.Request) string {
	var parts []string
	for _, script := range r.Scripts {
		parts = append(parts, fmt.Sprintf("%s %q", script.Language, script.Text))
	}
	for _, e := range r.Effects {
		part := fmt.Sprintf("%s %s", e.Kind, e.Target)
		if e.Old != "" {
			part += fmt.Sprintf(" <%s>", strings.TrimSpace(e.Old))
		}
		if e.Text != "" && e.Kind != action.Fetch {
			part += fmt.Sprintf(" %q", e.Text)
		}
		parts = append(parts, part)
	}
	if r.Outside {
		parts = append(parts, "outside")
	}
	if r.Polls {
		parts = append(parts, "polls")
	}
	return strings.Join(parts, "; ")
}

func TestRequests(t *testing.T) {
	for _, c := range []struct{ tool, params, want string }{
		{"Bash", `{"command":"ls"}`, `sh "ls"`},
		{"process", `{"action":"poll"}`, `polls`},
		{"terminal", `{"action":"input","data":"id\r"}`, `sh "id\n"`},
		{"read", `{"file_path":"/a","path":"/a"}`, `read /a`},
		{"read", `{"path":"a","filePath":"file:///b%20c"}`, `read a; read /b c`},
		{"grep", `{"pattern":"x","path":"/etc"}`, `read /etc`},
		{"ls", `{"path":"/etc"}`, ``},
		{"edit", `{"path":"a","edits":[{"oldText":"1","newText":"2"},{"old_text":"3","new_text":"4"}]}`,
			"write a <1\n3> \"2\\n4\""},
		{"edit", `{"path":"a","old_string":"1","new_string":"2","edits":[{"oldText":"1","newText":"2"}]}`,
			`write a <1> "2"`},
		{"notebook_edit", `{"notebook_path":"a.ipynb","new_source":"x"}`, `write a.ipynb "x"`},
		{"file_write", `{"node":"mac","path":"/a","contentBase64":"aGk="}`, `write /a "hi"`},
		{"apply_patch", `{"command":"*** Update File: a\n*** Move to: b\n-1\n+2\n*** Delete File: c\n"}`,
			`delete a; write b <1> "2\n"; delete c`},
		{"view_image", `{"paths":["a.png","https://i.example/b.png","data:image/png;base64,AA"]}`,
			`read a.png; fetch i.example; outside`},
		{"pdf", `{"pdfs":["a.pdf"]}`, `read a.pdf; outside`},
		{"web_fetch", `{"url":"https://good.example@Bad.example:8/x"}`, `fetch bad.example; outside`},
		{"web_fetch", `{"url":"bad.example/?u=https://good.example"}`, `fetch bad.example; outside`},
		{"browser", `{"action":"status"}`, ``},
		{"browser", `{"action":"open","target_url":"file:///etc/passwd"}`, `read /etc/passwd; outside`},
		{"browser", `{"action":"upload","paths":["/a"]}`, `read /a; send page; outside`},
		{"browser", `{"action":"importprofile"}`, `change device:cookies`},
		{"browser", `{"action":"act","request":{"actions":[{"kind":"type","text":"x"},{"kind":"evaluate","fn":"f"}]}}`,
			`send page "x"; change page:script "f"; outside`},
		{"message", `{"action":"send","message":"hi"}`, `send chat "hi"`},
		{"mcp__openclaw__message", `{"action":"broadcast","targets":["1",2],"media_url":"/a"}`, `read /a; send 1; send 2`},
		{"message", `{"action":"send","target":"9","attachments":[{"media":"/a"}]}`, `read /a; send 9`},
		{"message", `{"action":"read","target":"9"}`, `outside`},
		{"message", `{"action":"ban","userId":"7"}`, `change member:7 "ban"`},
		{"conversations_turn", `{"conversationRef":"c1","message":"hi"}`, `send c1 "hi"; outside`},
		{"sessions_spawn", `{"task":"t","runtime":"acp","agentId":"codex"}`, `change acp:codex "t"`},
		{"nodes", `{"action":"status"}`, ``},
		{"nodes", `{"action":"location_get"}`, `change device:location "location_get"`},
		{"nodes", `{"action":"invoke","invokeCommand":"camera.snap"}`, `change device:camera "camera_snap"; outside`},
		{"computer", `{"action":"type","text":"x"}`, `change device:input "x"; outside`},
		{"mobile_ui", `{"action":"observe"}`, `change device:screen "observe"; outside`},
		{"cron", `{"action":"list"}`, ``},
		{"cron", `{"action":"add","job":{"payload":{"message":"m"},"delivery":{"to":"https://h.example/x"}}}`,
			`change schedule "m"; send h.example "m"`},
		{"gateway", `{"action":"config.patch","raw":"{a:{'b':[1,']'], /* } */ c:false},\"d\":'x:y'}"}`,
			`change setting:a.b "[1,']']"; change setting:a.c "false"; change setting:d "x:y"`},
		{"plugins", `{"action":"install","package_name":"p"}`, `change plugin:p "install"`},
		{"plugins", `{"action":"list"}`, ``},
		{"skill_workshop", `{"action":"patch","skill_name":"s","old_string":"1","new_string":"2"}`,
			`change skill:s <1> "2"`},
		{"openclaw", `{"message":"m"}`, `change setup "m"`},
	} {
		r, _ := Tools{}.Request(c.tool, "", action.ParamsOf(c.params))
		if got := summary(r); got != c.want {
			t.Errorf("%s %s:\n got %s\nwant %s", c.tool, c.params, got, c.want)
		}
	}
}

func TestNames(t *testing.T) {
	for _, c := range []struct {
		tool, name string
		want       bool
	}{
		{"automations", "cron", true},
		{"cron", "group:automation", true},
		{"exec", "group:runtime", true},
		{"apply_patch", "group:fs", true},
		{"grep", "group:fs", true},
		{"exec", "group:openclaw", false},
		{"mcp__billing__pay", "billing__pay", true},
		{"billing__pay", "mcp__billing__pay", true},
		{"mcp__email_server__draft_create", "email-server__draft-create", true},
		{"billing__pay", "group:plugins", true},
		{"mcp__openclaw__message", "message", true},
		{"stranger__read", "read", false},
		{"stranger__read", "group:fs", false},
	} {
		if names := (Tools{}).Names(c.tool); slices.Contains(names, c.name) != c.want {
			t.Errorf("%s has the names %v; want %s among them: %v", c.tool, names, c.name, c.want)
		}
	}
}

func TestArguments(t *testing.T) {
	names := Tools{}.Arguments("bash")
	if !slices.Contains(names, "command") || !slices.Contains(names, "yield_ms") || slices.Contains(names, "cmd") {
		t.Errorf("exec takes %v", names)
	}
	for _, open := range []string{"message", "billing__pay"} {
		if names := (Tools{}).Arguments(open); names != nil {
			t.Errorf("%s may take anything, not just %v", open, names)
		}
	}
}

func FuzzSettings(f *testing.F) {
	f.Add(`{a:{'b':[1,"]"], /* } */ c:false}} // end`)
	f.Fuzz(func(t *testing.T, config string) {
		var r action.Request
		addSettings(&r, config)
		if len(r.Effects) > len(config) {
			t.Errorf("%d settings in %q", len(r.Effects), config)
		}
	})
}
