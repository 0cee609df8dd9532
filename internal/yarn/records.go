package yarn

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

// recordStart fits Tez's "DATE TIME [INFO] ", MapReduce's "DATE TIME INFO " and the operation log's "INFO  : ".
var recordStart = regexp.MustCompile(`^(?:(?:\d[\d/:,.T-]{5,30} +){1,2}\[?(TRACE|DEBUG|INFO|WARN|ERROR|FATAL)[] ]|(DEBUG|INFO|WARN|ERROR) +: )`)

// record is one entry of a Log4j log, with its continuation lines.
type record struct{ level, text string }

// tezMessage returns what follows the thread and the logger in Tez's layout.
func (r record) tezMessage() string {
	_, message, _ := strings.Cut(r.text, "|: ")
	return message
}

// records splits a log into its entries. What precedes the first is the end of one that was cut, and is dropped.
func records(log string) iter.Seq[record] {
	return func(yield func(record) bool) {
		level, start, at := "", 0, 0
		for line := range strings.Lines(log) {
			if line[0] != '\t' {
				if groups := recordStart.FindStringSubmatch(line[:min(len(line), 80)]); groups != nil {
					if level != "" && !yield(record{level, log[start:at]}) {
						return
					}
					level, start = groups[1]+groups[2], at+len(groups[0])
				}
			}
			at += len(line)
		}
		if level != "" {
			yield(record{level, log[start:]})
		}
	}
}

// atLevels returns the text of a log's entries at some levels.
func atLevels(log string, levels ...string) string {
	var text strings.Builder
	for r := range records(log) {
		if slices.Contains(levels, r.level) {
			text.WriteString(r.text)
		}
	}
	return text.String()
}
