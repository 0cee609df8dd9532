package retry

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const maxTimeout = 100 * 365 * 24 * time.Hour

// timeLeft is what the query timeout leaves after a wait, or zero if there is no timeout.
func (r *recovery) timeLeft(wait time.Duration) (time.Duration, *refusal) {
	const key = "hive.query.timeout.seconds"
	timeout := r.Timeout
	if set := hiveDuration(cmp.Or(r.Overlay[key], r.settings[key], r.chosen[key])); set > 0 && (timeout <= 0 || set < timeout) {
		timeout = set
	}
	if timeout <= 0 {
		return 0, nil
	}
	if left := timeout - time.Since(r.started) - wait; left > 0 {
		return left, nil
	}
	return 0, refuse(timeLimit, "the query timeout of %s leaves no time for another attempt", timeout)
}

// hiveDuration reads a time as HiveConf does, in seconds by default. It returns zero for anything else.
func hiveDuration(text string) time.Duration {
	text = strings.ToLower(strings.TrimSpace(text))
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	count, _ := strconv.ParseInt(digits, 10, 32)
	if unit := text[len(digits):]; unit != "" && unit != "l" {
		for _, known := range []struct {
			short, prefix string
			length        time.Duration
		}{
			{"d", "day", 24 * time.Hour}, {"h", "hour", time.Hour}, {"m", "min", time.Minute},
			{"s", "sec", time.Second}, {"ms", "msec", time.Millisecond},
		} {
			if unit == known.short || strings.HasPrefix(unit, known.prefix) {
				return time.Duration(min(count, int64(maxTimeout/known.length))) * known.length
			}
		}
		return 0
	}
	return time.Duration(count) * time.Second
}
