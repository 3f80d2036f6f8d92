package memory

import (
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"audit-logger/internal/log/disk"
)

// derive returns a key or a name that only the signing key's holder can compute, and only for this log.
func (m *Memory) derive(purpose string) []byte {
	return m.tx.Key().MAC("audit-logger memory v1\n" + m.tx.Log() + "\n" + purpose)
}

// sealer returns the cipher of one file, so that no file can stand in for another.
func (m *Memory) sealer(name string) cipher.AEAD {
	block, _ := aes.NewCipher(m.derive("file " + name)) // the key has a size that AES takes
	sealer, _ := cipher.NewGCMWithRandomNonce(block)    // the block is AES
	return sealer
}

// Read returns what Write was given, or nil if the file is missing or is not as Write left it.
func (m *Memory) Read(name string) []byte {
	sealed, err := os.ReadFile(filepath.Join(m.dir(), name))
	if err != nil {
		return nil
	}
	text, _ := m.sealer(name).Open(sealed[:0], nil, sealed, nil)
	return text
}

// Write overwrites a file in place with its parts, and does not sync it: one that a crash tears reads as missing.
func (m *Memory) Write(name string, parts ...[]byte) error {
	path := filepath.Join(m.dir(), name)
	f, _, err := disk.Open(path, os.O_WRONLY)
	if errors.Is(err, fs.ErrNotExist) {
		if err := disk.MkdirAll(m.dir()); err != nil {
			return err
		}
		f, _, err = disk.Open(path, os.O_WRONLY)
	}
	if err != nil {
		return err
	}
	sealed := m.seal(name, parts)
	return errors.Join(disk.Write(f, sealed), f.Truncate(int64(len(sealed))), f.Close())
}

// seal joins and encrypts in one buffer, which the next file uses again. A tool call is waiting, and fresh pages are slow.
func (m *Memory) seal(name string, parts [][]byte) []byte {
	sealer := m.sealer(name)
	size := sealer.Overhead()
	for _, part := range parts {
		size += len(part)
	}
	m.room = slices.Grow(m.room, size)
	text := m.room
	for _, part := range parts {
		text = append(text, part...)
	}
	return sealer.Seal(text[:0], nil, text, nil)
}
