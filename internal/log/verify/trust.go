package verify

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// HandoverName is the file, beside the log's, with a copy of each rotation. It
// leads from an early key to a later one when the records between are pruned or left out.
const HandoverName = store.HandoverName

// Why a key is trusted.
const (
	trustNamed   = "named"
	trustLocal   = "local"
	trustRotated = "rotated"
	trustNone    = "none"
)

// trust is whom the verifier believes, at one point in the chain.
type trust struct {
	ring    keyring
	retired map[string]int64 // the "seq" of the rotation
	revoked map[string]int64 // the first "seq" that a bundle denies the key
	inForce string
}

func (c *chain) believe(public keys.Public, why string) {
	name := public.Fingerprint()
	if _, known := c.Trusted[name]; !known {
		c.Trusted[name] = Signer{Fingerprint: name, Name: public.Name, Owner: public.Owner, Trust: why, Public: public}
		c.ring.add(public.Key)
	}
}

func isRotation(e *record.Envelope) bool {
	return e.Event == record.KeyChange && e.Action == store.KeyRotated
}

// WriteHandovers adds rotations to a folder's file of them. With none to add it changes nothing.
func WriteHandovers(dir string, lines []*record.Line) error {
	path := filepath.Join(dir, HandoverName)
	all, err := readHandovers(path)
	known := len(all)
	for _, l := range lines {
		if !slices.ContainsFunc(all, func(other *record.Line) bool { return bytes.Equal(l.Envelope, other.Envelope) }) {
			all = append(all, l)
		}
	}
	if err != nil || len(all) == known {
		return err
	}
	slices.SortStableFunc(all, bySeq)
	var text []byte
	for _, l := range all {
		text = append(append(text, l.Head()...), '\n')
	}
	return disk.WriteFile(path, text)
}

func bySeq(a, b *record.Line) int { return cmp.Compare(a.Seq, b.Seq) }

// readHandovers returns the rotations in a file of them, which need not exist. It checks no signature.
func readHandovers(path string) (lines []*record.Line, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range bytes.Lines(text) {
		line, _ = resaved(bytes.TrimSuffix(line, []byte{'\n'}))
		if l, err := record.Split(line); err == nil && Announced(&l) != nil {
			lines = append(lines, &l)
		}
	}
	return lines, err
}

// followHandovers applies the rotations from before the first record. They only
// ever add trust, so one that does not hold is passed over.
func (c *chain) followHandovers(first *record.Line) {
	for _, l := range c.handovers {
		if c.isRevoked(l) {
			continue
		}
		if l.Seq < first.Seq && bytes.Equal(l.Log, first.Log) && c.believes(string(l.Key)) && c.ring.check(l) == checked {
			c.rotate(l)
		}
	}
}

func (c *chain) believes(key string) bool {
	_, trusted := c.Trusted[key]
	return trusted && c.retired[key] == 0
}

func (c *chain) rotate(l *record.Line) {
	c.believe(keys.Public{Key: Announced(l)}, trustRotated)
	c.retired[string(l.Key)] = l.Seq
	c.Handovers = append(c.Handovers, l.Detach())
}

// signer checks that the key in force signed e.
func (c *chain) signer(e *entry) {
	// The keyring has every trusted key, so this is only a safety net.
	if e.sig == unknownKey && c.believes(string(e.Key)) {
		c.fail(Signature, e.Seq, "the signature of record %d could not be checked", e.Seq)
	}
	n := len(c.Keys)
	if n > 0 && string(e.Key) == c.inForce && c.Keys[n-1].Fingerprint == c.inForce {
		c.Keys[n-1].LastSeq = e.Seq
		return
	}
	key := string(e.Key)
	s, trusted := c.Trusted[key]
	if !trusted {
		s = Signer{Fingerprint: key, Trust: trustNone}
	}
	if s.FirstSeq, s.LastSeq = e.Seq, e.Seq; n < 10_000 { // a forger could use a key a line
		c.Keys = append(c.Keys, s)
	}
	switch {
	case c.retired[key] > 0:
		c.fail(Key, e.Seq, "record %d is signed by key %s, which record %d retired", e.Seq, key, c.retired[key])
	case n > 0 && key != c.inForce:
		c.changeKey(c.place, &e.Line, c.inForce)
	case !trusted && n == 0 && c.Bundle != nil:
		c.fail(Key, e.Seq, "record %d is signed by key %s, which is of no gateway in the bundle", e.Seq, key)
	case !trusted && n == 0:
		c.fail(Key, e.Seq, "record %d is signed by key %s, which is not trusted: "+
			"get that public key from the log's owner, and name it with --key", e.Seq, key)
	}
	c.inForce = key
}

// changeKey judges a change of key that the old key did not sign. The state's
// own folder cannot excuse it: whoever replaced the key could add a file there too.
func (c *chain) changeKey(at store.Place, l *record.Line, old string) {
	how := "with no hand-over"
	if e := envelope(l); e.Event == record.KeyChange && e.Action == store.KeyLost {
		how = "because the old private key was lost"
	}
	if c.Bundle != nil {
		c.changeFleetKey(at, l, old, how)
		return
	}
	_, trustsOld := c.Trusted[old]
	if trustsOld && c.Trusted[string(l.Key)].Trust == trustNamed {
		c.note("at record %d the key changes from %s to %s %s: accepted because you named both", l.Seq, old, l.Key, how)
		return
	}
	c.failAt(at, Key, l.Seq, "at record %d the key changes from %s to %s %s: "+
		"if you know both to be the owner's, name both with --key", l.Seq, old, l.Key, how)
}

// checkFolder holds the state's own log to the key that its folder began with.
// So adding keys to the folder never makes a log that was signed again pass.
func (c *chain) checkFolder() {
	folder := keys.Dir{Path: c.State.Keys()}
	root := c.Keys[0].Fingerprint
	if len(c.Handovers) > 0 && c.Handovers[0].Seq < c.FirstSeq {
		root = string(c.Handovers[0].Key)
	}
	reported := slices.ContainsFunc(c.Problems, func(p Problem) bool { return p.Kind == Key })
	for _, public := range c.publics {
		if name := public.Fingerprint(); public.First && name != root && !reported {
			c.failAt(store.Place{Path: folder.PublicPath(name)}, Key, 0,
				"this machine's first key is %s, but the log starts with %s, so it was replaced: "+
					"if the first key is an earlier log's, or you know that it was lost, move this file away", name, root)
		}
	}
	if c.believes(c.inForce) && !folder.HasPrivate(c.inForce) {
		if last, _ := c.source.Last(); last == nil || last.Seq <= c.seq { // or else it was rotated after it was read
			c.note("the private key of %s is not in %s: the next record will be signed by another key", c.inForce, folder.Path)
		}
	}
}
