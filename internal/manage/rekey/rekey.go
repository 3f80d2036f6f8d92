// Package rekey lists, makes and rotates the keys that sign a log.
package rekey

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"audit-logger/internal/config"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/amend"
)

// What a key is to the log.
const (
	InForce  = "in force"
	Retired  = "retired"  // it handed the chain to another
	Replaced = "replaced" // another took over without a hand-over
	Spare    = "spare"    // it has signed nothing
)

// Key describes one key in the state's folder.
type Key struct {
	Fingerprint string `json:"fingerprint"`
	Status      string `json:"status"`
	Name        string `json:"name,omitempty"`
	Owner       string `json:"owner,omitempty"`
	Created     string `json:"created,omitempty"`
	Path        string `json:"path"` // of the public key
	Private     bool   `json:"private"`
	Protected   bool   `json:"passphrase"`
}

// newest checks the newest days, which is enough to know each rotation and the key in force.
func newest(ctx context.Context, paths config.Paths) (*verify.Report, error) {
	return verify.Run(ctx, verify.Options{State: paths.Home, Source: store.Source{Since: time.Now()}})
}

// List returns the state's keys, oldest first.
func List(ctx context.Context, paths config.Paths) ([]Key, error) {
	folder := keys.Dir{Path: paths.Keys()}
	publics, err := folder.Publics()
	if err != nil {
		return nil, err
	}
	report, err := newest(ctx, paths)
	if err != nil {
		return nil, err
	}
	status := map[string]string{}
	for _, s := range report.Keys {
		status[s.Fingerprint] = Replaced
	}
	for _, l := range report.Handovers {
		status[string(l.Key)] = Retired
	}
	if report.Head != nil {
		status[store.KeyAfter(report.Head)] = InForce
	}
	list := []Key{}
	for _, p := range publics {
		name := p.Fingerprint()
		list = append(list, Key{name, cmp.Or(status[name], Spare), p.Name, p.Owner, p.Created,
			folder.PublicPath(name), folder.HasPrivate(name), folder.Protected(name)})
	}
	return list, nil
}

// Rotation asks for a change of key.
type Rotation struct {
	// To is a spare key's fingerprint. Without it a key is made.
	To string
	// Name and Owner describe a key that is made. They default to the old key's.
	Name, Owner string
	// Passphrase, if set, is the next key's. Otherwise it has the writer's.
	Passphrase string
}

// Rotate hands the chain to another key, and deletes the old private key. It
// does not mind damage: that is when a key most needs changing.
func Rotate(ctx context.Context, editor *amend.Editor, r Rotation) (old, next string, err error) {
	// This fails for want of a passphrase before any key is made.
	err = editor.Writer.Update(func(tx *store.Tx) error {
		old = tx.Key().Fingerprint
		return nil
	})
	if err != nil {
		return "", "", err
	}
	key, err := nextKey(ctx, editor, r, old)
	if err != nil {
		return "", "", err
	}
	if err := editor.Writer.Update(func(tx *store.Tx) error { return tx.ChangeKey(key) }); err != nil {
		return "", "", err
	}
	report, err := newest(ctx, editor.Paths)
	if err != nil {
		return "", "", err
	}
	// Those of earlier rotations too, in case one of them died here.
	for _, l := range report.Handovers {
		if retired := string(l.Key); retired != key.Fingerprint && editor.Writer.Keys.HasPrivate(retired) {
			if err := disk.Remove(editor.Writer.Keys.PrivatePath(retired)); err != nil {
				return "", "", err
			}
		}
	}
	return old, key.Fingerprint, verify.WriteHandovers(editor.Paths.Logs(), report.Handovers)
}

func nextKey(ctx context.Context, editor *amend.Editor, r Rotation, old string) (*keys.Key, error) {
	folder := editor.Writer.Keys
	folder.Passphrase = cmp.Or(r.Passphrase, folder.Passphrase)
	if r.To == "" {
		if was, err := keys.ReadPublic(folder.PublicPath(old)); err == nil {
			r.Name, r.Owner = cmp.Or(r.Name, was[0].Name), cmp.Or(r.Owner, was[0].Owner)
		}
		return folder.Generate(r.Name, r.Owner)
	}
	list, err := List(ctx, editor.Paths)
	if err != nil {
		return nil, err
	}
	usable := func(key Key) bool { return key.Fingerprint == r.To && key.Status == Spare && key.Private }
	if !slices.ContainsFunc(list, usable) {
		return nil, fmt.Errorf("%q is not a spare key with its private half: `audit-logger keys` lists them", r.To)
	}
	return folder.Load(r.To)
}
