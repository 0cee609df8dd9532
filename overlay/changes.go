package overlay

import (
	"maps"
	"strconv"
)

// Changes returns what must be laid over s to get the checked settings in wanted: none that are in effect already or
// belong to another engine, container sizes held within limits, and the JVM options that the new sizes need.
//
// heapsMB gives the heap of a resized container; without an entry, the heap keeps its share.
func (s Settings) Changes(wanted Settings, heapsMB map[Role]int, limits Limits) Settings {
	changes := Settings{}
	for key, value := range wanted {
		if _, sizes := RoleOf(key); !sizes && !s.ignores(key) && !s.Has(key, value) {
			changes[key] = value
		}
	}
	for role, optsKey := range optsKeys {
		if _, resized := wanted[string(role)]; !resized || s.ignores(string(role)) {
			continue
		}
		container, heapMB := s.Container(role), heapsMB[role]
		if opts, own := wanted[optsKey]; own {
			if heapMB == 0 && heapFlags(opts) != heapFlags(container.opts) {
				_, heapMB = heapBounds(opts) // The policy has chosen the heap itself.
			}
			if role == TezTask && s.megabytes(string(role)) == 0 && opts != container.opts {
				changes[string(role)] = strconv.Itoa(container.MB) // Hive ignores the options until the size is set.
			}
			container = container.withOpts(opts)
		}
		maps.Copy(changes, container.resize(wanted.megabytes(string(role)), heapMB, limits))
	}
	return changes
}
