package judge

import "strings"

// Recent is a map that forgets the entries that have gone longest unused.
// It holds between Limit and twice as many.
type Recent[V any] struct {
	Limit       int
	now, before map[string]*V
}

// Find returns the entry for key, or nil.
func (m *Recent[V]) Find(key string) *V {
	if v := m.now[key]; v != nil {
		return v
	}
	return m.before[key]
}

// Use returns the entry for key, making one if need be.
func (m *Recent[V]) Use(key string) *V {
	if v := m.now[key]; v != nil {
		return v
	}
	v := m.before[key]
	if v == nil {
		v = new(V)
	}
	if m.now == nil || len(m.now) >= m.Limit {
		m.before, m.now = m.now, map[string]*V{}
	}
	m.now[strings.Clone(key)] = v // a copy, so as not to keep the whole envelope
	return v
}
