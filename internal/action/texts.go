package action

import "unsafe"

// ShortText is the most bytes in a text that is cheap to read again for each effect.
const ShortText = 256

// Texts spares a reader of effects the texts that it has met. One mail may go to thousands, and tee may
// write as many files, so work on each effect's text would grow with the square of the call's size.
type Texts struct{ first map[textID]string }

// textID tells a text by its place in memory, which effects share. To hash it would be to read it.
type textID struct {
	start *byte
	size  int
}

// Earlier returns the target of the first effect that it was given with this long text, or "".
func (t *Texts) Earlier(e Effect) string {
	if len(e.Text) <= ShortText {
		return ""
	}
	id := textID{unsafe.StringData(e.Text), len(e.Text)}
	if target, met := t.first[id]; met {
		return target
	}
	if t.first == nil {
		t.first = map[textID]string{}
	}
	t.first[id] = e.Target
	return ""
}
