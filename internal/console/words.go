package console

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hivegate/hivegate/internal/audit"
)

func duration(d time.Duration) string {
	switch {
	case d <= 0:
		return "–"
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second)
	default:
		return fmt.Sprintf("%s h %d min", comma(int64(d/time.Hour)), d%time.Hour/time.Minute)
	}
}

func between(started, ended time.Time) string {
	return duration(took(audit.Run{Started: started, Ended: ended}))
}

func comma(n int64) string { return humanize.Comma(n) }

func share(part, whole int64) string {
	if whole == 0 {
		return "–"
	}
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(whole))
}

func shorten(limit int, text string) string {
	if short := fmt.Sprintf("%.*s", limit, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

// lastName is a Java class without its package.
func lastName(class string) string { return class[strings.LastIndex(class, ".")+1:] }

// method is a stack frame without its package.
func method(frame string) string {
	steps := strings.Split(frame, ".")
	return strings.Join(steps[max(0, len(steps)-2):], ".")
}

// label spells an outcome, or one of Tez's states, as words.
func label(state any) string { return stateWords.Replace(strings.ToLower(fmt.Sprint(state))) }

var stateWords = strings.NewReplacer("_", " ", "inited", "waiting")

// tone is the CSS class that colours an outcome or a state.
func tone(state any) string {
	switch label(state) {
	case "succeeded", "rescued", "live", "retries":
		return "good"
	case "fixed", "running", "shadow":
		return "info"
	case "failed", "error", "refused":
		return "bad"
	case "killed", "timed out", "interrupted", "unknown", "resting", "stops":
		return "warn"
	default:
		return "plain"
	}
}
