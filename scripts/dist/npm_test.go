package main

import (
	"strings"
	"testing"
)

func TestPackagesHaveNodesNamesAndSemanticVersions(t *testing.T) {
	for _, c := range []struct{ version, system, arch, want string }{
		{"v1.2.0", "linux", "amd64", "audit-logger-linux-x64-1.2.0.tgz"},
		{"v1.2.0-3-g0123abc-dirty", "darwin", "arm64", "audit-logger-darwin-arm64-1.2.0-3-g0123abc-dirty.tgz"},
		{"0123456", "windows", "amd64", "audit-logger-win32-x64-0.0.0-dev-0123456.tgz"},
		{"2027.01.02", "linux", "arm64", "audit-logger-linux-arm64-0.0.0-dev-2027-01-02.tgz"},
	} {
		name, _, err := npmPackage(c.version, c.system, c.arch, member{name: "audit-logger"}, member{name: "notices"})
		if err != nil || name != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.version, name, err, c.want)
		}
	}
}

func TestLicencesAreThoseOfTheLibrariesInTheBinary(t *testing.T) {
	notices, err := licences("windows", "arm64")
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]int{"==== github.com/itchyny/gojq ": 1, "==== golang.org/x/sys ": 1, "go-cmp": 0} {
		if got := strings.Count(string(notices.data), text); got != want {
			t.Errorf("%q stands %d times, want %d", text, got, want)
		}
	}
}
