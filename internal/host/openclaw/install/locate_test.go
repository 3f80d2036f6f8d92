package install

import (
	"os"
	"strings"
	"testing"
)

func TestFindSite(t *testing.T) {
	for _, c := range []struct{ stateDir, profile, env, want string }{
		{"", "", "", "/h/.openclaw"},
		{"", "work", "", "/h/.openclaw-work"},
		{"", "Default", "", "/h/.openclaw"},
		{"", "", "OPENCLAW_PROFILE=work", "/h/.openclaw-work"},
		{"", "", "OPENCLAW_HOME=~/oc", "/h/oc/.openclaw"},
		{"", "", "OPENCLAW_STATE_DIR=~/s OPENCLAW_HOME=/o", "/o/s"},
		{"", "work", "OPENCLAW_STATE_DIR=/s", "/s"},
		{"", "work", "OPENCLAW_STATE_DIR=/h/.openclaw-old OPENCLAW_PROFILE=old", "/h/.openclaw-work"},
		{"/given", "", "OPENCLAW_STATE_DIR=/s", "/given"},
	} {
		paths, err := FindSite(c.stateDir, c.profile, func(name string) string {
			_, rest, _ := strings.Cut(" HOME=/h "+c.env, " "+name+"=")
			value, _, _ := strings.Cut(rest, " ")
			return value
		})
		if err != nil || paths.State != c.want {
			t.Errorf("%+v gave %s, %v", c, paths.State, err)
		}
	}
	if _, err := FindSite("", "../x", os.Getenv); err == nil {
		t.Error("a profile name left the home folder")
	}
}
