package overlay

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
)

// keyTable has a line of key, type and default for each setting of Hive 3.1.3 and 4.0.1, with their Tez, MapReduce,
// ORC and Parquet, and two lines where the versions differ. keygen/ListKeys.java writes it.
//
//go:embed keys.tsv
var keyTable string

type keyInfo struct {
	types []string
	// fallback is the default of a number or a boolean, if the versions agree on it.
	fallback string
}

var knownKeys = sync.OnceValue(func() map[string]keyInfo {
	keys := map[string]keyInfo{}
	for line := range strings.Lines(keyTable) {
		key, rest, _ := strings.Cut(strings.TrimSpace(line), "\t")
		valueType, fallback, _ := strings.Cut(rest, "\t")
		info, seen := keys[key]
		if seen && info.fallback != fallback {
			fallback = ""
		}
		keys[key] = keyInfo{types: append(info.types, valueType), fallback: fallback}
	}
	return keys
})

// Known reports whether a supported Hive has the key.
func Known(key string) bool {
	_, known := knownKeys()[key]
	return known
}

// Whole reports whether the key takes only whole numbers.
func Whole(key string) bool {
	return slices.ContainsFunc(knownKeys()[key].types, func(t string) bool { return t == "int" || t == "long" || t == "size" })
}

// Nearest returns the candidate that is most like name, or "" if there are no candidates.
func Nearest(name string, candidates []string) string {
	const longest = 100 // The distance takes quadratic time.
	name = strings.ToLower(name[:min(len(name), longest)])
	best, least := "", 0
	for _, candidate := range candidates {
		if d := levenshtein.ComputeDistance(name, strings.ToLower(candidate)); best == "" || d < least {
			best, least = candidate, d
		}
	}
	return best
}

// NearestKey returns the known key that is most like key.
func NearestKey(key string) string {
	return Nearest(key, slices.Sorted(maps.Keys(knownKeys())))
}

// inheritedFrom gives the MapReduce key whose value Hive copies to a Tez key that is not set. Even MapReduce's
// default then beats Tez's.
var inheritedFrom = map[string]string{
	"tez.runtime.io.sort.mb":                           "mapreduce.task.io.sort.mb",
	"tez.runtime.io.sort.factor":                       "mapreduce.task.io.sort.factor",
	"tez.runtime.sort.spill.percent":                   "mapreduce.map.sort.spill.percent",
	"tez.runtime.combine.min.spills":                   "mapreduce.map.combine.minspills",
	"tez.runtime.compress":                             "mapreduce.map.output.compress",
	"tez.runtime.shuffle.parallel.copies":              "mapreduce.reduce.shuffle.parallelcopies",
	"tez.runtime.shuffle.fetch.failures.limit":         "mapreduce.reduce.shuffle.maxfetchfailures",
	"tez.runtime.shuffle.connect.timeout":              "mapreduce.reduce.shuffle.connect.timeout",
	"tez.runtime.shuffle.read.timeout":                 "mapreduce.reduce.shuffle.read.timeout",
	"tez.runtime.shuffle.fetch.buffer.percent":         "mapreduce.reduce.shuffle.input.buffer.percent",
	"tez.runtime.shuffle.memory.limit.percent":         "mapreduce.reduce.shuffle.memory.limit.percent",
	"tez.runtime.shuffle.merge.percent":                "mapreduce.reduce.shuffle.merge.percent",
	"tez.runtime.shuffle.memory-to-memory.enable":      "mapreduce.reduce.merge.memtomem.enabled",
	"tez.runtime.shuffle.memory-to-memory.segments":    "mapreduce.reduce.merge.memtomem.threshold",
	"tez.runtime.task.input.post-merge.buffer.percent": "mapreduce.reduce.input.buffer.percent",
}

// Effective returns the key's value, or else the one that it inherits, or else its built-in default if it is a number
// or a boolean. `SET -v` shows only the first for Tez's keys.
func (s Settings) Effective(key string) (string, bool) {
	if value, set := s[key]; set {
		return value, true
	}
	if source, inherits := inheritedFrom[key]; inherits {
		if value, known := s.Effective(source); known {
			return value, true
		}
	}
	fallback := knownKeys()[key].fallback
	return fallback, fallback != ""
}

// Number returns the key's effective value, if that is a number.
func (s Settings) Number(key string) (float64, bool) {
	value, _ := s.Effective(key)
	return parseNumber(value)
}

// Has reports whether setting key to value would change nothing.
func (s Settings) Has(key, value string) bool {
	current, known := s.Effective(key)
	if !known {
		return false
	}
	if a, ok := parseNumber(current); ok {
		b, ok := parseNumber(value)
		return ok && a == b
	}
	current = strings.TrimSpace(current)
	return current == value || (value == "true" || value == "false") && strings.EqualFold(current, value)
}
