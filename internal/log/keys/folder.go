package keys

import (
	"cmp"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sort"
)

// Publics returns the keys in the folder's .pub files, oldest first. A missing
// folder has none. With an error it still returns those that it could read.
func (d Dir) Publics() (all []Public, err error) {
	entries, err := os.ReadDir(d.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".pub" {
			found, readErr := ReadPublic(filepath.Join(d.Path, entry.Name()))
			all, err = append(all, found...), cmp.Or(err, readErr)
		}
	}
	sort.SliceStable(all, func(a, b int) bool { return all[a].Created < all[b].Created })
	return all, err
}

// HasPrivate reports whether the folder holds a file for that key's private half.
func (d Dir) HasPrivate(fingerprint string) bool {
	_, err := os.Stat(d.PrivatePath(fingerprint))
	return err == nil
}

// Protected reports whether a private key's file needs a passphrase.
func (d Dir) Protected(fingerprint string) bool {
	text, _ := readText(d.PrivatePath(fingerprint)) // a missing file needs none
	block, _ := pem.Decode(text)
	return block != nil && block.Type == encryptedType
}

// Gather reads the public keys in files and folders that a user has named. Each must hold one.
func Gather(files, folders []string) (all []Public, err error) {
	for _, path := range files {
		found, err := ReadPublic(path)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	for _, path := range folders {
		found, err := Dir{Path: path}.Publics()
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s is not a folder with .pub files", path)
		}
		all = append(all, found...)
	}
	return all, nil
}
