package verify

import (
	"fmt"
	"io"
	"slices"
	"time"

	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

// The kinds of damage that only a bundle shows.
const (
	BadBundle Kind = "bundle" // it is altered, expired or another signer's
	Revoked   Kind = "revoked"
)

// trustBundled is why a key that a bundle lists is trusted.
const trustBundled = "bundle"

// Member is a log's place in a bundle.
type Member struct {
	// Gateway and Owner are the bundle's words. They are empty for a log that it does not list.
	Gateway string `json:"gateway,omitempty"`
	Owner   string `json:"owner,omitempty"`

	Version int64  `json:"version"`
	Expires string `json:"expires"`
	Signer  string `json:"signer"`
}

// Label names the gateway for people. It may hold hostile text.
func (m *Member) Label() string {
	switch {
	case m.Gateway == "":
		return "not in the bundle"
	case m.Owner == "":
		return plain.Clip(m.Gateway, 80)
	}
	return plain.Clip(m.Gateway, 80) + " (" + plain.Clip(m.Owner, 80) + ")"
}

// joinFleet trusts a bundle's gateways, in place of its signers.
func (c *chain) joinFleet(file keys.SignedBundle, signers []keys.Public) {
	c.publics = nil
	bundle, err := file.Open(signers, time.Now())
	if err != nil {
		c.add(Problem{Kind: BadBundle, Message: err.Error()})
		return
	}
	c.Bundle = &Member{Version: bundle.Version, Expires: record.Timestamp(bundle.Expires), Signer: bundle.Signer}
	for _, gateway := range bundle.Gateways {
		c.believe(gateway.Public(), trustBundled)
	}
	c.revoked = map[string]int64{}
	for _, r := range bundle.Revoked {
		if from, known := c.revoked[r.Key]; !known || r.FromSeq < from {
			c.revoked[r.Key] = r.FromSeq
		}
	}
}

func (c *chain) isRevoked(l *record.Line) bool {
	from, listed := c.revoked[string(l.Key)]
	return listed && l.Seq >= from
}

func (c *chain) checkRevoked(e *entry) {
	if c.isRevoked(&e.Line) {
		c.fail(Revoked, e.Seq, "record %d is signed by key %s, which the bundle revokes from record %d on",
			e.Seq, e.Key, c.revoked[string(e.Key)])
	}
}

// gatewayOf follows rotations back from a key to one that the bundle lists. It returns the zero value for none.
func (c *chain) gatewayOf(key string) Signer {
	for _, l := range slices.Backward(c.Handovers) {
		if c.Trusted[key].Trust != trustBundled && envelope(l).Str("new_key") == key {
			key = string(l.Key)
		}
	}
	if s := c.Trusted[key]; s.Trust == trustBundled {
		return s
	}
	return Signer{}
}

// changeFleetKey judges a change of key without a hand-over. One gateway must not continue another's log.
func (c *chain) changeFleetKey(at store.Place, l *record.Line, old, how string) {
	change := fmt.Sprintf("at record %d the key changes from %s to %s %s", l.Seq, old, l.Key, how)
	was, is := c.gatewayOf(old), c.Trusted[string(l.Key)]
	if was.Trust == trustBundled && is.Trust == trustBundled && was.Name == is.Name && was.Owner == is.Owner {
		c.note("%s: accepted because the bundle lists both for one gateway", change)
		return
	}
	c.failAt(at, Key, l.Seq, "%s, and the bundle does not list both for one gateway", change)
}

func (c *chain) nameGateway() {
	if c.Bundle != nil && c.first != nil {
		gateway := c.gatewayOf(string(c.first.Key))
		c.Bundle.Gateway, c.Bundle.Owner = gateway.Name, gateway.Owner
	}
}

// PrintParties says what second parties vouch for: the bundle's signer, and the time-stamp authority.
func (r *Report) PrintParties(w io.Writer) {
	if m := r.Bundle; m != nil {
		row(w, "Gateway", "%s", m.Label())
		row(w, "Bundle", "version %d, signed by %s, good until %s", m.Version, m.Signer, m.Expires)
	}
	r.printStamps(w)
}
