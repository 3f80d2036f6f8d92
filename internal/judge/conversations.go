package judge

import (
	"cmp"
	"strings"

	"audit-logger/internal/judge/provenance"
)

// maxMemory is how many bytes the latest conversations may take. As much again is kept of earlier ones.
const maxMemory = 12 << 20

// conversations holds the memories of the latest sessions. It forgets those that have gone longest unused.
type conversations struct {
	now, before map[string]conversation
	size        int // of now
}

type conversation struct {
	memory *provenance.Memory
	host   string // for a subagent, the session whose memory it shares
}

func (c *conversations) use(key string) *provenance.Memory {
	if known, found := c.now[key]; found {
		return known.memory
	}
	known, found := c.before[key]
	if !found {
		known.memory = &provenance.Memory{}
	}
	c.put(key, known)
	return known.memory
}

func (c *conversations) put(key string, known conversation) {
	const overhead = 512
	if c.now == nil || c.size > maxMemory {
		c.before, c.now, c.size = c.now, map[string]conversation{}, 0
	}
	c.now[strings.Clone(key)] = known
	c.grow(overhead + known.memory.Size())
}

func (c *conversations) grow(bytes int) { c.size += bytes }

// share gives a subagent its parent's memory: each passes on to the other what it has read.
func (c *conversations) share(parent, child string) {
	c.put(child, conversation{memory: c.use(parent), host: cmp.Or(c.hostOf(parent), parent)})
}

func (c *conversations) hostOf(key string) string { return cmp.Or(c.now[key].host, c.before[key].host) }

// reset forgets a conversation that has been started afresh.
func (c *conversations) reset(key string) {
	delete(c.now, key)
	delete(c.before, key)
}
