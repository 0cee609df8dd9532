package overlay

import (
	"slices"
	"strings"
)

// Withheld stands for a value that may be secret.
const Withheld = "[withheld]"

var (
	// jvmOptionsWords mark a key that holds flags, among which -D can carry a password.
	jvmOptionsWords = []string{".opts.", ".options."}
	// privateWords mark a key that holds credentials, an environment or a statement's text.
	privateWords = []string{
		"passw", "pwd", "secret", "token", "credential", "keytab", ".key.", "apikey", "accesskey", ".sas.", "url.",
		".env.", ".system.", ".hivevar.", ".hive.query.string.", ".hive.query.name.", ".job.name.",
	}
	separators = strings.NewReplacer("-", ".", "_", ".", ":", ".")

	tuningPrefixes = []string{
		"hive.auto.convert.", "hive.mapjoin.", "hive.map.aggr", "hive.exec.reducers.", "hive.optimize.sort.",
		"hive.exec.orc.memory.", "hive.cbo.enable", "hive.vectorized.execution.enabled", "hive.query.reexecution.max.",
		"tez.runtime.io.sort.mb", "tez.runtime.unordered.", "tez.task.scale.memory.enabled", "tez.am.resource.",
		"mapreduce.task.io.sort.mb",
	}
	sizingKeys = []string{engineKey, clusterMaxKey, childOptsKey, tezShareKey, mrShareKey, tezOptsKey, tezSiteKey, adminOptsKeys[MRMap], adminOptsKeys[MRReduce]}
)

// Redacted returns settings that are safe to store and show: JVM options keep only their heap flags, and values that
// may be secret are withheld.
func (s Settings) Redacted() Settings {
	if s == nil {
		return nil
	}
	safe := make(Settings, len(s))
	for key, value := range s {
		words := "." + separators.Replace(strings.ToLower(key)) + "."
		has := func(word string) bool { return strings.Contains(words, word) }
		switch {
		case slices.ContainsFunc(jvmOptionsWords, has):
			value = heapFlags(value)
		case slices.ContainsFunc(privateWords, has):
			value = Withheld
		}
		safe[key] = value
	}
	return safe
}

// Tuning reports whether the key is one of the few that are worth keeping with every failure, for later backtests.
func Tuning(key string) bool {
	for role, optsKey := range optsKeys {
		if key == string(role) || key == optsKey {
			return true
		}
	}
	return slices.Contains(sizingKeys, key) ||
		Known(key) && slices.ContainsFunc(tuningPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}
