package verify_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/managetest"
)

// gatewayKey adds a key to a log's folder, and returns its fingerprint.
func gatewayKey(l *managetest.Log, name string) string {
	key, err := l.Writer.Keys.Generate(name, "ops")
	l.Must(err)
	return key.Fingerprint
}

// underBundle verifies a log under a bundle of keys from its folder.
func underBundle(l *managetest.Log, listed []string, revoked ...string) *verify.Report {
	var files []string
	for _, fingerprint := range listed {
		files = append(files, l.Writer.Keys.PublicPath(fingerprint))
	}
	bundle, err := keys.NewBundle(files, revoked, 1, time.Now(), time.Hour)
	l.Must(err)
	signer := stranger()
	file, err := bundle.Sign(signer)
	l.Must(err)
	return l.Verify(verify.Options{Bundle: file, Keys: []keys.Public{{Key: signer.Public()}}})
}

func TestRevocationFollowsTheRecord(t *testing.T) {
	l := managetest.New(t)
	first := gatewayKey(l, "north")
	l.Exec("one")
	l.Must(l.Rotate()) // record 2
	for range 3 {
		l.NextDay()
		l.Exec("later")
	}
	second := l.Verify(verify.Options{}).Keys[1].Fingerprint
	listed := []string{first}
	expectProblems(t, underBundle(l, listed, first+":3"))
	expectProblems(t, underBundle(l, listed, first+":9", first+":2"), "revoked 2")
	expectProblems(t, underBundle(l, listed, second+":5"), "revoked 5")

	// Once the rotation is pruned, only its copy leads from the listed key to the log.
	l.Check(l.Prune(1))
	r := underBundle(l, listed, first+":3")
	expectProblems(t, r)
	if r.Pruned < 2 || r.Bundle.Gateway != "north" || r.Bundle.Owner != "ops" {
		t.Errorf("pruned %d, %+v", r.Pruned, r.Bundle)
	}
	expectProblems(t, underBundle(l, listed, first+":2"), fmt.Sprint("key ", r.FirstSeq))
}

func TestOnlyItsOwnGatewayContinuesALog(t *testing.T) {
	for name, want := range map[string][]string{"north": nil, "south": {"key 2"}} {
		l := managetest.New(t)
		lost := gatewayKey(l, "north")
		l.Exec("one")
		l.Must(os.Remove(l.Writer.Keys.PrivatePath(lost)))
		l.Restart()
		l.Exec("three")
		next := l.Verify(verify.Options{}).Keys[1].Public
		next.Name, next.Owner = name, "ops"
		l.Must(os.WriteFile(l.Writer.Keys.PublicPath(next.Fingerprint()), next.Encode(), 0o600))
		expectProblems(t, underBundle(l, []string{lost, next.Fingerprint()}), want...)
	}
}
