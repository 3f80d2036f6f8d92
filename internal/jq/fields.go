package jq

import "slices"

// Fields returns the members that the filter asks for by name, of its input or of the object at a path in it.
func (f *Filter) Fields(path ...string) (names []string) {
	at := f.needs
	for _, name := range path {
		i := slices.IndexFunc(at.fields, func(n *need) bool { return n.name == name })
		if i < 0 {
			return nil
		}
		at = at.fields[i]
	}
	for _, field := range at.fields {
		names = append(names, field.name)
	}
	return names
}
