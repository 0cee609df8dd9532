package yarn

import (
	"regexp"
	"strconv"
	"strings"
)

const (
	masterLogPrefix = "syslog_" // Followed by a DAG's id.
	historyPrefix   = "history.txt."
)

// The patterns are anchored to the start of a message, since diagnostics further on can quote anything.
var (
	historyEvent = regexp.MustCompile(`^\[HISTORY]\[DAG:(dag_\w+)]\[Event:\w+]: `)
	transition   = regexp.MustCompile(`^((?:dag|vertex|task|attempt)_\w+) (?:\[([^]]+)] |Task |TaskAttempt )?[tT]ransitioned from \w+ to (\w+)`)
	blame        = regexp.MustCompile(`^(attempt_\w+) (?:\(on \S+\) )?blamed for read error from (attempt_\w+)`)
	callerID     = regexp.MustCompile(`callerType=\w+, callerId=(\S+?),? }\s*$`)
)

// addMasterLog reads the log that the application master keeps for one DAG.
func (h *history) addMasterLog(dag, log string) {
	for r := range records(log) {
		message := r.tezMessage()
		head := message[:min(len(message), 256)]
		switch {
		case strings.HasPrefix(message, "[HISTORY]"):
			if groups := historyEvent.FindStringSubmatch(head); groups != nil && groups[1] == dag {
				h.add(readHistoryLine(dag, message[len(groups[0]):]))
			}
		case strings.HasPrefix(message, "Running DAG: "):
			// The DAG's name comes first and is SQL, so only the end of the message is Tez's.
			if groups := callerID.FindStringSubmatch(message); groups != nil {
				h.add(event{id: dag, fields: map[string]string{"callerId": groups[1]}})
			}
		case strings.Contains(head, "ransitioned from"):
			if groups := transition.FindStringSubmatch(head); groups != nil {
				h.add(event{id: groups[1], fields: map[string]string{"vertexName": groups[2], "status": groups[3]}})
			}
		case strings.Contains(head, "blamed for"):
			if groups := blame.FindStringSubmatch(head); groups != nil {
				h.add(event{id: groups[1], fields: map[string]string{"blamedBy": groups[2]}})
			}
		}
	}
}

// afterDiagnostics are the fields that can follow an event's diagnostics, last first.
var afterDiagnostics = []string{"counters", "nodeHttpAddress", "nodeId", "containerId"}

// readHistoryLine reads "key=value, key=value". Diagnostics are free text, so they are found from both ends.
func readHistoryLine(dag, text string) event {
	e := event{id: dag, fields: map[string]string{}}
	before, rest, _ := strings.Cut(strings.TrimSpace(text), ", diagnostics=")
	for pair := range strings.SplitSeq(before, ", ") {
		if key, value, ok := strings.Cut(pair, "="); ok {
			e.fields[key] = value
		}
	}
	for _, key := range afterDiagnostics {
		if at := strings.LastIndex(rest, ", "+key+"="); at >= 0 && !strings.Contains(rest[at:], "\n") {
			e.fields[key], rest = rest[at+len(key)+len(", ="):], rest[:at]
		}
	}
	e.fields["diagnostics"], e.counters = rest, readCounters(e.fields["counters"])
	for _, key := range []string{"vertexId", "taskId", "taskAttemptId"} {
		if id := e.fields[key]; id != "" {
			e.id = id
		}
	}
	return e
}

// readCounters reads "Counters: 2, group, NAME=1, group, NAME=2". A vertex's statistics may follow.
func readCounters(text string) map[string]map[string]int64 {
	counters := map[string]map[string]int64{}
	text, _, _ = strings.Cut(text, ", vertexStats=")
	group := ""
	for item := range strings.SplitSeq(text, ", ") {
		name, value, ok := strings.Cut(item, "=")
		if !ok {
			group = item
		} else if n, err := strconv.ParseInt(value, 10, 64); err == nil {
			if counters[group] == nil {
				counters[group] = map[string]int64{}
			}
			counters[group][name] = n
		}
	}
	return counters
}
