package openclaw

import (
	"bufio"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
)

// lastIndex is the sessions.json that was read last. A folder's transcripts are read one after another.
var lastIndex struct {
	sync.Mutex
	folder string
	keys   map[string]string
}

// sessionKey returns the key of the session that has or had an id, or "".
func sessionKey(folder, id string) string {
	lastIndex.Lock()
	defer lastIndex.Unlock()
	if lastIndex.folder != folder {
		lastIndex.folder, lastIndex.keys = folder, readIndex(filepath.Join(folder, "sessions.json"))
	}
	return lastIndex.keys[id]
}

// readIndex returns the keys by session id, as far as the file can be read. Its entries are large, so it streams.
func readIndex(path string) map[string]string {
	keys := map[string]string{}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return keys
	}
	f, err := os.Open(path)
	if err != nil {
		return keys
	}
	defer f.Close()
	text := bufio.NewReader(f)
	if first, _, _ := text.ReadRune(); first != '\ufeff' {
		_ = text.UnreadRune() // an empty file fails below
	}
	decoder := json.NewDecoder(text)
	_, err = decoder.Token()
	for err == nil && decoder.More() {
		token, _ := decoder.Token() // Decode fails too
		key, _ := token.(string)
		var entry struct {
			SessionID             string   `json:"sessionId"`
			UsageFamilySessionIDs []string `json:"usageFamilySessionIds"`
		}
		err = decoder.Decode(&entry)
		for _, id := range append(entry.UsageFamilySessionIDs, entry.SessionID) {
			keys[id] = key
		}
	}
	return keys
}
