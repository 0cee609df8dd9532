package yarn

import (
	"regexp"
	"strings"
)

const attemptBanner = "Starting to run new task attempt: "

// duringAttempt cuts a container's stdout or stderr down to one attempt's time, since Tez reuses containers.
func duringAttempt(output, attempt string) string {
	if _, after, ok := strings.Cut(output, attemptBanner+attempt+"\n"); ok {
		output, _, _ = strings.Cut(after, attemptBanner)
	} else if strings.Contains(output, attemptBanner) {
		return "" // What is there belongs to other attempts.
	}
	return output
}

var jvmLine = regexp.MustCompile(`^(?:Exception in thread |Exception: java|Halting due to |Terminating due to |Caused by: |\s+at |java\.lang\.\w+Error|` +
	`# +(?:java\.lang\.|There is insufficient memory)|Error: Could not |Error occurred during init|Unrecognized VM option|Improperly specified|Invalid (?:maximum|initial) heap|Conflicting collector)`)

// jvmLines keeps what the JVM and Tez print when they die, and drops what scripts and functions print.
func jvmLines(output string) string {
	var kept strings.Builder
	for line := range strings.Lines(output) {
		if jvmLine.MatchString(line[:min(len(line), 80)]) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
