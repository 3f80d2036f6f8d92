package verify

import (
	"bytes"
	"errors"
	"io/fs"
	"os"

	"audit-logger/internal/keys"
	"audit-logger/internal/record"
	"audit-logger/internal/store"
)

// HandoverName is the file, beside the log's, with a copy of each rotation. It
// leads from an early key to a later one when the records between are pruned or left out.
const HandoverName = "key-changes.jsonl"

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
	trusted map[string]Signer
	retired map[string]int64 // the "seq" of the rotation
	inForce string
}

func (t *trust) believe(public keys.Public, why string) {
	name := public.Fingerprint()
	if _, known := t.trusted[name]; !known {
		t.trusted[name] = Signer{Fingerprint: name, Name: public.Name, Owner: public.Owner, Trust: why, Public: public}
		t.ring.add(public.Key)
	}
}

func isRotation(e *record.Envelope) bool {
	return e.Event == record.KeyChange && e.Action == store.KeyRotated
}

// ReadHandovers returns the rotations in a file of them, which need not exist. It checks no signature.
func ReadHandovers(path string) (lines []*record.Line, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range bytes.Lines(text) {
		line, _ = resaved(bytes.TrimSuffix(line, []byte{'\n'}))
		if l, err := record.Split(line); err == nil && announced(&l) != nil {
			lines = append(lines, &l)
		}
	}
	return lines, err
}

// followHandovers applies the rotations from before the first record. They only
// ever add trust, so one that does not hold is passed over.
func (c *chain) followHandovers(first *record.Line) {
	for _, l := range c.handovers {
		if l.Seq < first.Seq && bytes.Equal(l.Log, first.Log) && c.believes(string(l.Key)) && c.ring.check(l) == checked {
			c.rotate(l)
		}
	}
}

func (t *trust) believes(key string) bool {
	_, trusted := t.trusted[key]
	return trusted && t.retired[key] == 0
}

func (c *chain) rotate(l *record.Line) {
	c.believe(keys.Public{Key: announced(l)}, trustRotated)
	c.retired[string(l.Key)] = l.Seq
	c.Handovers = append(c.Handovers, l.Head())
}

// signer checks that the key in force signed e.
func (c *chain) signer(e *entry) {
	n := len(c.Keys)
	if n > 0 && string(e.Key) == c.inForce && c.Keys[n-1].Fingerprint == c.inForce {
		c.Keys[n-1].LastSeq = e.Seq
		return
	}
	key := string(e.Key)
	s, trusted := c.trusted[key]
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
	case !trusted && n == 0:
		c.fail(Key, e.Seq, "record %d is signed by key %s, which is not trusted: get that public key from the log's owner, and name it with --key", e.Seq, key)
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
	_, trustsOld := c.trusted[old]
	if trustsOld && c.trusted[string(l.Key)].Trust == trustNamed {
		c.note("at record %d the key changes from %s to %s %s: accepted because you named both", l.Seq, old, l.Key, how)
		return
	}
	c.failAt(at, Key, l.Seq, "at record %d the key changes from %s to %s %s: if you know both to be the owner's, name both with --key", l.Seq, old, l.Key, how)
}

// checkFolder looks for signs that the whole log was signed again, with a key that was put in the state's own folder.
func (c *chain) checkFolder() {
	used := map[string]bool{}
	for _, s := range c.Keys {
		used[s.Fingerprint] = true
	}
	folder := keys.Dir{Path: c.State.Keys()}
	canSign := folder.HasPrivate(c.inForce)
	for _, public := range c.publics {
		switch name := public.Fingerprint(); {
		case used[name] || name == c.inForce || c.retired[name] > 0:
		case !canSign && folder.HasPrivate(name):
			c.failAt(store.Place{Path: folder.PrivatePath(name)}, Key, 0,
				"this machine's key %s signed nothing here, and it lacks the private key of %s, which did: the key was lost or the log replaced", name, c.inForce)
		default:
			c.note("key %s is in %s but signed none of these records: unless it is a spare or an earlier log's, the log was replaced", name, folder.Path)
		}
	}
	if !canSign && c.believes(c.inForce) {
		c.note("the private key of %s is not in %s: the next record will be signed by another key", c.inForce, folder.Path)
	}
}
