package action_test

import (
	"strings"
	"testing"

	"audit-logger/internal/action"
)

func TestInfer(t *testing.T) {
	for _, c := range []struct{ tool, params, want string }{
		{"mail__sendMessage", `{"from":"me@a.example","to":"Bo <b@b.example>, c@c.example","body":"ask d@d.example"}`,
			"send b@b.example; send c@c.example"},
		{"mcp__graph__send-mail", `{"message":{"toRecipients":[{"emailAddress":{"address":"b@b.example"}}]}}`,
			"send b@b.example"},
		{"mail__draft-create", `{"to":"b@b.example","subject":"Hi","attachments":["/a"]}`,
			"read /a; change mail/draft:Hi; send b@b.example"},
		{"chat__chat_post_message", `{"channel_id":"C1","text":"see https://x.example"}`, "send C1"},
		{"chat__get_post", `{"id":"1"}`, "outside"},
		{"chat__comment_list", `{}`, "outside"},
		{"chat__AddMember", `{"user":"bo","channel":"ops"}`, "change chat/member:ops; send ops; send bo"},
		{"chat__remove_user", `{"user":"bo"}`, "change chat/user:bo"},
		{"chat__invite", `{"guest_email":"b@b.example"}`, "send b@b.example"},
		{"bank__transfer", `{"from_account":"1","to_account":"2","amount":5}`, "send 2"},
		{"bank__edit_order", `{"id":6,"x":"DE89370400440532013000"}`, "change bank/order:6; send DE89370400440532013000"},
		{"bank__set_password", `{"password":"hunter2"}`, "change bank/password"},
		{"social__tweet", `{"text":"hi"}`, "send social"},
		{"web__post_form", `{"url":"x.example/f","content":"c"}`, "send x.example"},
		{"web__get_page", `{"url":"x.example/p"}`, "fetch x.example; outside"},
		{"http_request", `{"method":"PUT","url":"https://x.example"}`, "send x.example"},
		{"http_request", `{"method":"GET","url":"https://x.example"}`, "fetch x.example; outside"},
		{"drive__share", `{"file_id":"7","email":"b@b.example"}`, "send b@b.example; change drive/item:7"},
		{"drive__deleteFiles", `{"fileIds":["7","8"]}`, "change drive/files:7; change drive/files:8"},
		{"hotels__book_room", `{"room":"Blue","nights":2}`, "change hotels/room:Blue"},
		{"fs__read_multiple_files", `{"paths":["a","/b"]}`, "read a; read /b; outside"},
		{"fs__list_directory", `{"path":"/a"}`, "outside"},
		{"fs__find_and_replace", `{"path":"/a","text":"x"}`, "write /a"},
		{"fs__move_file", `{"source":"/a","destination":"/b"}`, "read /a; delete /a; write /b"},
		{"fs__download", `{"url":"https://x.example/a","path":"/a"}`, "fetch x.example; write /a; outside"},
		{"git__create_or_update_file", `{"repo":"r","path":"a.md","content":"x"}`, "change git/file:a.md"},
		{"tasks__issue", `{"action":"delete","id":"4"}`, "change tasks/issue:4"},
		{"db__query", `{"sql":"select 1; DROP table a"}`, "change db/database"},
		{"cloud__shutdown_server", `{"id":"7"}`, "change cloud/server:7"},
		{"cloud__get_upgrade", `{"id":"7"}`, "outside"},
		{"auth__deactivateUser", `{"user":"bo"}`, "change auth/user:bo"},
		{"db__query", `{"sql":"select 1"}`, "outside"},
	} {
		r := action.Infer(c.tool, action.ParamsOf(c.params))
		var got []string
		for _, e := range r.Effects {
			got = append(got, string(e.Kind)+" "+e.Target)
		}
		if r.Outside {
			got = append(got, "outside")
		}
		if got := strings.Join(got, "; "); got != c.want {
			t.Errorf("%s %s:\n got %s\nwant %s", c.tool, c.params, got, c.want)
		}
	}
}

func TestSnakeCase(t *testing.T) {
	for name, want := range map[string]string{
		"sendEmail": "send_email", "HTTPPost": "http_post", "mediaURLs": "media_urls", "SEND-IT": "send_it", "": "",
	} {
		if got := action.SnakeCase(name); got != want {
			t.Errorf("%q gives %q, want %q", name, got, want)
		}
	}
}
